"""One-stage embedding: a request's nodes take hosts in turn, and each routes its links at once.

Nothing is booked until the last node is placed, so a failure releases everything by itself.
"""

from typing import NamedTuple

import numpy as np

from slicebed.agent.networks.features import Features, Observation, Singles
from slicebed.agent.networks.paths import (
    Wiring,
    hosts_with_room,
    no_host,
    reserve_path,
    share_taken,
)
from slicebed.model.claims import TOLERANCE
from slicebed.model.jit import kernel
from slicebed.model.ledger import Resources
from slicebed.model.placement import Path, Placement, Rejection
from slicebed.model.requests import NetworkRequest
from slicebed.model.schema import Flags, Floats, Ints

FIT_FEATURES = 3
PROGRESS_FEATURES = 2


class Gain(NamedTuple):
    """What placing one node earned: r_r of Eq. 28, and r_c of Eq. 29."""

    revenue_to_cost: float
    congestion: float


class Embedding:
    """A request that is partly placed. `room` stands in for the links' free bandwidth."""

    allowed: Flags
    """The hosts with CPU and bandwidth for the next node, and a path to each placed neighbour."""

    def __init__(
        self,
        request: NetworkRequest,
        resources: Resources,
        features: Features,
        room: Floats | None = None,
    ) -> None:
        self.request, self.features = request, features
        self.request_features = features.of_request(request.demand)
        self.node = 0
        self._resources, self._wiring = resources, Wiring.of(resources)
        self._cpu = resources.free_cpu.copy()
        self._room = resources.free_bw.copy() if room is None else room
        self._hosts = np.full(len(request.nodes), -1)
        self._paths: list[Path] = [()] * len(request.links)
        # A link is routed with the later of its two nodes.
        self._due: list[list[tuple[int, int, int]]] = [[] for _ in request.nodes]
        for link, (u, v) in enumerate(request.demand.ends.tolist()):
            self._due[max(u, v)].append((link, u, v))
        self._survey()

    @property
    def progress(self) -> float:
        """γ_t of Eq. 27: 1/n at the first of n nodes, and 1 at the last."""
        return (self.node + 1) / len(self._hosts)

    @property
    def complete(self) -> bool:
        """Whether every node has a host."""
        return self.node == len(self._hosts)

    def placement(self) -> Placement:
        """Return the hosts and paths of a complete embedding."""
        return Placement(tuple(self._hosts.tolist()), tuple(self._paths))

    def observe(self) -> Observation:
        """Return the state in which the next node is placed."""
        left = len(self._hosts) - self.node - 1
        return {
            "substrate": self.features.of_substrate(self._cpu, self._room),
            "node": self.request_features[self.node].copy(),
            "fit": self._fit,
            "progress": np.array([self.progress, left / (left + 4)], dtype=np.float32),
        }

    def assign(self, host: int) -> Gain | Rejection:
        """Put the next node on an `allowed` host, and route its links to the nodes before it."""
        node, hosts, links = self.node, self._hosts, self.request.links
        revenue = cost = self.request.nodes[node].cpu
        hosts[node] = host
        self._cpu[host] -= cost
        hops, congestion = 0, 0.0
        for link, u, v in self._due[node]:
            bw = links[link].bw
            path, taken = reserve_path(self._wiring, self._room, hosts[u], hosts[v], bw)
            if not len(path):
                return Rejection(f"no path has room for the link {links[link].u},{links[link].v}")
            self._paths[link] = tuple(path.tolist())
            revenue += bw
            cost += bw * (len(path) - 1)
            hops += len(path) - 1
            congestion += taken
        self.node += 1
        if not self.complete:
            self._survey()
        return Gain(revenue / cost if cost else 1.0, congestion / max(hops, 1))

    def dead_end(self) -> Rejection:
        """Say why no host is allowed."""
        node = self.request.nodes[self.node]
        spare = hosts_with_room(node.cpu, self._resources)
        spare[self._hosts[: self.node]] = False
        if not spare.any():
            return no_host(self.request, self.node)
        return Rejection(f"no server with CPU for the node {node.id} has paths for its links")

    def _survey(self) -> None:
        demand = self.request.demand
        self.allowed, self._fit = _survey(
            self._wiring,
            self._resources.substrate.graph.is_server,
            self._cpu,
            self._room,
            self._hosts[: self.node],
            demand.cpu[self.node],
            demand.ends,
            demand.bw,
        )


