"""The analytic model as a probe: what packets would do on a network with known faults."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from slicebed.model.calibration import Calibration
from slicebed.model.delay import stage_slots
from slicebed.model.placement import Path, Slice
from slicebed.model.probe import VIRTUAL_LINK_LOAD, Trace
from slicebed.model.requests import ChainRequest
from slicebed.model.schema import Floats, Id
from slicebed.model.substrate import Substrate
from slicebed.model.twin import ideal_delays


class Flow(NamedTuple):
    """A chain or one virtual link, with the bandwidth that it offers to its paths."""

    owner: Slice
    link: int | None
    bw: float
    paths: tuple[Path, ...]

    @property
    def key(self) -> tuple[Id, int | None]:
        """The `request` and `link` of its trace."""
        return self.owner.request.id, self.link

    @property
    def hops(self) -> list[tuple[int, int]]:
        return [hop for path in self.paths for hop in pairwise(path)]


def flows(slices: Sequence[Slice]) -> Iterator[Flow]:
    for each in slices:
        request, paths = each.request, each.placement.paths
        if isinstance(request, ChainRequest):
            yield Flow(each, None, request.rate * request.packet_bits / 1e6, paths)
        else:
            for index, (link, path) in enumerate(zip(request.links, paths, strict=True)):
                yield Flow(each, index, VIRTUAL_LINK_LOAD * link.bw, (path,))


def delivered_shares(running: Sequence[Flow], substrate: Substrate, real: Calibration) -> Floats:
    """The share of each flow that its most overfull link lets through in the long run."""
    graph = substrate.graph
    capacity = graph.link_bw * real.link_shares(substrate)
    load: dict[int, float] = defaultdict(float)
    crossed = []
    for flow in running:
        arcs = [graph.arc_between[hop] for hop in flow.hops]
        # Both directions of a link count as its forward arc where they share its capacity.
        crossed.append(arcs if flow.link is None else [arc & ~1 for arc in arcs])
        for arc in crossed[-1]:
            load[arc] += flow.bw
    passed = {arc: capacity[arc // 2] / bw if bw else 1.0 for arc, bw in load.items()}
    return np.array([min([1.0, *(passed[arc] for arc in arcs)]) for arcs in crossed])


def real_rates(chain: Slice, speeds: Floats) -> list[float]:
    """The packets/s at which a chain's VNFs run on servers of these speeds."""
    placed = chain.placement
    return [rate * speeds[host] for rate, host in zip(placed.rates, placed.hosts, strict=True)]


@dataclass(frozen=True)
class AnalyticProbe:
    """Simulated packets through ideal VNFs. An overfull link loses what it holds at the end."""

    substrate: Substrate
    faults: Calibration = field(default_factory=Calibration)
    packets_per_unit: float = 10.0

    def measure(self, slices: Sequence[Slice], seconds: float, seed: int) -> list[Trace]:
        random = np.random.default_rng(seed)
        running = list(flows(slices))
        shares = delivered_shares(running, self.substrate, self.faults)
        speeds = self.faults.speeds(self.substrate)
        traces = []
        for flow, share in zip(running, shares, strict=True):
            request = flow.owner.request
            chain = request if isinstance(request, ChainRequest) else None
            rate = chain.rate if chain else flow.bw * self.packets_per_unit
            sent = np.sort(random.uniform(0, seconds, random.poisson(rate * seconds)))
            received = sent.copy()
            if share < 1 and len(sent):
                received += ideal_delays(sent, [max(rate * share, 1e-9)], [0])
            overflowed = received > seconds
            if chain:
                slots = stage_slots(flow.owner.placement)
                received += ideal_delays(received, real_rates(flow.owner, speeds), slots)
            received += self.faults.hop_overhead * len(flow.hops)
            received[overflowed] = np.nan
            traces.append(Trace(*flow.key, sent, received))
        return traces
