"""The bridge between a trainer and a network that carries packets."""

import logging
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from statistics import fmean, median

import numpy as np

from slicebed.agent.measured.links import LinkCapacities
from slicebed.agent.measured.pilots import LinkPilots, ServerPilots
from slicebed.agent.measured.servers import ServerSpeeds
from slicebed.agent.measured.verdicts import chain_verdict, delay_error, network_verdict
from slicebed.agent.training import ErrorPoint, Verdict
from slicebed.model.calibration import Calibration
from slicebed.model.errors import Overloaded
from slicebed.model.placement import Slice
from slicebed.model.probe import Probe, Trace
from slicebed.model.requests import ChainRequest
from slicebed.model.schema import Id
from slicebed.model.simulation import delivered_shares, flows
from slicebed.model.workload import ChainWorkload, Workload

CHAINS_AT_ONCE = 48
CHAIN_PACKETS = 150
"""The packets that the median chain sends in one measurement."""
NETWORK_PACKETS = 40_000
"""The packets that all virtual links together send in one measurement."""
RETRIES = 2
GIVE_UP = 8
"""After this many overloaded measurements in a row, training stops."""


class MeasuredFeedback:
    """Judges a trainer's slices by their packets, and calibrates the analytic model from them.

    The probe gets half of the wall time. If it is to teach `alone`, it gets all, and the trainer
    is told the verdicts and nothing else.
    """

    def __init__(
        self,
        probe: Probe,
        workload: Workload,
        start: Calibration,
        *,
        seed: int = 0,
        alone: bool = False,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._probe, self._substrate = probe, workload.substrate
        self._alone, self._clock = alone, clock
        self._random = np.random.default_rng(seed)
        self._links = LinkCapacities(workload, start)
        self._pilots: list[ServerPilots | LinkPilots] = [
            LinkPilots(workload, self._links, probe.packets_per_unit)
        ]
        self._servers = None
        if isinstance(workload, ChainWorkload):
            deadline = median(request.deadline for request in workload.requests)
            self._servers = ServerSpeeds(workload.substrate, start, deadline)
            self._pilots.insert(0, ServerPilots(workload, self._servers))
        self._began, self._busy, self._overloads_in_a_row = clock(), 0.0, 0
        self.calibration = start
        self.errors: list[ErrorPoint] = []
        self.packets = 0
        self.dropped = 0
        """How many measurements were thrown away because the testbed was overloaded."""

    def due(self) -> bool:
        return self._alone or self._busy <= (self._clock() - self._began) / 2

    def judge(self, slices: Sequence[Slice]) -> list[Verdict | None]:
        began = self._clock()
        verdicts: dict[Id, Verdict] = {}
        if slices and self._servers:
            verdicts = self._judge_chains(slices, self._servers)
        elif slices:
            verdicts = self._judge_networks(slices)
        self._survey()
        self._busy += self._clock() - began
        return [verdicts.get(each.request.id) for each in slices]

    def _judge_chains(self, slices: Sequence[Slice], servers: ServerSpeeds) -> dict[Id, Verdict]:
        chosen = {
            slices[i].request.id: slices[i] for i in servers.most_telling(slices, CHAINS_AT_ONCE)
        }
        rates = [c.request.rate for c in chosen.values() if isinstance(c.request, ChainRequest)]
        # A few very fast chains must not make the measurement long.
        seconds = CHAIN_PACKETS / max(median(rates), fmean(rates) / 4)
        traces = self._measure(list(chosen.values()), seconds)
        pairs = [(chosen[trace.request], trace) for trace in traces if len(trace.sent)]
        errors = [delay_error(*pair, self._substrate, self.calibration) for pair in pairs]
        self._note_error([error for error in errors if error is not None])
        for pair in pairs:
            servers.learn(*pair)
        self._survey()  # Verdicts rest on the calibrated twin, so doubts are settled first.
        return {
            chain.request.id: chain_verdict(chain, trace, self._substrate, self.calibration)
            for chain, trace in pairs
        }

    def _judge_networks(self, slices: Sequence[Slice]) -> dict[Id, Verdict]:
        """All slices run together, since it is their sum that overfills a link."""
        running = list(flows(slices))
        offered = sum(flow.bw for flow in running) * self._probe.packets_per_unit
        if not offered:
            return {}
        shares = delivered_shares(running, self._substrate, self.calibration)
        expected = dict(zip((flow.key for flow in running), shares, strict=True))
        by_request, errors = defaultdict(list), []
        for trace in self._measure(slices, NETWORK_PACKETS / offered):
            by_request[trace.request].append(trace)
            if sent := len(trace.sent):
                errors.append(abs(1 - trace.lost / sent - expected[trace.request, trace.link]))
        self._note_error(errors)
        return {request: network_verdict(traces) for request, traces in by_request.items()}

    def _survey(self) -> None:
        """Send pilots to whatever is still in doubt, and bring the calibration up to date."""
        if self._alone:
            return
        for pilots in self._pilots:
            while (planned := pilots.plan())[0]:
                by_id = {pilot.request.id: pilot for pilot in planned[0]}
                for trace in self._measure(*planned):
                    pilots.learn(by_id[trace.request], trace)
        self.calibration = Calibration(
            server_speed=self._servers.speeds() if self._servers else {},
            link_capacity=self._links.shares(),
            hop_overhead=self._servers.hop_overhead if self._servers else 0.0,
        )

    def _measure(self, slices: Sequence[Slice], seconds: float) -> list[Trace]:
        """Return the traces of a faithful measurement, or none if there was none to be had."""
        for _ in range(1 + RETRIES):
            try:
                traces = self._probe.measure(slices, seconds, int(self._random.integers(2**31)))
            except Overloaded as overload:
                self.dropped += 1
                self._overloads_in_a_row += 1
                if self._overloads_in_a_row >= GIVE_UP:
                    raise Overloaded(
                        f"{GIVE_UP} measurements in a row failed: {overload}"
                    ) from None
                logging.getLogger("slicebed").debug("Dropped a measurement: %s", overload)
            else:
                self._overloads_in_a_row = 0
                self.packets += sum(len(trace.sent) for trace in traces)
                return traces
        return []

    def _note_error(self, errors: Sequence[float]) -> None:
        if errors:
            self.errors.append(ErrorPoint(self._clock() - self._began, self.packets, fmean(errors)))
