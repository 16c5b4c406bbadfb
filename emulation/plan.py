"""From a slice to the flows and VNFs that stand for it. Nothing here touches the network."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from slicebed.emulation.settings import (
    VIRTUAL_LINK_FRAME_BYTES,
    Settings,
    checked_frame_bytes,
)
from slicebed.emulation.vnf import Stage
from slicebed.model.delay import stage_slots
from slicebed.model.placement import Path, Slice
from slicebed.model.probe import VIRTUAL_LINK_LOAD
from slicebed.model.requests import ChainRequest
from slicebed.model.substrate import Substrate

#: A VNF's queue holds this many deadlines' worth of work. A chain whose mean wait fits its
#: deadline overflows that with a probability below e⁻¹².
QUEUE_DEADLINES = 12
SHORTEST_QUEUE = 64


@dataclass(frozen=True)
class Flow:
    """The traffic of a chain, or of the virtual link at position `link` of a network."""

    link: int | None
    paths: tuple[Path, ...]
    rate: float  # Packets per second of model time.
    frame_bytes: int

    @property
    def sender(self) -> int:
        return self.paths[0][0]

    @property
    def receiver(self) -> int:
        return self.paths[-1][-1]

    @property
    def legs(self) -> int:
        """How often a packet goes from a host through the switches to a host."""
        return sum(len(path) > 1 for path in self.paths)

    @property
    def hops(self) -> int:
        """How many links a packet crosses."""
        return sum(len(path) - 1 for path in self.paths)


def flows_of(held: Slice, settings: Settings) -> list[Flow]:
    """Return one flow for a chain, and one for each link of a virtual network."""
    request, paths = held.request, held.placement.paths
    if isinstance(request, ChainRequest):
        return [Flow(None, paths, request.rate, checked_frame_bytes(request, settings.frame_bytes))]
    pps = VIRTUAL_LINK_LOAD * settings.packets_per_unit
    return [
        Flow(position, (path,), link.bw * pps, VIRTUAL_LINK_FRAME_BYTES)
        for position, (link, path) in enumerate(zip(request.links, paths, strict=True))
    ]


def links_of(substrate: Substrate, paths: Iterable[Path]) -> list[int]:
    """Return the links that these paths cross, in order."""
    arcs = substrate.graph.arc_between
    return [arcs[hop] // 2 for path in paths for hop in pairwise(path)]


def stages_of(
    held: Slice, flow: int, tags: Sequence[bytes], speeds: Sequence[float], dilation: float
) -> list[tuple[int, Stage]]:
    """Return the server and the stage of each VNF, given the tag of each leg and nodes' speeds."""
    request, placement = held.request, held.placement
    if not isinstance(request, ChainRequest):
        return []
    stages = []
    parts = zip(request.vnfs, placement.hosts, placement.rates, stage_slots(placement), strict=True)
    for position, (vnf, server, rate, slots) in enumerate(parts):
        real_rate = rate * speeds[server]
        service = dilation / real_rate
        room = math.ceil(QUEUE_DEADLINES * request.deadline * real_rate)
        stage = Stage(
            flow=flow,
            position=position,
            name=vnf.name,
            tag=tags[position],
            next_tag=tags[position + 1],
            next_is_local=len(placement.paths[position + 1]) == 1,
            service=service,
            hold=(slots - 1) * service,
            queue_limit=max(SHORTEST_QUEUE, room),
        )
        stages.append((server, stage))
    return stages
