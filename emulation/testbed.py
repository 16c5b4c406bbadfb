"""A running testbed, seen from inside its namespaces. `Emulator` is the way in from outside."""

import math
import threading
import time
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path

from slicebed.controller.addresses import tag_bytes
from slicebed.emulation.deployment import Deployed, Deployment
from slicebed.emulation.infrastructure import Infrastructure
from slicebed.emulation.plan import Flow
from slicebed.emulation.recorder import Account, Recorder
from slicebed.emulation.recording import Recording
from slicebed.emulation.scheduling import Urgency
from slicebed.emulation.servers import Servers
from slicebed.emulation.settings import Settings
from slicebed.emulation.vnf_host import HostReport
from slicebed.emulation.watchdog import Watchdog
from slicebed.emulation.worker import Worker, start_fork_server
from slicebed.model.errors import SlicebedError
from slicebed.model.placement import Slice
from slicebed.model.schema import Id
from slicebed.traffic.capture import Capture
from slicebed.traffic.packets import Packets
from slicebed.traffic.probe_format import SMALLEST_FRAME_BYTES

_BYPASS_PPS = 100.0  # Per second of wall time.
_LONGEST_PAUSE = 30.0  # s of wall time.
_CROSSING_SECONDS = 0.08  # Ample wall time for a frame to get from one queue to the next.


