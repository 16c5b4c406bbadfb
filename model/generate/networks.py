"""Drawing virtual networks: random graphs with uniform demands."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import combinations, compress, pairwise
from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from slicebed.model import limits
from slicebed.model.generate.ranges import CountRange, Probability, Range, stream, uniform
from slicebed.model.generate.timing import Timing
from slicebed.model.requests import NetworkRequest, Resize, VirtualNode
from slicebed.model.schema import Id
from slicebed.model.substrate import Link
from slicebed.model.topology.graph import connected_parts

_REDRAWS = 20
"""A graph that is still in pieces after so many draws has its pieces joined."""
_ARRIVALS_BEFORE_RESIZE = 20
"""How long, on average, a request that never leaves runs before its resize."""


class NetworkTraffic(Timing):
    """A stream of virtual networks. By default they have Virne's sizes, and never leave."""

    nodes: CountRange = (2, 10)
    link_probability: Probability = 0.5
    connect: Literal["redraw", "attach", "no"] = "redraw"
    """Redraw until connected (Virne), link each lone node to another (InDS), or leave as drawn."""
    cpu: Range = (0, 20)
    bw: Range = (0, 50)
    resized: Probability = 0.0
    """The share of requests whose demands are drawn again, once, while they run."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        most = self.nodes[1]
        if most > limits.REQUEST_NODES:
            raise ValueError(f"a request has at most {limits.REQUEST_NODES:,} nodes, not {most:,}")
        if most**2 / 2 * self.link_probability + most > 0.9 * limits.REQUEST_LINKS:
            raise ValueError(f"requests could pass the limit of {limits.REQUEST_LINKS:,} links")
        if self.count * (sum(self.nodes) / 2) ** 2 / 2 > limits.DRAWN_PAIRS:
            raise ValueError(
                f"so many requests of that size pass the limit of {limits.DRAWN_PAIRS:,} node pairs"
            )
        return self


def draw_networks(traffic: NetworkTraffic, seed: int) -> tuple[NetworkRequest, ...]:
    """Return `traffic.count` virtual networks in order of arrival."""
    rng = stream(seed, "requests")
    # Resizes have their own stream, so that the same requests come with and without them.
    (resize_rng,) = rng.spawn(1)
    sizes = map(int, uniform(rng, traffic.nodes, traffic.count))
    requests: list[NetworkRequest] = []
    for size, (arrival, lifetime) in zip(sizes, traffic.draw_times(rng), strict=True):
        pairs = _draw_pairs(rng, size, traffic)
        resizes = []
        if resize_rng.random() < traffic.resized:
            at = arrival + _draw_wait(resize_rng, lifetime, traffic)
            cpu = uniform(resize_rng, traffic.cpu, size)
            bw = uniform(resize_rng, traffic.bw, len(pairs))
            resizes.append(Resize(at=at, cpu=tuple(cpu), bw=tuple(bw)))
        nodes = zip(range(size), uniform(rng, traffic.cpu, size), strict=True)
        links = zip(pairs, uniform(rng, traffic.bw, len(pairs)), strict=True)
        requests.append(network_request(len(requests), arrival, lifetime, nodes, links, resizes))
    return tuple(requests)


def network_request(
    number: int,
    arrival: float,
    lifetime: float | None,
    nodes: Iterable[tuple[Id, float]],
    links: Iterable[tuple[tuple[Id, Id], float]],
    resizes: Iterable[Resize],
) -> NetworkRequest:
    """Assemble a drawn request, without any resize that falls outside its stay."""
    departure = float("inf") if lifetime is None else arrival + lifetime
    return NetworkRequest(
        id=number,
        arrival=arrival,
        lifetime=lifetime,
        nodes=tuple(map(_node, nodes)),
        links=tuple(map(_link, links)),
        resizes=tuple({r.at: r for r in resizes if arrival < r.at < departure}.values()),
    )


# Records are immutable and whole demands repeat, so requests share them. That halves the time.
@lru_cache(maxsize=2**12)
def _node(node: tuple[Id, float]) -> VirtualNode:
    return VirtualNode(id=node[0], cpu=node[1])


@lru_cache(maxsize=2**14)
def _link(link: tuple[tuple[Id, Id], float]) -> Link:
    (u, v), bw = link
    return Link(u=u, v=v, bw=bw)


def _draw_wait(rng: np.random.Generator, lifetime: float | None, traffic: NetworkTraffic) -> float:
    if lifetime is None:
        return rng.exponential(_ARRIVALS_BEFORE_RESIZE / traffic.arrival_rate)
    return rng.uniform(0, lifetime)


def _draw_pairs(
    rng: np.random.Generator, size: int, traffic: NetworkTraffic
) -> list[tuple[int, int]]:
    """Return the linked pairs among nodes 0 to `size` − 1."""
    for _ in range(_REDRAWS):
        chosen = rng.random(size * (size - 1) // 2) < traffic.link_probability
        pairs = list(compress(combinations(range(size), 2), chosen.tolist()))
        if traffic.connect != "redraw":
            return _attach_lone(rng, size, pairs) if traffic.connect == "attach" else pairs
        parts = connected_parts(range(size), pairs)
        if len(parts) == 1:
            return pairs
    members = [part[rng.integers(len(part))] for part in parts]
    return sorted(pairs + [(min(ends), max(ends)) for ends in pairwise(members)])


def _attach_lone(
    rng: np.random.Generator, size: int, pairs: list[tuple[int, int]]
) -> list[tuple[int, int]]:
    linked = {node for pair in pairs for node in pair}
    for node in range(size if size > 1 else 0):
        if node not in linked:
            other = (node + int(rng.integers(1, size))) % size
            pairs.append((min(node, other), max(node, other)))
            linked.add(other)
    return sorted(pairs)
