"""Pilots: slices made up to time one server or one path, where the agent's own say too little."""

import math
from statistics import median_low

from slicebed.agent.measured.links import LinkCapacities, delivered_rate
from slicebed.agent.measured.servers import ServerSpeeds
from slicebed.model.ledger import Ledger
from slicebed.model.placement import Path, Placement, Slice
from slicebed.model.probe import VIRTUAL_LINK_LOAD, Trace
from slicebed.model.requests import ChainRequest, NetworkRequest, VirtualNode, Vnf
from slicebed.model.routing import route
from slicebed.model.substrate import Link
from slicebed.model.workload import ChainWorkload, Workload

PACKETS = 500
"""About how many packets a pilot sends."""
OVERFILL = 1.25
"""A pilot offers this many times what its server or path should carry, to keep it busy."""
AT_ONCE = 16


class ServerPilots:
    """One busy VNF on each server whose speed is in doubt."""

    def __init__(self, workload: ChainWorkload, speeds: ServerSpeeds) -> None:
        self._speeds = speeds
        self._resources = Ledger(workload).resources
        self._rate = math.ceil(median_low(request.rate for request in workload.requests))
        self._bits = min(request.packet_bits for request in workload.requests)
        self._tries_left = dict.fromkeys(workload.substrate.graph.servers.tolist(), 4)

    def plan(self) -> tuple[list[Slice], float]:
        """Return the next pilots, if any, and for how many seconds to run them."""
        gateway, pilots = self._resources.substrate.gateway, []
        for server in [s for s in self._speeds.unsure() if self._tries_left[s]][:AT_ONCE]:
            self._tries_left[server] -= 1
            if paths := route(self._resources, [(gateway, server, 1e-6), (server, gateway, 1e-6)]):
                request = _pilot_chain(server, OVERFILL * self._rate, self._bits)
                pilots.append(Slice(request, Placement((server,), paths, (self._rate,))))
        return pilots, PACKETS / (OVERFILL * self._rate)

    def learn(self, pilot: Slice, trace: Trace) -> None:
        self._speeds.learn(pilot, trace)


class LinkPilots:
    """One flow that overfills a path through each link whose capacity is in doubt."""

    def __init__(self, workload: Workload, links: LinkCapacities, packets_per_unit: float) -> None:
        self._links = links
        self._waiting: list[Path] = []
        self._bits: int | None = None
        if isinstance(workload, ChainWorkload):
            self._bits = max(request.packet_bits for request in workload.requests)
        self._packets_per_unit = 1e6 / self._bits if self._bits else packets_per_unit

    def plan(self) -> tuple[list[Slice], float]:
        """Return the next pilots, if any, and for how many seconds to run them."""
        declared = self._links.declared
        self._waiting = self._waiting or sorted(self._links.next_paths(AT_ONCE), key=declared)
        if not self._waiting:
            return [], 0.0
        # Pilots run equally long, so a wide path would waste packets beside a narrow one.
        narrowest = declared(self._waiting[0])
        paths = [path for path in self._waiting if declared(path) <= 3 * narrowest]
        del self._waiting[: len(paths)]
        pilots = [self._pilot(number, path) for number, path in enumerate(paths)]
        return pilots, PACKETS / (OVERFILL * narrowest * self._packets_per_unit)

    def learn(self, pilot: Slice, trace: Trace) -> None:
        carried = delivered_rate(trace) / self._packets_per_unit
        self._links.learn(pilot.placement.paths[0], carried)

    def _pilot(self, number: int, path: Path) -> Slice:
        bw = OVERFILL * self._links.declared(path)
        if self._bits is None:
            nodes = VirtualNode(id=0, cpu=0), VirtualNode(id=1, cpu=0)
            link = Link(u=0, v=1, bw=bw / VIRTUAL_LINK_LOAD)
            request = NetworkRequest(id=number, nodes=nodes, links=(link,))
            return Slice(request, Placement((path[0], path[-1]), (path,)))
        rate = bw * self._packets_per_unit
        # The VNF is fast enough to keep up even on a very slow server.
        placement = Placement((path[-1],), (path, path[::-1]), (math.ceil(100 * rate),))
        return Slice(_pilot_chain(number, rate, self._bits), placement)


def _pilot_chain(number: int, rate: float, bits: int) -> ChainRequest:
    vnf = Vnf(name="pilot", cpu_pps=100 * rate, link_pps=100 * rate)
    return ChainRequest(
        id=number, rate=rate, packet_bits=bits, deadline=PACKETS / rate, vnfs=(vnf,)
    )
