"""Running the installed slices' traffic at a dilation that the machine can sustain."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from slicebed.emulation.fidelity import Strain, strain_of
from slicebed.emulation.plan import flows_of
from slicebed.emulation.recording import Recording
from slicebed.emulation.settings import Settings
from slicebed.model.errors import InputError, Overloaded
from slicebed.model.placement import Slice
from slicebed.model.schema import Id

if TYPE_CHECKING:  # That module needs Mininet.
    from slicebed.emulation.testbed import Testbed

#: A first guess at how many times a second the switches can take a frame from a veth pair.
CROSSINGS_PER_SECOND = 16_000
#: More packets than this in one run are refused: each takes about 200 bytes until it is written.
MOST_PACKETS = 20_000_000
MOST_ATTEMPTS = 8

_CALIBRATION_SECONDS = 0.6  # Of wall time. The start of each attempt shows whether it will do.
_COMFORTABLE = 0.7  # The severity up to which an attempt goes on after its calibration.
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


def check_size(slices: Iterable[Slice], settings: Settings, traffic: Traffic) -> None:
    """Refuse a run that would not fit in memory."""
    rate = sum(
        flow.rate * traffic.overdrive.get(held.request.id, 1.0)
        for held in slices
        for flow in flows_of(held, settings)
    )
    if rate * traffic.seconds > MOST_PACKETS:
        raise InputError(
            f"{traffic.seconds:g} s of this traffic are {rate * traffic.seconds:,.0f} packets, "
            f"and a run takes up to {MOST_PACKETS:,}; use --seconds {MOST_PACKETS / rate * 0.95:.2g}"
        )


def dilation_for_load(slices: Iterable[Slice], settings: Settings) -> float:
    """Return the dilation that the offered load asks for, before anything is measured."""
    every_link = settings.veth or settings.kind == "networks"
    crossings = sum(
        flow.rate * (len(path) if every_link else 1)
        for held in slices
        for flow in flows_of(held, settings)
        for path in flow.paths
        if len(path) > 1
    )
    return rounded_up(crossings / CROSSINGS_PER_SECOND)


def rounded_up(dilation: float) -> float:
    """Return a round figure of at least 1 and at least `dilation`."""
    step = 0.5 if dilation < 6 else 1.0
    return max(1.0, math.ceil(dilation / step) * step)


def higher_dilation(dilation: float, strain: Strain) -> float:
    """Return the dilation to try after one that gave `strain`."""
    return rounded_up(dilation * min(2.0, max(1.25, 1.2 * strain.severity / _COMFORTABLE)))


def overloaded(dilation: float, strain: Strain, at_least: float = 1.0) -> Overloaded:
    """Return the error for a run that was not faithful."""
    better = max(higher_dilation(dilation, strain), rounded_up(at_least))
    return Overloaded(
        f"the testbed was overloaded at dilation {dilation:g}: {strain.cause}. "
        f"Try --dilation {better:g}."
    )


def measure(
    testbed: "Testbed", traffic: Traffic, ids: Sequence[Id] | None = None, caution: float = 1.0
) -> Measurement:
    """Run the traffic of installed slices, or raise `Overloaded`.

    Without a dilation in `traffic`, start from `caution` times what the load asks for, and raise
    it until a run is faithful.
    """
    installed = testbed.slices
    slices = [installed[key] for key in (installed if ids is None else ids)]
    check_size(slices, testbed.settings, traffic)
    guess = dilation_for_load(slices, testbed.settings)
    dilation = traffic.dilation or rounded_up(guess * caution)
    given_up: list[tuple[float, str]] = []
    while True:
        last_chance = traffic.dilation is not None or len(given_up) + 1 == MOST_ATTEMPTS
        testbed.dilation = dilation
        outcome = _attempt(testbed, traffic, ids, last_chance)
        if isinstance(outcome, Recording):
            return Measurement(outcome, tuple(given_up))
        if last_chance:
            testbed.discard()
            raise overloaded(dilation, outcome, at_least=2 * guess)
        given_up.append((dilation, outcome.cause))
        dilation = higher_dilation(dilation, outcome)


def _attempt(
    testbed: "Testbed", traffic: Traffic, ids: Sequence[Id] | None, last_chance: bool
) -> Recording | Strain:
    """Run once, looking at the evidence at doubling intervals so as to give up early."""
    activity = f"Sending packets at dilation {testbed.dilation:g}"
    testbed.start(ids, traffic.seconds, traffic.seed, traffic.overdrive)
    next_look = calibrated_at = _CALIBRATION_SECONDS / testbed.dilation
    while (now := testbed.now()) < traffic.seconds or testbed.is_sending(ids):
        done = min(1.0, now / traffic.seconds)
        testbed.progress(activity, done)
        if now >= next_look:
            strain = strain_of(testbed.peek(), finished=False)
            if last_chance:  # Give up only if the rest of the run is unlikely to make up for it.
                limit = min(10.0, 1.5 / done)
            else:
                limit = _COMFORTABLE if next_look == calibrated_at else min(1.5, 1 / done)
            if strain.lasting or strain.severity > limit:
                return strain
            next_look *= 2
        pause = min(_PROGRESS_SECONDS / testbed.dilation, traffic.seconds - now)
        testbed.sleep(max(pause, 0.01 / testbed.dilation))
    testbed.progress("Waiting for the last packets", 1.0)
    recording = testbed.collect()
    strain = strain_of(recording)
    return strain if strain.severity > 1 else recording