@kernel
def _survey(
    wiring: Wiring,
    is_server: Flags,
    free_cpu: Floats,
    room: Floats,
    placed: Ints,
    cpu: float,
    ends: Ints,
    bw: Floats,
) -> tuple[Flags, Singles]:
    """Return which hosts the node after those `placed` may take, and how well each would fit.

    The columns of the fit are the step's revenue over its cost, its congestion, and one over the
    hops to the nearest host of this request. Each link is judged as if it were routed first.
    """
    nodes, node = len(free_cpu), len(placed)
    allowed = is_server & (free_cpu + TOLERANCE >= cpu)
    allowed[placed] = False
    allowed &= _has_exits(wiring, room, bw[(ends[:, 0] == node) | (ends[:, 1] == node)])
    revenue, cost = cpu, np.full(nodes, cpu)
    all_hops, all_taken = np.zeros(nodes), np.zeros(nodes)
    for link in range(len(ends)):
        u, v = ends[link]
        if max(u, v) == node:
            hops, taken = _spread(wiring, room, placed[min(u, v) : min(u, v) + 1], bw[link])
            revenue += bw[link]
            for host in range(nodes):
                allowed[host] &= hops[host] >= 0
                cost[host] += bw[link] * hops[host]
                all_hops[host] += hops[host]
                all_taken[host] += taken[host]

    nearest, _ = _spread(wiring, room, placed, 0.0)
    fit = np.zeros((nodes, FIT_FEATURES), np.float32)
    for host in range(nodes):
        if allowed[host]:
            fit[host, 0] = revenue / cost[host] if cost[host] > 0 else 1.0
            fit[host, 1] = all_taken[host] / max(all_hops[host], 1.0)
            fit[host, 2] = 1 / nearest[host] if nearest[host] > 0 else 0.0
    return allowed, fit


@kernel
def _has_exits(wiring: Wiring, room: Floats, demands: Floats) -> Flags:
    """Return whether each node's own links have room for the sum of `demands` and the widest."""
    first, _, channels, _ = wiring
    needed, widest = demands.sum(), demands.max() if len(demands) else 0.0
    enough = np.empty(len(first) - 1, np.bool_)
    for host in range(len(enough)):
        total = most = 0.0
        for entry in range(first[host], first[host + 1]):
            total += room[channels[entry]]
            most = max(most, room[channels[entry]])
        enough[host] = total + TOLERANCE >= needed and most + TOLERANCE >= widest
    return enough


@kernel
def _spread(wiring: Wiring, room: Floats, sources: Ints, bw: float) -> tuple[Ints, Floats]:
    """Return each node's hops from `sources` over links with room for `bw`, or -1.

    Also returns the congestion that `bw` would cause, summed along such a path.
    """
    first, neighbours, channels, _ = wiring
    nodes = len(first) - 1
    hops, taken, queue = np.full(nodes, -1), np.zeros(nodes), np.empty(nodes, np.int64)
    head, tail = 0, len(sources)
    for source in range(tail):
        queue[source], hops[sources[source]] = sources[source], 0
    while head < tail < nodes:
        node = queue[head]
        head += 1
        for entry in range(first[node], first[node + 1]):
            other = neighbours[entry]
            if hops[other] < 0 and room[channels[entry]] + TOLERANCE >= bw:
                hops[other] = hops[node] + 1
                taken[other] = taken[node] + share_taken(bw, room[channels[entry]])
                queue[tail] = other
                tail += 1
    return hops, taken
