"""The commands that the CLI adds to Mininet's. Each takes words as typed, and returns its text."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from slicebed.controller.rules import Rule
from slicebed.emulation.dilation import dilation_for_load
from slicebed.emulation.live.operations import LiveNetwork
from slicebed.emulation.live.services import close_service, open_service
from slicebed.emulation.measurement import Traffic, measure
from slicebed.emulation.outcomes import summarise_flows
from slicebed.emulation.summary import FlowSummary
from slicebed.model.calibration import Calibration
from slicebed.model.errors import InputError, SlicebedError, suggestion
from slicebed.model.ledger import Ledger
from slicebed.model.placement import Outcome, Path, Rejection, Slice
from slicebed.model.requests import ChainRequest, Request
from slicebed.model.workload import Workload

type Decide = Callable[[Request, Ledger], Outcome]
"""Places a request and, if it is accepted, books it in the ledger."""


@dataclass(frozen=True)
class Session:
    """What a CLI starts from. `decide` must be importable inside the testbed."""

    workload: Workload
    slices: Sequence[Slice]
    decide: Decide
    known: Calibration
    """The speeds of servers that the model takes."""
    dilation: float | None = None


class Desk:
    """An operator's view of a live network, on which all slices carry traffic until told not to."""

    def __init__(self, network: LiveNetwork, session: Session) -> None:
        self._network, self._testbed = network, network.testbed
        self._session, self._workload = session, session.workload
        self._ids = self._workload.substrate.ids
        self._requests: dict[str, Request] = {str(r.id): r for r in self._workload.requests}
        self._sending = True

    def open(self) -> str:
        """Install the session's slices and start their traffic."""
        self._testbed.recorder.keeping = False
        self._install(self._session.slices)
        return self.traffic("on")

    def slices(self) -> str:
        """List the running slices."""
        rows = [self._row(held) for held in list(self._network.bookings.slices.values())]
        header = ["id", "nodes", "links", "hosts", ""]
        if self._workload.kind == "chains":
            header = ["id", "type", "packets/s", "deadline", "address", "hosts (rates)", ""]
        return _columns([header, *rows]) if rows else "No slice is running."

    def rules(self, name: str) -> str:
        """Show the rules of a slice, hop by hop."""
        held, lines = self._running(name), []
        legs = zip(
            held.placement.paths, self._testbed.controller.rules(held.request.id), strict=True
        )
        for position, (path, rules) in enumerate(legs):
            tag = f", tag {rules[0].eth_dst}" if rules else ", within the server"
            lines.append(f"{_leg_title(held, position)}: {self._walk(path)}{tag}")
            lines += ("  " + line for line in _columns(list(map(self._hop, rules))).splitlines())
        return "\n".join(lines)

    def measure(self, name: str, seconds: float) -> str:
        """Measure one slice while the others pause."""
        held, testbed = self._running(name), self._testbed
        traffic = Traffic(seconds, dilation=self._session.dilation)
        testbed.discard()
        testbed.recorder.keeping = True
        try:
            recording = measure(testbed, traffic, [held.request.id]).recording
        finally:
            testbed.recorder.keeping = False
            self._resume()
        flows = summarise_flows(recording, self._workload.substrate, self._session.known)
        head = f"request {name}, {seconds:g} s at dilation {recording.dilation:g}"
        return "\n".join([head, *(_figures(held, flow) for flow in flows)])

    def add(self, name: str) -> str:
        """Place and install a request of the workload, or a new one of a type that it has."""
        request, bookings = self._request(name), self._network.bookings
        with self._network.lock:
            outcome = self._session.decide(request, bookings.ledger)
            if isinstance(outcome, Rejection):
                return f"request {request.id} rejected: {outcome.reason}"
            bookings.ledger.release(request.id)
            self._install([Slice(request, outcome)])
        self._requests.setdefault(str(request.id), request)
        if self._sending:
            self._testbed.start([request.id])
        return f"request {request.id} added on {' '.join(str(self._ids[h]) for h in outcome.hosts)}"

    def remove(self, name: str) -> str:
        """Remove a slice, once its last packets have arrived."""
        key = self._running(name).request.id
        close_service(self._testbed, key)
        self._network.leave([key])
        self._network.wait()
        return f"request {key} removed"

    def traffic(self, state: str) -> str:
        """Turn the probe traffic of all slices "on" or "off"."""
        if state not in ("on", "off"):
            raise InputError("usage: traffic on|off")
        self._sending = state == "on"
        self._resume()
        return f"Probe traffic is {state}, at dilation {self._testbed.dilation:g}."

    def switch_links(self, links: Sequence[int], up: bool) -> None:
        """Switch links, and wait until their slices have been dealt with."""
        self._network.links.switch(links, up)
        self._network.links.wait_noticed(links, up)
        self._network.wait_repaired()

    def _resume(self) -> None:
        needed = dilation_for_load(self._testbed.slices.values(), self._testbed.settings)
        self._testbed.dilation = (self._session.dilation or needed) if self._sending else 1.0
        if self._sending:
            self._testbed.start()

    def _install(self, slices: Sequence[Slice]) -> None:
        for key in self._network.arrive(slices):
            if self._workload.kind == "chains":
                open_service(self._testbed, key)

    def _running(self, name: str) -> Slice:
        running = {str(key): held for key, held in list(self._network.bookings.slices.items())}
        if name not in running:
            raise InputError(f"no request {name!r} is running.{suggestion(name, running)}")
        return running[name]

    def _request(self, name: str) -> Request:
        """Return the request with this id or type, as one that arrives now and stays."""
        last = max(each.arrival for each in self._workload.requests)
        now: dict[str, object] = {"arrival": last, "lifetime": None}
        if self._workload.kind == "networks":
            now["resizes"] = ()
        if request := self._requests.get(name):
            if request.id in self._network.bookings.slices:
                raise SlicebedError(f"request {name} is running already")
            return request.replace(**now)
        chains = (
            each for each in reversed(self._workload.requests) if isinstance(each, ChainRequest)
        )
        types = {each.type: each for each in chains if each.type}
        if name not in types:
            hint = suggestion(name, [*types, *self._requests])
            raise InputError(f"the workload has no request or type {name!r}.{hint}")
        free = (n for n in itertools.count(len(self._requests)) if str(n) not in self._requests)
        return types[name].replace(id=next(free), **now)

    def _row(self, held: Slice) -> list[str]:
        request, placement = held.request, held.placement
        hosts = [str(self._ids[host]) for host in placement.hosts]
        state = "" if self._network.bookings.failed_link(held) is None else "lost"
        if not isinstance(request, ChainRequest):
            sizes = map(str, (request.id, len(request.nodes), len(request.links)))
            return [*sizes, " ".join(hosts), state]
        return [
            str(request.id),
            request.type,
            f"{request.rate:g}",
            _ms(request.deadline),
            str(self._testbed.controller.service_address(request.id)),
            " ".join(map("{} ({})".format, hosts, placement.rates, strict=True)),
            state,
        ]

    def _walk(self, path: Path) -> str:
        return " > ".join(str(self._ids[node]) for node in path)

    def _hop(self, rule: Rule) -> list[str]:
        match = f"in_port={rule.in_port}" + (rule.service_ip and f",nw_dst={rule.service_ip}")
        rewrite = rule.service_ip and f"as from {rule.service_ip} to {rule.host_ip}"
        switch = self._testbed.fabric.switch_with(rule.dpid)
        return [switch.name, match, f"output:{rule.out_port}", rewrite]