class Testbed:
    """Slices come, move and go while others carry traffic. Any thread may call any method.

    Durations are seconds of model time. Where a method takes `ids`, None stands for all slices.
    """

    __test__ = False  # Despite its name.

    def __init__(self, settings: Settings, folder: Path, watchdog: Watchdog) -> None:
        """Bring the network up. `folder` is private to the run."""
        self.settings, self.folder = settings, folder
        #: Tells the caller outside how much is done, and of what.
        self.progress: Callable[[float, str], None] = lambda share, activity: None
        self.watchdog = watchdog
        start_fork_server()
        parts = Infrastructure(settings, folder, self.watchdog)
        self.fabric, self.controller = parts.fabric, parts.controller
        self.net, self.interfaces = parts.network.net, parts.network.interfaces
        self.switches, self.shapers = parts.switches, parts.shapers
        is_chains = settings.kind == "chains"
        self._endpoints = [settings.substrate.gateway] if is_chains else list(self.fabric.hosts)
        self.servers = Servers(settings, self.fabric, self.interfaces, self.watchdog)
        self.recorder = Recorder(self.fabric, self.interfaces, self._endpoints, self.watchdog)
        self._deployment = Deployment(settings, parts, self.servers, self.recorder)
        self.deployed: dict[Id, Deployed] = {}
        self._lock = threading.RLock()
        self._bypass = self._install_bypass()
        self._capture: Worker[Capture] | None = None
        self._hosts_report = HostReport()
        self.watchdog.chore = self.recorder.fetch

    @property
    def slices(self) -> dict[Id, Slice]:
        """The installed slices."""
        with self._lock:
            return {key: deployed.slice for key, deployed in self.deployed.items()}

    @property
    def dilation(self) -> float:
        """Seconds of wall time to one of model time. Setting it discards what was recorded."""
        return self._deployment.dilation

    @dilation.setter
    def dilation(self, dilation: float) -> None:
        with self._lock:
            self.discard()
            if dilation != self.dilation:
                self._deployment.dilation = dilation
                self.shapers.set_dilation(dilation)
                self._deployment.configure(self.deployed.values())

    def now(self) -> float:
        """The model time since traffic was first started in this recording."""
        origin = self.recorder.origin
        return 0.0 if origin is None else (time.monotonic() - origin) / self.dilation

    def sleep(self, seconds: float) -> None:
        """Let model time pass. Raises as soon as a process of the testbed dies."""
        self.watchdog.sleep(seconds * self.dilation)

    def shift_clock(self, seconds: float) -> None:
        """Make all times of this recording later by that much."""
        if self.recorder.origin is not None:
            self.recorder.origin -= seconds * self.dilation

    def prepare(self, slices: Iterable[Slice]) -> None:
        """Start the VNF hosts that these slices will need, so that adding them is quick."""
        if self.settings.kind == "chains":
            with self._lock:
                self.servers.start({host for held in slices for host in held.placement.hosts})

    def add(self, slices: Sequence[Slice]) -> None:
        """Install slices, without starting their traffic."""
        with self._lock:
            for deployed in self._deployment.install(slices):
                self.deployed[deployed.slice.request.id] = deployed

    def move(self, slices: Sequence[Slice]) -> None:
        """Give installed slices new hosts, paths, rates or demands. Call `settle` afterwards."""
        with self._lock:
            moves = [(self.deployed[held.request.id], held) for held in slices]
            before = {each: each.sending for deployed, _ in moves for each in deployed.accounts}
            self._deployment.move(moves)
            for deployed, _ in moves:
                now = time.monotonic()
                changed = [
                    each
                    for each in deployed.accounts
                    if each.sends_until > now and each.sending != before[each]
                ]
                if changed:
                    self.recorder.start(changed, changed[0].sends_until - now, self.dilation)

    def settle(self, ids: Iterable[Id] | None = None) -> None:
        """Wait until packets have left the old paths of moved slices, then delete those."""
        forms = {deployed.slice.request.id: deployed.slice for deployed in self._find(ids)}
        self.drain(forms)
        with self._lock:
            present = self.slices  # One that has moved again meanwhile must wait its turn.
            still = [key for key, held in forms.items() if present.get(key) is held]
            self._deployment.settle(self._find(still))

    def remove(self, ids: Iterable[Id] | None = None) -> None:
        """Remove slices at once. To lose none of their packets, `stop` and `drain` them first."""
        with self._lock:
            leaving = self._find(ids)
            self._deployment.remove(leaving)
            for deployed in leaving:
                del self.deployed[deployed.slice.request.id]

    def start(
        self,
        ids: Iterable[Id] | None = None,
        seconds: float = math.inf,
        seed: int = 0,
        overdrive: Mapping[Id, float] | None = None,
    ) -> None:
        """Start slices' traffic. Those in `overdrive` send that many times what they booked."""
        with self._lock:
            accounts = []
            for deployed in self._find(ids):
                key = deployed.slice.request.id
                for account in deployed.accounts:
                    account.seed = zlib.crc32(ascii((seed, key, account.flow.link)).encode())
                    account.overdrive = (overdrive or {}).get(key, 1.0)
                    accounts.append(account)
            if self.recorder.origin is None:
                self.recorder.start(self._bypass, math.inf, 1.0)
            self.recorder.start(accounts, seconds * self.dilation, self.dilation)

    def stop(self, ids: Iterable[Id] | None = None) -> None:
        """Stop slices' traffic."""
        with self._lock:
            self.recorder.stop(self._accounts(ids))

    def is_sending(self, ids: Iterable[Id] | None = None) -> bool:
        """Whether any of these slices has packets still to send."""
        return self.recorder.is_sending(self._accounts(ids))

    def drain(
        self, ids: Iterable[Id] | None = None, done: Callable[[], bool] = lambda: False
    ) -> None:
        """Wait until what these slices have sent so far has arrived or is lost, or until `done`."""
        slices = self._find(ids)
        queues = (
            len(each.all_stages) + len(each.left_reservations) + _longest_path(each.slice)
            for each in slices
        )
        idle_rounds = 0
        for _ in range(max(queues, default=0)):  # Each round moves every packet one queue on.
            if idle_rounds == 2 or done():
                return
            backlog = self._deployment.backlog_seconds(slices)
            idle_rounds = 0 if backlog > 0 else idle_rounds + 1
            end = time.monotonic() + max(0.0, backlog) + _CROSSING_SECONDS
            while (left := end - time.monotonic()) > 0 and not done():
                self.watchdog.sleep(min(left, _CROSSING_SECONDS / 4))

    def peek(self) -> Recording:
        """Return what has been observed so far. Packets on their way look lost."""
        with self._lock:
            self.watchdog.sleep(0)
            packets = self.recorder.packets(self.dilation)
            hosts, origin = self._gather_reports(), self.recorder.origin or 0.0
            failed = self.controller.links_failed
            flows = [
                account.record(packets.get(number, Packets.none()), origin, self.dilation, failed)
                for number, account in self.recorder.started.items()
                if account not in self._bypass
            ]
            bypass = next((packets.get(each.number) for each in self._bypass), None)
            lateness = hosts.total_lateness / max(1, hosts.sent), hosts.worst_lateness
            return Recording(
                flows=tuple(flows),
                dilation=self.dilation,
                bypass=bypass or Packets.none(),
                socket_drops=hosts.socket_drops + self.recorder.missed,
                host_lateness=(lateness[0] / self.dilation, lateness[1] / self.dilation),
                longest_stall=self.shapers.longest_stall,
                links_failed=bool(failed),
                datapath=self.switches.datapath,
                controller_restarts=self.controller.restarts,
            )

    def collect(self) -> Recording:
        """Stop all traffic, wait for it to arrive, and return all since the last `collect`."""
        with self._lock:
            self.stop()
            self.recorder.stop(self._bypass)
        self.drain(done=self.recorder.all_arrived)
        deadline = time.monotonic() + _LONGEST_PAUSE
        # What a pause of the machine has held up is late, and must not pass for lost.
        while self.switches.is_behind() and not self.recorder.all_arrived():
            if time.monotonic() > deadline:
                raise SlicebedError("the switch daemon has stopped forwarding")
            self.watchdog.sleep(_CROSSING_SECONDS)
            self.drain(done=self.recorder.all_arrived)
        with self._lock:
            recording = self.peek()
            self._turn_page()
            return recording

    def discard(self) -> None:
        """Stop all traffic, and throw away the packets on their way and all that was recorded."""
        with self._lock:
            if self.recorder.origin is not None:
                self.stop()
                self.recorder.stop(self._bypass)
                for _ in range(2):
                    self.watchdog.sleep(_CROSSING_SECONDS)
                    self.switches.discard()
                    self.servers.discard()
                self.drain(done=self.recorder.all_arrived)
                if self._capture:
                    self._capture.call(Capture.restart)
            self._turn_page()

    def start_capture(self, path: Path) -> None:
        """Write what the flows' endpoints send and receive to a pcap file, until `end_capture`."""
        interfaces = [self.interfaces[node] for node in self._endpoints]
        make = partial(Capture, interfaces, self.settings.frame_bytes, path)
        self._capture = Worker("the packet capture", "capture", Urgency.READER, make)
        self.watchdog.watch(self._capture.pid, self._capture.cause_of_death)
        self._capture.call(Capture.restart)

    def end_capture(self) -> None:
        """Complete the pcap file."""
        capture, self._capture = self._capture, None
        if capture and (missed := capture.call(Capture.finish)):
            raise SlicebedError(f"the packet capture missed {missed:,} frames; raise --dilation")

    def _find(self, ids: Iterable[Id] | None) -> list[Deployed]:
        with self._lock:
            keys = self.deployed if ids is None else ids
            return [self.deployed[key] for key in keys if key in self.deployed]

    def _accounts(self, ids: Iterable[Id] | None) -> list[Account]:
        return [account for deployed in self._find(ids) for account in deployed.accounts]

    def _install_bypass(self) -> list[Account]:
        """Lay a path from an endpoint to a neighbour and back, if any neighbour forwards."""
        endpoints = set(self._endpoints)
        for host, neighbour in self.settings.substrate.graph.arc_between:
            if host in endpoints and neighbour in self.fabric.forwarders:
                path = (host, neighbour, host)
                flow = Flow(None, (path,), _BYPASS_PPS, SMALLEST_FRAME_BYTES)
                account = self.recorder.open_account(flow)
                account.tag = tag_bytes(self.controller.install(("bypass",), [path])[0])
                self.shapers.exempt(account.tag, path)
                self.shapers.apply()
                return [account]
        return []

    def _gather_reports(self) -> HostReport:
        total = self._hosts_report
        total.socket_drops += self.switches.take_drops()
        for report in self.servers.take_reports():
            total.add(report)
            for number, position, counters in report.counters:
                if number in self.recorder.started:
                    self.recorder.started[number].counters[position].add(counters)
        return total

    def _turn_page(self) -> None:
        self._gather_reports()
        self.recorder.turn_page()
        self._hosts_report = HostReport()
        self.controller.forget_failures()


def _longest_path(held: Slice) -> int:
    return max(map(len, held.placement.paths), default=0)
