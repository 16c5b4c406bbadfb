"""The source, the sink and the account of every flow, from which recordings are made."""

import itertools
import math
import threading
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial

from slicebed.controller.fabric import Fabric
from slicebed.emulation.plan import Flow
from slicebed.emulation.recording import FlowRecord
from slicebed.emulation.scheduling import Urgency
from slicebed.emulation.vnf import Counters
from slicebed.emulation.watchdog import Watchdog
from slicebed.emulation.worker import Worker
from slicebed.model.placement import Slice
from slicebed.traffic import sink, source
from slicebed.traffic.frames import probe_frame
from slicebed.traffic.packets import Packets, match_logs
from slicebed.traffic.sink import Sink
from slicebed.traffic.source import Emission, Source
from slicebed.traffic.wire import Interface


@dataclass(eq=False)
class Account:
    """One flow's present form, and its past since the last recording. Times are wall times."""

    number: int
    flow: Flow
    tag: bytes = b""
    proof: int = 0
    seed: int = 0
    overdrive: float = 1.0
    shaped: int = 0
    own_queue: int = 0
    links: set[int] = field(default_factory=set)  # All that it has ever crossed.
    receivers: set[int] = field(default_factory=set)
    history: list[tuple[float, Slice]] = field(default_factory=list)
    spells: list[tuple[float, float, float]] = field(default_factory=list)  # Begin, end, rate.
    counters: list[Counters] = field(default_factory=list)

    @property
    def sends_until(self) -> float:
        return self.spells[-1][1] if self.spells else -math.inf

    @property
    def sending(self) -> tuple[bytes, int, int, float]:
        """All that the source knows of the flow's present form."""
        return self.tag, self.flow.sender, self.flow.receiver, self.flow.rate

    def end_spell(self, now: float) -> None:
        if self.sends_until > now:
            begin, _, rate = self.spells.pop()
            self.spells.append((begin, max(begin, now), rate))

    def record(
        self, packets: Packets, origin: float, dilation: float, links_failed: frozenset[int]
    ) -> FlowRecord:
        now = time.monotonic()
        requested = sum((min(end, now) - begin) * rate for begin, end, rate in self.spells)
        return FlowRecord(
            history=tuple(((since - origin) / dilation, held) for since, held in self.history),
            link=self.flow.link,
            rate=self.flow.rate,
            legs=self.flow.legs,
            requested=requested / dilation,
            packets=packets,
            proof=self.proof,
            receivers=frozenset(self.receivers),
            counters=tuple(self.counters),
            shaped=self.shaped,
            number=self.number,
            own_queue=self.own_queue,
            cut=not links_failed.isdisjoint(self.links),
        )

    def turn_page(self) -> None:
        """Forget the past."""
        self.history, self.spells = self.history[-1:], []
        self.receivers = {self.flow.receiver}
        self.counters = [Counters() for _ in self.counters]


class Recorder:
    """Starts and stops flows, and keeps the logs of source and sink."""

    def __init__(
        self,
        fabric: Fabric,
        interfaces: dict[int, Interface],
        endpoints: Sequence[int],
        watchdog: Watchdog,
    ) -> None:
        """Start a source, and a sink that listens at the nodes `endpoints`."""
        self._fabric, self._interfaces = fabric, interfaces
        listening = {node: interfaces[node] for node in endpoints}
        self.source = Worker("the traffic source", "source", Urgency.SOURCE, Source)
        self.sink = Worker("the traffic sink", "sink", Urgency.READER, partial(Sink, listening))
        watchdog.watch(self.source.pid, self.source.cause_of_death)
        watchdog.watch(self.sink.pid, self.sink.cause_of_death)
        #: When the first flow of this recording began, on the monotonic clock.
        self.origin: float | None = None
        #: The flows that have run in this recording, by number.
        self.started: dict[int, Account] = {}
        self.missed = 0
        #: While this is false the logs are thrown away, so that traffic can run for hours.
        self.keeping = True
        self._numbers = itertools.count()
        self._lock = threading.Lock()
        self._sent, self._received = bytearray(), bytearray()

    def open_account(self, flow: Flow) -> Account:
        return Account(next(self._numbers), flow)

    def start(self, accounts: Sequence[Account], duration: float, dilation: float) -> None:
        """Send these flows for `duration` seconds of wall time."""
        emissions = [self._emission(each, dilation) for each in accounts if each.flow.rate]
        self.stop([each for each in accounts if not each.flow.rate])
        begin = self.source.call(Source.start, emissions, duration)
        self.origin = begin if self.origin is None else self.origin
        for account in accounts:
            account.end_spell(begin)
            account.spells.append((begin, begin + duration, account.flow.rate))
            self.started[account.number] = account

    def stop(self, accounts: Sequence[Account]) -> None:
        if accounts:
            self.source.call(Source.stop, _numbers(accounts))
        for account in accounts:
            account.end_spell(time.monotonic())

    def close_accounts(self, accounts: Sequence[Account]) -> None:
        """Stop these flows for good. What they sent stays in this recording."""
        self.stop(accounts)
        self.source.call(Source.forget, _numbers(accounts))

    def is_sending(self, accounts: Iterable[Account]) -> bool:
        return self.source.call(Source.is_sending, _numbers(accounts))

    def fetch(self) -> None:
        """Take over the logs. Done often, it never holds the source up for long."""
        with self._lock:
            received, missed = self.sink.call(Sink.take_log)
            sent = self.source.call(Source.take_log)
            if self.keeping:
                self._sent += sent
                self._received += received
                self.missed += missed

    def all_arrived(self) -> bool:
        """Whether as many packets have arrived as were sent."""
        self.fetch()
        with self._lock:
            return len(self._received) * source.LOG_COLUMNS == len(self._sent) * sink.LOG_COLUMNS

    def packets(self, dilation: float) -> dict[int, Packets]:
        """Return the packets of this recording so far, by flow."""
        self.fetch()
        with self._lock:
            sent, received = bytes(self._sent), bytes(self._received)
        return match_logs(sent, received, self.origin or 0.0, dilation)

    def turn_page(self) -> None:
        """Begin a new recording. No flow may be running."""
        self.fetch()
        with self._lock:
            self._sent, self._received, self.missed = bytearray(), bytearray(), 0
        for account in self.started.values():
            account.turn_page()
        self.origin, self.started = None, {}

    def _emission(self, account: Account, dilation: float) -> Emission:
        flow, hosts = account.flow, self._fabric.hosts
        addresses = hosts[flow.sender].ip, hosts[flow.receiver].ip
        return Emission(
            flow=account.number,
            interface=self._interfaces[flow.sender],
            frame=probe_frame(account.tag, *addresses, flow.frame_bytes),
            rate=flow.rate * account.overdrive / dilation,
            seed=account.seed + (len(account.spells) << 32),  # No spell repeats another's gaps.
        )


def _numbers(accounts: Iterable[Account]) -> list[int]:
    return [account.number for account in accounts]
