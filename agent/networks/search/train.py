"""Training `inds-beam` by evolution strategies, which need no gradient through the search.

Each step plays one workload twice, with the weights nudged one way and the opposite way, and moves
them towards the nudge that earned more. Both runs see the same requests, so luck mostly cancels.
"""

import math
from collections.abc import Mapping
from statistics import fmean

import numpy as np
from pydantic import Field

from slicebed.agent.networks.search.embedder import Effort
from slicebed.agent.networks.search.inds_beam import AGENT, layers_of
from slicebed.agent.networks.search.network import SHAPES, initial_weights
from slicebed.agent.networks.search.scenarios import draw_scenario
from slicebed.agent.networks.search.trial import Trial
from slicebed.agent.placer import read_options
from slicebed.agent.training import Feedback, TrainJob
from slicebed.agent.weights import Weights
from slicebed.model.generate import draw_like
from slicebed.model.schema import Count, Floats, Positive, Record
from slicebed.model.workload import NetworkWorkload

Layers = Mapping[str, Floats]

POOL = 250  # Scenarios are drawn once and replayed, since drawing one costs as much as a step.
REPLAYS = 4  # Steps on each draw of a user's workload.
LONGEST_DRAW = 2000  # Requests in one of those draws.
REPORT_EVERY = 25  # Steps between checkpoints, and between points of the analytic curve.
CHECKS = 6  # Fresh workloads on which fine-tuned weights must match those they came from.


class Settings(Record):
    """The options of `slicebed train inds-beam@KEY=VALUE`."""

    steps: Count = 6000
    """Pairs of runs, unless the job has a time limit."""
    width: int = Field(default=10, ge=1, le=4096)
    """Of the search in training. Prices learned with a narrow beam carry over to a wide one."""
    rate: Positive | None = None
    """The first step's length, in nudges; it falls to a tenth. 0.025, or 0.006 when fine-tuning."""


def nudge_sizes() -> dict[str, Floats]:
    """Return each weight's standard deviation in a nudge: most for those that act everywhere."""
    sizes = {name: np.full(shape, 0.08) for name, shape in SHAPES.items()}
    for head in ("node", "ends", "link"):
        sizes[head][:, 0] = 0.16
    sizes["levels"][:] = 0.12
    sizes["levels"][-1] = 0.04  # The power of the time held is the touchiest.
    return sizes


def train(job: TrainJob) -> Weights:
    """Train from nothing or from `job.start`; with `job.feedback`, on measured rewards as well."""
    settings = read_options(Settings, job.options, AGENT)
    start = layers_of(job.start, "--weights") if job.start else initial_weights(job.seed)
    rate = settings.rate or (0.006 if job.start else 0.025)
    layers, step, spread = start, 0, 0.03
    if resumed := job.resume():
        layers, step, spread = resumed.arrays, resumed.details["step"], resumed.details["spread"]
    trials, sizes = _Trials(job, Effort.quick(settings.width)), nudge_sizes()

    recent: list[float] = []
    while (done := job.done(step, settings.steps)) < 1:
        rng = np.random.default_rng([job.seed, step])
        nudge = {name: size * rng.standard_normal(size.shape) for name, size in sizes.items()}
        feedback = job.feedback if job.feedback and job.feedback.due() else None
        trial = trials.at(step)
        up, down = (_reward(trial, _moved(layers, nudge, way), feedback) for way in (1, -1))

        # Differences count against their running size, and an outlier no more than three times it.
        spread = math.sqrt(0.99 * spread**2 + 0.01 * min((up - down) ** 2, 25 * spread**2) + 1e-8)
        lead = min(max((up - down) / spread, -3.0), 3.0)
        layers = _moved(layers, nudge, lead * rate * (1 - 0.9 * done))
        step += 1

        if feedback:
            job.record(step, (up + down) / 2, "measured")
        else:
            recent.append((up + down) / 2)
        if recent and (step % REPORT_EVERY == 0 or job.workload):
            job.record(step, fmean(recent))
            recent.clear()
        if step % REPORT_EVERY == 0:
            job.checkpoint(layers, {"step": step, "spread": spread})

    # The checks are analytic, so they have no say in what was learned from packets alone.
    checks = min(CHECKS, sum(point.source == "analytic" for point in job.curve) // 4)
    if job.start and trials.gain(layers, start, checks) < 0:
        layers = start
    return Weights(AGENT, layers, {"steps": step, "seed": job.seed, "kept_start": layers is start})


def _moved(layers: Layers, nudge: Layers, length: float) -> Layers:
    return {name: layers[name] + length * nudge[name] for name in SHAPES}


def _reward(trial: Trial, layers: Layers, feedback: Feedback | None = None) -> float:
    """Play one run. With `feedback`, the slices running at its end must prove themselves."""
    played = trial.play(layers)
    verdicts = zip(played.running, feedback.judge(played.running), strict=True) if feedback else ()
    failed = {held.request.id for held, verdict in verdicts if verdict and not verdict.met}
    return trial.reward(played.tally(failed))


class _Trials:
    """The job's workloads: like the user's if there is one, and else random scenarios."""

    def __init__(self, job: TrainJob, effort: Effort) -> None:
        self._job, self._effort = job, effort
        self._kept: dict[object, Trial] = {}

    def at(self, step: int) -> Trial:
        """Return the trial of `step`, on the substrate as it is now believed to be."""
        job = self._job
        number = step // REPLAYS if job.workload else step % POOL
        key = number, job.calibration.model_dump_json()
        if key not in self._kept:
            if job.workload:
                self._kept.clear()
            self._kept[key] = self._trial(self._draw(0, number), self._effort)
        return self._kept[key]

    def gain(self, layers: Layers, other: Layers, count: int) -> float:
        """Return how much more `layers` earn than `other`, on fresh workloads at full width."""
        fresh = (self._trial(self._draw(1, number), Effort.full(64)) for number in range(count))
        return sum(_reward(trial, layers) - _reward(trial, other) for trial in fresh)

    def _trial(self, workload: NetworkWorkload, effort: Effort) -> Trial:
        return Trial(workload, effort, self._job.calibration if self._job.workload else None)

    def _draw(self, series: int, number: int) -> NetworkWorkload:
        rng, like = np.random.default_rng([self._job.seed, number, series + 1]), self._job.workload
        if isinstance(like, NetworkWorkload):
            return draw_like(like, int(rng.integers(2**31)), min(len(like.requests), LONGEST_DRAW))
        return draw_scenario(rng)
