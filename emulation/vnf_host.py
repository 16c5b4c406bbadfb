"""The process on a server that runs its VNFs."""

import errno
import heapq
import itertools
import math
import socket
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from slicebed.emulation.vnf import Counters, Function, Stage, Vnf
from slicebed.traffic.wire import Interface, Ring, open_sender, take_drops

_SLOTS = 1024
_LONGEST_BLIND_SLEEP = 0.005  # s. The ring must not fill meanwhile.


@dataclass
class HostReport:
    """What a VNF host counted since its last report. Lateness is in seconds of wall time."""

    counters: list[tuple[int, int, Counters]] = field(default_factory=list)  # Flow, position.
    sent: int = 0
    total_lateness: float = 0.0
    worst_lateness: float = 0.0
    socket_drops: int = 0

    def add(self, other: HostReport) -> None:
        """Add another report's totals to this one's."""
        self.sent += other.sent
        self.total_lateness += other.total_lateness
        self.worst_lateness = max(self.worst_lateness, other.worst_lateness)
        self.socket_drops += other.socket_drops


class VnfHost:
    """Takes tagged frames off the wire, passes them through its VNFs, and sends them when due."""

    def __init__(
        self, interface: Interface, frame_bytes: int, functions: Mapping[str, str]
    ) -> None:
        """`functions` maps VNF names to the users' own code, as `FILE.py:FUNCTION`."""
        self._ring = Ring(interface, frame_bytes, _SLOTS)
        self._sender = open_sender(interface)
        self._functions = functions
        self._vnfs: dict[bytes, Vnf] = {}
        self._leaving: list[tuple[float, int, bytearray]] = []
        self._tickets = itertools.count()
        self._shortest_stay = _LONGEST_BLIND_SLEEP
        self._report = HostReport()

    def configure(self, stages: Iterable[Stage]) -> None:
        """Start these VNFs. One that runs already keeps its queue and counters."""
        for stage in stages:
            if stage.tag in self._vnfs:
                self._vnfs[stage.tag].configure(stage)
            else:
                self._vnfs[stage.tag] = Vnf(stage, self._function(stage.name))
        stays = [vnf.stage.service + vnf.stage.hold for vnf in self._vnfs.values()]
        self._shortest_stay = min([_LONGEST_BLIND_SLEEP, *stays])

    def remove(self, tags: Iterable[bytes]) -> None:
        """Stop the VNFs with these tags. Frames that they have taken still leave."""
        for tag in tags:
            self._hand_in(self._vnfs.pop(tag))

    def clear_at(self, tags: Iterable[bytes]) -> float:
        """When the last frame that these VNFs hold now will have left."""
        self.work()
        return max((self._vnfs[t].clear_at for t in tags if t in self._vnfs), default=-math.inf)

    def discard(self) -> None:
        """Drop every frame that is held or unread."""
        self._ring.read()
        self._leaving.clear()
        for vnf in self._vnfs.values():
            vnf.empty()

    def take_report(self) -> HostReport:
        """Return what was counted since the last call."""
        for vnf in self._vnfs.values():
            self._hand_in(vnf)
        report, self._report = self._report, HostReport()
        report.socket_drops = take_drops(self._ring.socket)
        return report

    def work(self) -> tuple[float, list[socket.socket]]:
        """Move frames on. Return when to be called again, and the sockets to watch till then."""
        self._send_due()
        for arrival, frame, _ in self._ring.read():
            self._admit(frame, arrival)
        next_due = self._leaving[0][0] if self._leaving else math.inf
        # A frame that arrives now cannot be due before that, so it need not wake the process.
        if next_due - time.monotonic() <= self._shortest_stay:
            return next_due, []
        return next_due, [self._ring.socket]

    def _admit(self, received: bytes, arrival: float) -> None:
        vnf = self._vnfs.get(received[:6])
        frame = bytearray(received)
        while vnf:
            departure = vnf.take(frame, arrival)
            if departure is None:
                return
            if not vnf.stage.next_is_local:
                heapq.heappush(self._leaving, (departure, next(self._tickets), frame))
                return
            vnf, arrival = self._vnfs.get(vnf.stage.next_tag), departure

    def _send_due(self) -> None:
        leaving, report = self._leaving, self._report
        while leaving and (lateness := time.monotonic() - leaving[0][0]) >= 0:
            frame = heapq.heappop(leaving)[2]
            try:
                self._sender.send(frame)
            except OSError as error:
                if error.errno in (errno.EMSGSIZE, errno.EINVAL):
                    raise RuntimeError(
                        f"a VNF's function made a frame of {len(frame)} bytes, "
                        "which the link cannot carry"
                    ) from None
                # Otherwise the link is full or down, and the frame is lost.
            report.sent += 1
            report.total_lateness += lateness
            report.worst_lateness = max(report.worst_lateness, lateness)

    def _hand_in(self, vnf: Vnf) -> None:
        if vnf.counters.arrived:
            self._report.counters.append((vnf.stage.flow, vnf.stage.position, vnf.counters))
            vnf.counters = Counters()

    def _function(self, name: str) -> Function | None:
        if name not in self._functions:
            return None
        from slicebed.emulation.live.functions import load

        return load(self._functions[name])
