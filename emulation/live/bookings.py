"""Who holds what on a network whose links fail. Nothing here touches the network."""

import math
from bisect import bisect_left
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from slicebed.emulation.plan import links_of
from slicebed.model.claims import TOLERANCE
from slicebed.model.delay import bounded_delay, percentile_delay
from slicebed.model.errors import InvalidPlacement
from slicebed.model.ledger import Ledger
from slicebed.model.placement import Path, Placement, Rejection, Slice
from slicebed.model.requests import ChainRequest
from slicebed.model.routing import route
from slicebed.model.schema import Id
from slicebed.model.workload import Workload


class Bookings:
    """A ledger that leads slices around the links that are down. Hosts never change.

    A slice with no way round is stranded: it keeps its old paths and all that it has booked.
    """

    def __init__(self, workload: Workload) -> None:
        self.ledger = Ledger(workload)
        self.slices: dict[Id, Slice] = {}
        self.down: Collection[int] = ()

    def failed_link(self, held: Slice) -> int | None:
        """Return a link that is down and that the slice crosses, if there is one."""
        crossed = links_of(self.ledger.substrate, held.placement.paths)
        return next((link for link in crossed if link in self.down), None)

    def book(self, wanted: Slice) -> Slice | Rejection:
        """Book a new slice, or a new form of one, and return it as it will run.

        A `Rejection` changes nothing. It can come only after other slices have been rerouted.
        """
        key = wanted.request.id
        old = self.ledger.release(key) if key in self.slices else None
        for held in self._forms(wanted):
            request = held.request
            if isinstance(request, ChainRequest) and (late := lateness(held)):
                request = request.replace(deadline=request.deadline + late)
            try:
                self.ledger.commit(request, held.placement)
            except InvalidPlacement as refusal:
                reason = f"rerouted slices have taken its room: {refusal}"
            else:
                self.slices[key] = held
                return held
        if old:
            self.ledger.restore(old)
        return Rejection(reason)

    def release(self, key: Id) -> None:
        """Give back what a slice holds."""
        self.ledger.release(key)
        del self.slices[key]

    def reroute(self) -> list[Slice]:
        """Find new paths for the slices that cross a failed link, and return those that got some.

        Chains of higher priority choose first.
        """
        broken = [held for held in self.slices.values() if self.failed_link(held) is not None]
        broken.sort(key=lambda held: -getattr(held.request, "priority", 0.0))
        booked = map(self.book, broken)
        return [new for new in booked if isinstance(new, Slice) and self.failed_link(new) is None]

    def warm_up(self) -> None:
        """Load the compiled code that booking needs, so that the first is as quick as any."""
        route(self.ledger.resources, [(0, 0, 0.0)])
        percentile_delay(1.0, [2.0], [2], 99.0)

    def _forms(self, wanted: Slice) -> Iterator[Slice]:
        """Yield the forms in which a slice could run, the best first."""
        request, old = wanted.request, wanted.placement
        paths = self._mended_paths(wanted)
        if paths is None or paths == old.paths:
            yield wanted
            return
        new = replace(old, paths=paths)
        if isinstance(request, ChainRequest) and not old.instances:
            yield Slice(request, _sped_up(request, new, bounded_delay(request, old)))
        yield Slice(request, new)  # Better late than never.

    def _mended_paths(self, held: Slice) -> tuple[Path, ...] | None:
        """Keep each path that works and has room, and route the others anew if they can be."""
        resources, paths = self.ledger.resources, list(held.placement.paths)
        room = resources.free_bw.copy()
        for u, v in resources.substrate.graph.ends[list(self.down)].tolist():
            room[[resources.channel(u, v), resources.channel(v, u)]] = -np.inf
        broken = {}
        for leg, (path, demand) in enumerate(zip(paths, _demands(held), strict=True)):
            channels = [resources.channel(*hop) for hop in pairwise(path)]
            if (room[channels] + TOLERANCE >= demand).all():
                np.subtract.at(room, channels, demand)
            else:
                broken[leg] = path[0], path[-1], demand
        detours = route(resources, broken.values(), room)
        if detours is None:
            return None
        for leg, detour in zip(broken, detours, strict=True):
            paths[leg] = detour
        return tuple(paths)


def lateness(held: Slice) -> float:
    """By how many seconds the model says that a chain misses its deadline; otherwise 0."""
    request = held.request
    if not isinstance(request, ChainRequest):
        return 0.0
    late = bounded_delay(request, held.placement) - request.deadline
    return late if late > TOLERANCE * request.deadline else 0.0


def _sped_up(request: ChainRequest, placement: Placement, aim: float) -> Placement:
    """Win back the time that more switches take, by raising all rates in proportion.

    That keeps whatever the placer allowed for, such as headroom and slow servers.
    """

    def raised(permille: int) -> Placement:
        rates = (-(-rate * (1000 + permille) // 1000) for rate in placement.rates)
        return replace(placement, rates=tuple(rates))

    enough = math.ceil(1000 * (bounded_delay(request, placement) / aim - 1))
    return raised(
        bisect_left(range(enough), True, key=lambda n: bounded_delay(request, raised(n)) <= aim)
    )


def _demands(held: Slice) -> list[float]:
    request = held.request
    if isinstance(request, ChainRequest):
        return [rate * request.packet_bits / 1e6 for rate in (request.rate, *held.placement.rates)]
    return [link.bw for link in request.links]
