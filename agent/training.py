"""What every trainer is handed: the job, with its clock, learning curve and checkpoint.

A trainer is a function `train(job) -> Weights`. It starts from `job.resume()`, else from
`job.start`, else from nothing, and loops until `job.done(step, steps)` reaches 1.
"""

import hashlib
import logging
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

from numpy.typing import NDArray

from slicebed.agent.weights import Weights, load_weights
from slicebed.model.calibration import Calibration
from slicebed.model.placement import Slice
from slicebed.model.workload import Workload

Source = Literal["analytic", "measured"]

START_KEPT = "On fresh requests the new policy did no better, so the earlier one is kept."


class CurvePoint(NamedTuple):
    """The reward earned from one source, `seconds` into training."""

    seconds: float
    step: int
    source: Source
    reward: float


class ErrorPoint(NamedTuple):
    """How far off the calibrated model was on a measurement that it had not yet seen.

    For chains `error` is the mean error in delay, as a share of the deadline. For virtual
    networks it is the mean error in the share of packets delivered.
    """

    seconds: float
    packets: int
    error: float


class Verdict(NamedTuple):
    """What packets showed of one slice."""

    met: bool
    """A chain met its deadline; no link of a virtual network lost packets."""
    delay: float
    """In seconds: what a chain's deadline bounds, or the mean of a network's slowest link."""
    loss: float
    """The share of packets lost."""


class Feedback(Protocol):
    """A trainer's way to the testbed.

    Whenever `due()`, the trainer plays an episode on the job's substrate with `calibration`, has
    the slices judged, and learns from it with those verdicts in place of the model's. It must
    leave the processor alone during `judge`, and plays analytic episodes only when none is due.
    """

    @property
    def calibration(self) -> Calibration:
        """What is known so far. It changes with each `judge`."""
        ...

    def due(self) -> bool:
        """Whether it is the testbed's turn."""
        ...

    def judge(self, slices: Sequence[Slice]) -> list[Verdict | None]:
        """Measure slices that hold their resources together.

        The verdict is None for one that was not chosen, or not measured faithfully: its analytic
        reward stands.
        """
        ...


@dataclass
class TrainJob:
    """One run of `slicebed train`."""

    agent: str
    out: Path
    workload: Workload | None = None
    """Train on requests drawn like these; without one, across randomly drawn scenarios."""
    start: Weights | None = None
    minutes: float | None = None
    seed: int = 0
    options: Mapping[str, str] = field(default_factory=dict)
    feedback: Feedback | None = None
    on_progress: Callable[[float, Sequence[CurvePoint]], None] = lambda done, curve: None
    curve: list[CurvePoint] = field(default_factory=list, init=False)
    _began: float = field(default_factory=time.monotonic, init=False)

    @property
    def seconds(self) -> float:
        """Wall time spent so far, interrupted runs included."""
        return time.monotonic() - self._began

    @property
    def calibration(self) -> Calibration:
        """What the analytic steps should assume of the workload's substrate."""
        known = self.feedback or self.start
        return known.calibration if known else Calibration()

    def done(self, step: int, steps: int) -> float:
        """Report and return the share done: of `minutes` if given, else of the trainer's steps."""
        share = min(1.0, self.seconds / (60 * self.minutes) if self.minutes else step / steps)
        self.on_progress(share, self.curve)
        return share

    def record(self, step: int, reward: float, source: Source = "analytic") -> None:
        """Add a point to the learning curve. Both sources should use one scale."""
        self.curve.append(CurvePoint(self.seconds, step, source, float(reward)))

    @property
    def checkpoint_path(self) -> Path:
        return self.out.with_name(f"{self.out.name}.checkpoint")

    def checkpoint(self, arrays: Mapping[str, NDArray[Any]], state: Mapping[str, Any]) -> None:
        """Save what `resume` gives back after an interruption. `state` holds JSON values."""
        details = {
            "job": self._identity,
            "seconds": self.seconds,
            "curve": self.curve,
            "state": dict(state),
        }
        Weights(self.agent, arrays, details, self.calibration).save(self.checkpoint_path)

    def resume(self) -> Weights | None:
        """Return the `arrays` and, as `details`, the state that this same job last saved."""
        if not self.checkpoint_path.exists():
            return None
        saved, log = load_weights(self.checkpoint_path), logging.getLogger("slicebed")
        if saved.details.get("job") != self._identity:
            log.warning("%s has other settings; starting afresh.", self.checkpoint_path)
            return None
        self._began -= saved.details["seconds"]
        self.curve[:] = [CurvePoint(*point) for point in saved.details["curve"]]
        log.info("Resuming after %.0f s of training.", saved.details["seconds"])
        return Weights(self.agent, saved.arrays, saved.details["state"], saved.calibration)

    @cached_property
    def _identity(self) -> str:
        settings = self.agent, self.seed, sorted(self.options.items()), self.feedback is not None
        digest = hashlib.sha256(repr(settings).encode())
        if self.workload:
            digest.update(self.workload.model_dump_json().encode())
        for _, array in sorted(self.start.arrays.items()) if self.start else ():
            digest.update(array.tobytes())
        return digest.hexdigest()
