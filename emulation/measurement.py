"""Running the installed slices' traffic at a dilation that the machine can sustain."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import TYPE_CHECKING

from slicebed.emulation.dilation import COMFORTABLE, dilation_for_load, higher_dilation, rounded_up
from slicebed.emulation.fidelity import Strain, strain_of
from slicebed.emulation.plan import flows_of
from slicebed.emulation.recording import Recording
from slicebed.emulation.settings import Settings
from slicebed.model.errors import InputError, Overloaded, suggestion
from slicebed.model.placement import Slice
from slicebed.model.schema import Id
from slicebed.model.workload import Workload

if TYPE_CHECKING:  # That module needs Mininet.
    from slicebed.emulation.testbed import Testbed

#: More packets than this in one run are refused: each takes about 200 bytes until it is written.
MOST_PACKETS = 20_000_000
MOST_ATTEMPTS = 8

_CALIBRATION_SECONDS = 0.6  # Of wall time. The start of each attempt shows whether it will do.
_PROGRESS_SECONDS = 0.2


@dataclass(frozen=True)
class Traffic:
    """What to send: `seconds` of model time, at `dilation` or else at one chosen on the spot."""

    seconds: float = 3.0
    seed: int = 0
    dilation: float | None = None
    overdrive: Mapping[Id, float] = field(default_factory=dict)
    """Slices that send this many times what they booked."""

    def __post_init__(self) -> None:
        if not 0 < self.seconds < math.inf:
            raise InputError(f"--seconds takes a time above 0, not {self.seconds:g}")
        if self.dilation is not None and not 0.01 <= self.dilation <= 10_000:
            raise InputError(f"--dilation takes a number from 0.01 to 10000, not {self.dilation:g}")


@dataclass(frozen=True)
class Measurement:
    """A faithful recording, and each dilation that was given up before it, with the cause."""

    recording: Recording
    given_up: tuple[tuple[float, str], ...] = ()


def overdriven(workload: Workload, factors: Mapping[str, float]) -> dict[Id, float]:
    """Return `Traffic.overdrive` for requests whose ids are given as typed."""
    ids = {str(request.id): request.id for request in workload.requests}
    for name, factor in factors.items():
        if str(name) not in ids:
            raise InputError(f"--overdrive: there is no request {name!r}.{suggestion(name, ids)}")
        if not 0.001 <= factor <= 1000:
            raise InputError(f"--overdrive takes a factor from 0.001 to 1000, not {factor:g}")
    return {ids[str(name)]: factor for name, factor in factors.items()}


def check_size(slices: Iterable[Slice], settings: Settings, traffic: Traffic) -> None:
    """Refuse a run that would not fit in memory."""
    rate = sum(
        flow.rate * traffic.overdrive.get(held.request.id, 1.0)
        for held in slices
        for flow in flows_of(held, settings)
    )
    longest = float(f"{0.95 * MOST_PACKETS / (rate or 1):.2g}")
    check_packets(rate * traffic.seconds, f"use --seconds {longest:g}")


def check_packets(count: float, advice: str) -> None:
    """Refuse a run of `count` packets if it would not fit in memory."""
    if count > MOST_PACKETS:
        raise InputError(
            f"this run would send {count:,.0f} packets, and the limit is {MOST_PACKETS:,}; {advice}"
        )


def overloaded(dilation: float, strain: Strain, guess: float) -> Overloaded:
    """Return the error for a run that was not faithful. Its advice errs on the slow side."""
    better = rounded_up(max(2 * guess, dilation * min(4.0, strain.severity / COMFORTABLE)))
    return Overloaded(
        f"the testbed was overloaded at dilation {dilation:g}: {strain.cause}. "
        f"Try --dilation {better:g}."
    )


class Lookout:
    """Watches one attempt. It looks at the evidence at doubling intervals, to give up early."""

    def __init__(self, testbed: Testbed, seconds: float, last_chance: bool) -> None:
        self._testbed, self._seconds, self._last_chance = testbed, seconds, last_chance
        self._next_look = self._first_look = _CALIBRATION_SECONDS / testbed.dilation

    def look(self) -> Strain | None:
        """Report progress, and return the reason to give up if there is one. Call it often."""
        testbed, now = self._testbed, self._testbed.now()
        done = min(1.0, now / self._seconds)
        wall = timedelta(seconds=math.ceil(self._seconds * testbed.dilation))
        testbed.progress(done, f"Sending packets at dilation {testbed.dilation:g}, for {wall}")
        if now < self._next_look:
            return None
        if self._last_chance:  # Give up only if the rest of the run cannot make up for it.
            limit = min(10.0, 1.5 / done)
        elif self._next_look == self._first_look:
            limit = COMFORTABLE
        else:
            limit = min(1.5, 1 / done)
        self._next_look = 2 * now
        strain = strain_of(testbed.peek(), finished=False)
        return strain if strain.lasting or strain.severity > limit else None

    def finish(self) -> Recording | Strain:
        """Wait for the last packets, and return the recording or why it is not faithful."""
        self._testbed.progress(1.0, "Waiting for the last packets")
        recording = self._testbed.collect()
        strain = strain_of(recording)
        return strain if strain.severity > 1 else recording


def until_faithful(
    testbed: Testbed,
    traffic: Traffic,
    guess: float,
    attempt: Callable[[Lookout], Recording | Strain],
    caution: float = 1.0,
) -> Measurement:
    """Repeat `attempt` until it is faithful, or raise `Overloaded`.

    Without a dilation in `traffic`, start from `caution` times the `guess`, and raise it each time.
    """
    dilation = traffic.dilation or rounded_up(guess * caution)
    given_up: list[tuple[float, str]] = []
    while True:
        last_chance = traffic.dilation is not None or len(given_up) + 1 == MOST_ATTEMPTS
        testbed.dilation = dilation
        outcome = attempt(Lookout(testbed, traffic.seconds, last_chance))
        if isinstance(outcome, Recording):
            return Measurement(outcome, tuple(given_up))
        if last_chance:
            testbed.discard()
            raise overloaded(dilation, outcome, guess)
        given_up.append((dilation, outcome.cause))
        dilation = higher_dilation(dilation, outcome)


def measure(
    testbed: Testbed, traffic: Traffic, ids: Sequence[Id] | None = None, caution: float = 1.0
) -> Measurement:
    """Run the traffic of installed slices, or raise `Overloaded`."""
    installed = testbed.slices
    slices = [installed[key] for key in (installed if ids is None else ids)]
    check_size(slices, testbed.settings, traffic)

    def attempt(lookout: Lookout) -> Recording | Strain:
        testbed.start(ids, traffic.seconds, traffic.seed, traffic.overdrive)
        while (left := traffic.seconds - testbed.now()) > 0 or testbed.is_sending(ids):
            if strain := lookout.look():
                return strain
            testbed.watchdog.sleep(min(_PROGRESS_SECONDS, max(left * testbed.dilation, 0.01)))
        return lookout.finish()

    guess = dilation_for_load(slices, testbed.settings)
    return until_faithful(testbed, traffic, guess, attempt, caution)
