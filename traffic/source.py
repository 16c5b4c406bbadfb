"""The Poisson source: it sends every flow's probes on absolute deadlines, and logs each one."""

import heapq
import itertools
import math
import random
import socket
import time
from array import array
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from slicebed.traffic.probe_format import PAYLOAD, PAYLOAD_OFFSET
from slicebed.traffic.wire import Interface, open_sender

#: The columns of the log: flow number, sequence number, deadline and observed time of sending.
LOG_COLUMNS = 4
_LONGEST_BURST = 256  # Packets between two looks at the commands, when the source is behind.


@dataclass(frozen=True)
class Emission:
    """What one flow sends, and from where."""

    flow: int
    interface: Interface
    frame: bytes
    rate: float  # Packets per second of wall time; more than 0.
    seed: int


class _Sender:
    """A flow that is being sent."""

    __slots__ = ("end", "flow", "frame", "gap", "live", "rate", "seq", "socket")

    def __init__(self, emission: Emission, sender: socket.socket, seq: int) -> None:
        self.flow = emission.flow
        self.socket = sender
        self.frame = bytearray(emission.frame)
        self.rate = emission.rate
        self.gap = random.Random(emission.seed).expovariate
        self.seq = seq
        self.end = math.inf
        self.live = True


class Source:
    """Sends any number of flows from any number of hosts. Times are on the monotonic clock."""

    def __init__(self) -> None:
        self._sockets: dict[Interface, socket.socket] = {}
        self._senders: dict[int, _Sender] = {}
        self._schedule: list[tuple[float, int, _Sender]] = []
        self._tickets = itertools.count()
        self._log = array("d")

    def start(self, emissions: Iterable[Emission], duration: float) -> float:
        """Send flows for `duration` seconds, and return when that time begins.

        A flow that was sent before goes on with its sequence numbers. With a finite duration,
        even the thinnest flow sends one packet, so that no path goes untried.
        """
        senders = [self._replace(emission) for emission in emissions]
        begin = time.monotonic() + 5e-6 * len(senders)
        for sender in senders:
            sender.end = begin + duration
            first = sender.gap(sender.rate) % duration
            heapq.heappush(self._schedule, (begin + first, next(self._tickets), sender))
        return begin

    def stop(self, flows: Iterable[int]) -> None:
        """Send no more of these flows."""
        for flow in flows:
            if flow in self._senders:
                self._senders[flow].live = False

    def forget(self, flows: list[int]) -> None:
        """Stop these flows for good."""
        self.stop(flows)
        for flow in flows:
            self._senders.pop(flow, None)
        self._schedule = [entry for entry in self._schedule if entry[2].live]
        heapq.heapify(self._schedule)

    def is_sending(self, flows: Iterable[int]) -> bool:
        """Whether any of these flows has packets still to send."""
        return any(flow in self._senders and self._senders[flow].live for flow in flows)

    def take_log(self) -> bytes:
        """Return the rows logged since the last call, as doubles."""
        log, self._log = self._log, array("d")
        return log.tobytes()

    def work(self) -> tuple[float, list[socket.socket]]:
        """Send what is due. Return when to be called again, and no sockets to watch."""
        schedule = self._schedule
        for _ in range(_LONGEST_BURST):
            if not schedule:
                break
            due, ticket, sender = schedule[0]
            if not sender.live:
                heapq.heappop(schedule)
                continue
            now = time.monotonic()
            if due > now:
                break
            self._send(sender, due, now)
            due += sender.gap(sender.rate)
            sender.live = due < sender.end
            heapq.heapreplace(schedule, (due, ticket, sender))
        return (schedule[0][0] if schedule else math.inf), []

    def _send(self, sender: _Sender, due: float, now: float) -> None:
        PAYLOAD.pack_into(sender.frame, PAYLOAD_OFFSET, sender.flow, sender.seq, 0, now)
        # A policer's refusal or a link that is down loses the packet, like any other drop.
        with suppress(OSError):
            sender.socket.send(sender.frame)
        self._log.extend((sender.flow, sender.seq, due, now))
        sender.seq += 1

    def _replace(self, emission: Emission) -> _Sender:
        if emission.interface not in self._sockets:
            self._sockets[emission.interface] = open_sender(emission.interface)
        self.stop([emission.flow])
        earlier = self._senders.get(emission.flow)
        sender = _Sender(emission, self._sockets[emission.interface], earlier.seq if earlier else 0)
        self._senders[emission.flow] = sender
        return sender
