"""Who holds what on a network whose links fail. Nothing here touches the network."""

from collections.abc import Collection
from dataclasses import replace
from itertools import pairwise

import numpy as np

from slicebed.model.claims import TOLERANCE
from slicebed.model.delay import bounded_delay
from slicebed.model.errors import InvalidPlacement
from slicebed.model.ledger import Ledger, Resources
from slicebed.model.placement import Path, Placement, Rejection, Slice
from slicebed.model.requests import ChainRequest
from slicebed.model.routing import route
from slicebed.model.schema import Id
from slicebed.model.sizing import place_on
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
        arcs = self.ledger.substrate.graph.arc_between
        crossed = (arcs[hop] // 2 for path in held.placement.paths for hop in pairwise(path))
        return next((link for link in crossed if link in self.down), None)

    def book(self, wanted: Slice) -> Slice | Rejection:
        """Book a new slice, or a new form of one, and return it as it will run.

        A `Rejection` changes nothing. It can come only after other slices have been rerouted.
        """
        key = wanted.request.id
        old = self.ledger.release(key) if key in self.slices else None
        held = self._detour(wanted) or wanted
        request = held.request
        if isinstance(request, ChainRequest) and (late := lateness(held)):
            request = request.replace(deadline=request.deadline + late)  # Better late than never.
        try:
            self.ledger.commit(request, held.placement)
        except InvalidPlacement as refusal:
            if old:
                self.ledger.restore(old)
            return Rejection(f"rerouted slices have taken its room: {refusal}")
        self.slices[key] = held
        return held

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

    def warm_up(self, held: Slice) -> None:
        """Load the compiled code that a reroute needs, so that the first one is as quick as any."""
        host = held.placement.hosts[0]
        route(self._usable(), [(host, host, 0.0)])
        if isinstance(held.request, ChainRequest):
            place_on(held.placement.hosts, held.request, self._usable())

    def _detour(self, held: Slice) -> Slice | None:
        """Return the slice on paths that work and have room, or None if there are none."""
        resources, request, old = self._usable(), held.request, held.placement
        paths = _mended_paths(held, resources)
        if paths is None:
            return None
        new = replace(old, paths=paths)
        if isinstance(request, ChainRequest) and not old.instances:
            # More switches take longer. Higher rates win that back, if the servers have room.
            promised = bounded_delay(request, old)
            if bounded_delay(request, new) > promised:
                aim = request.replace(deadline=min(promised, request.deadline))
                if isinstance(faster := place_on(old.hosts, aim, resources), Placement):
                    new = faster
        return Slice(request, new)

    def _usable(self) -> Resources:
        resources = self.ledger.resources
        free = resources.free_bw.copy()
        for u, v in resources.substrate.graph.ends[list(self.down)].tolist():
            free[[resources.channel(u, v), resources.channel(v, u)]] = -np.inf
        free.flags.writeable = False  # Or the kernels would be compiled for a second type.
        return replace(resources, free_bw=free)


def lateness(held: Slice) -> float:
    """By how many seconds the model says that a chain misses its deadline; otherwise 0."""
    request = held.request
    if not isinstance(request, ChainRequest):
        return 0.0
    late = bounded_delay(request, held.placement) - request.deadline
    return late if late > TOLERANCE * request.deadline else 0.0


def _mended_paths(held: Slice, resources: Resources) -> tuple[Path, ...] | None:
    """Keep each path that has room, and route the others anew."""
    paths, room = list(held.placement.paths), resources.free_bw.copy()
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


def _demands(held: Slice) -> list[float]:
    request = held.request
    if isinstance(request, ChainRequest):
        return [rate * request.packet_bits / 1e6 for rate in (request.rate, *held.placement.rates)]
    return [link.bw for link in request.links]