def _leg_title(held: Slice, position: int) -> str:
    request = held.request
    if isinstance(request, ChainRequest):
        return "to " + [*(vnf.name for vnf in request.vnfs), "the gateway"][position]
    return f"link {request.links[position].u}-{request.links[position].v}"


def _figures(held: Slice, flow: FlowSummary) -> str:
    parts = [f"{flow.sent:,} sent", f"{flow.delivered:,} delivered", f"{flow.lost:,} lost"]
    if flow.filtered:
        parts.append(f"{flow.filtered:,} dropped by a function")
    if flow.measured_mean is not None and flow.measured_p99 is not None:
        parts += f"mean {_ms(flow.measured_mean)}", f"99th percentile {_ms(flow.measured_p99)}"
    if flow.chain and flow.chain.estimated is not None:
        chain = flow.chain
        delays = {
            "model": chain.model,
            "estimated": flow.chain.estimated,
            "deadline": chain.deadline,
        }
        parts += (f"{name} {_ms(delay)}" for name, delay in delays.items())
    link = "" if flow.link is None else f"{_leg_title(held, flow.link)}: "
    return f"  {link}{', '.join(parts)}: {flow.verdict}"


def _ms(seconds: float) -> str:
    return f"{seconds * 1e3:.4g} ms"


def _columns(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows)
