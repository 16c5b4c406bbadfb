"""The record of who holds what, which takes a placement whole or not at all."""

from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType

import numpy as np

from slicebed.model.calibration import Calibration
from slicebed.model.claims import TOLERANCE, Claim, claim_of
from slicebed.model.errors import InvalidPlacement
from slicebed.model.placement import Placement, Slice
from slicebed.model.requests import Request
from slicebed.model.schema import Flags, Floats, Id, Ints, Kind, frozen
from slicebed.model.sharing import Shared, instances_after
from slicebed.model.substrate import Substrate
from slicebed.model.workload import NetworkWorkload, Workload


@dataclass(frozen=True, eq=False)
class Resources:
    """A live, read-only view of a ledger: all that a placer sees of the network.

    `cpu` and `nic` have one entry for each node. For chains they are shares of the server, 1 when
    it is empty, and `bw` has one entry for each arc, in Mbit/s. For virtual networks `cpu` and `bw`
    are in the workload's units, and `bw` has one entry for each link.
    """

    substrate: Substrate
    kind: Kind
    free_cpu: Floats
    free_nic: Floats
    free_bw: Floats
    total_cpu: Floats
    total_bw: Floats
    """What may be booked in all, after the cap on utilisation and any calibration."""
    tenants: Ints
    """How many slices each node hosts. A server with none is off."""
    channels: Ints
    """The position in `free_bw` of each entry of `substrate.graph.neighbours`."""
    forwards: Flags
    """Whether a path may run through each node."""
    slices: Mapping[Id, Slice]
    instances: Mapping[int, Shared]
    """The shared VNFs that are running, by number. Their CPU is not in `free_cpu`."""

    def channel(self, tail: int, head: int) -> int:
        """The position in `free_bw` of the hop from `tail` to `head`."""
        arc = self.substrate.graph.arc_between[tail, head]
        return arc if self.kind == "chains" else arc // 2


class Ledger:
    """The capacity of a workload's substrate. It keeps no reference to the requests."""

    def __init__(self, workload: Workload, calibration: Calibration | None = None) -> None:
        self.substrate = substrate = workload.substrate
        graph, nodes = substrate.graph, len(substrate.nodes)
        bw = graph.link_bw * (calibration.link_shares(substrate) if calibration else 1.0)
        parts: tuple[Floats, ...]
        if isinstance(workload, NetworkWorkload):
            parts = graph.cpu, np.zeros(nodes), bw * workload.max_link_utilization
            channels, forwards = graph.arcs // 2, np.ones(nodes, dtype=np.bool_)
        else:
            whole = graph.is_server.astype(np.float64)
            parts = whole, whole, np.repeat(bw, 2)
            channels, forwards = graph.arcs, graph.is_switch
        self._total = np.concatenate(parts)
        self._free = self._total.copy()
        self._holders = np.zeros(len(self._total), dtype=np.int64)
        self._claims: dict[Id, Claim] = {}
        self._slices: dict[Id, Slice] = {}
        self._instances: dict[int, Shared] = {}
        free, total = frozen(self._free), frozen(self._total)
        self.resources = Resources(
            substrate=substrate,
            kind=workload.kind,
            free_cpu=free[:nodes],
            free_nic=free[nodes : 2 * nodes],
            free_bw=free[2 * nodes :],
            total_cpu=total[:nodes],
            total_bw=total[2 * nodes :],
            tenants=frozen(self._holders)[:nodes],
            channels=channels,
            forwards=forwards,
            slices=MappingProxyType(self._slices),
            instances=MappingProxyType(self._instances),
        )

    def commit(self, request: Request, placement: Placement) -> None:
        """Book `placement`, or raise `InvalidPlacement` with the reason and change nothing."""
        if request.id in self._slices:
            raise InvalidPlacement(f"request {request.id} is placed already")
        claim = claim_of(request, placement, self.substrate)
        asked = claim.copy() if placement.instances else claim
        for number, shared in instances_after(self._instances, request, placement, 1).items():
            asked[shared.host] += 0.0 if number in self._instances else shared.cpu
        for resource, amount in asked.items():
            if amount > self._free[resource] + TOLERANCE:
                raise InvalidPlacement(
                    f"{self._name(resource)} has {self._free[resource]:.6g} free, "
                    f"and {amount:.6g} is asked"
                )
        self._book(Slice(request, placement), claim)

    def release(self, request_id: Id) -> Slice:
        """Give back what a slice holds, and return it."""
        self._share(self._slices[request_id], -1)
        for resource, amount in self._claims.pop(request_id).items():
            self._holders[resource] -= 1
            if self._holders[resource]:
                self._free[resource] += amount
            else:  # Rounding must not build up over a long run.
                self._free[resource] = self._total[resource]
        return self._slices.pop(request_id)

    def restore(self, released: Slice) -> None:
        """Undo the last `release`."""
        self._book(released, claim_of(released.request, released.placement, self.substrate))

    def _book(self, held: Slice, claim: Claim) -> None:
        for resource, amount in claim.items():
            self._free[resource] -= amount
            self._holders[resource] += 1
        self._share(held, 1)
        self._claims[held.request.id] = claim
        self._slices[held.request.id] = held

    def _share(self, held: Slice, sign: int) -> None:
        """Join or leave instances. One takes its CPU from its first user until its last."""
        changed = instances_after(self._instances, held.request, held.placement, sign)
        for number, shared in changed.items():
            if number not in self._instances or not shared.users:
                self._free[shared.host] -= sign * shared.cpu
            self._instances[number] = shared
            if not shared.users:
                del self._instances[number]

    def _name(self, resource: int) -> str:
        ids = self.substrate.ids
        part, node = divmod(resource, len(ids))
        if part < 2:
            return f"the {('CPU', 'interface')[part]} of {ids[node]}"
        channel = resource - 2 * len(ids)
        link, back = divmod(channel, 2) if self.resources.kind == "chains" else (channel, 0)
        u, v = self.substrate.graph.ends[link][:: -1 if back else 1]
        return f"the link from {ids[u]} to {ids[v]}"
