"""Training `inds-beam` by evolution strategies, which need no gradient through the search.

Each step plays one workload twice, with the weights nudged one way and the opposite way, and moves
them towards the nudge that earned more. Both runs see the same requests, so luck mostly cancels.
"""

import logging
import math
from collections.abc import Sequence
from statistics import fmean

import numpy as np
from pydantic import Field

from slicebed.agent.networks.search.embedder import Effort
from slicebed.agent.networks.search.inds_beam import AGENT, layers_of
from slicebed.agent.networks.search.network import (
    CONVOLUTIONS,
    HEADS,
    LEVELS,
    Layers,
    initial_weights,
)
from slicebed.agent.networks.search.scenarios import draw_scenario
from slicebed.agent.networks.search.trial import Trial
from slicebed.agent.placer import read_options
from slicebed.agent.training import START_KEPT, Feedback, TrainJob
from slicebed.agent.weights import Weights
from slicebed.model.generate import draw_like
from slicebed.model.placement import Slice
from slicebed.model.schema import Count, Floats, Positive, Record
from slicebed.model.workload import NetworkWorkload

POOL = 200  # Scenarios are drawn once and replayed, since drawing one costs as much as a step.
REPLAYS = 4  # Steps on each draw of a user's workload.
LONGEST_DRAW = 2000  # Requests in one of those draws.
REPORT_EVERY = 25  # Steps between checkpoints, and between points of the analytic curve.
CHECKS = 6  # Fresh workloads on which fine-tuned weights must match those they came from.
FIRST_SPREAD = 0.12  # The difference between a step's two rewards that is expected at first.
# Nudges blur the limit on the bill, and a blurred limit is safest when it is lenient. So training
# from nothing ends by raising the log price of detours for requests that come and go.
DETOUR_MARKUP = 0.9


class Settings(Record):
    """The options of `slicebed train inds-beam@KEY=VALUE`."""

    steps: Count = 3300
    """Pairs of runs, unless the job has a time limit."""
    width: int = Field(default=5, ge=1, le=4096)
    """Of the search in training. Prices learned with a narrow beam carry over to a wide one."""
    rate: Positive | None = None
    """The first step's length, in nudges; it falls to nothing. 0.05, or 0.005 when fine-tuning."""


def nudge_sizes() -> dict[str, Floats]:
    """Return each weight's standard deviation in a nudge: most for those that act everywhere."""
    sizes = {name: np.full(shape, 0.04) for name, shape in CONVOLUTIONS.items()}
    sizes |= {name: np.full(shape, 0.1) for name, shape in HEADS.items()}
    sizes["node"][:, :, 0] = sizes["ends"][:, :, 0] = 0.22
    sizes["link"][:, :, 0] = 0.25
    sizes["levels"][:, :, 0] = 0.16
    sizes["levels"][:, -1] = 0.04  # The power of the time held is the touchiest.
    return sizes


def train(job: TrainJob) -> Weights:
    """Train from nothing or from `job.start`; with `job.feedback`, on measured rewards as well."""
    settings = read_options(Settings, job.options, AGENT)
    start = layers_of(job.start, "--weights") if job.start else initial_weights(job.seed)
    rate = settings.rate or (0.005 if job.start else 0.05)
    layers, step = start, 0
    spreads: dict[str, float] = {}
    if resumed := job.resume():
        layers, step, spreads = resumed.arrays, resumed.details["step"], resumed.details["spreads"]
    trials, sizes = _Trials(job, Effort.quick(settings.width)), nudge_sizes()

    recent: list[float] = []
    while (done := job.done(step, settings.steps)) < 1:
        rng = np.random.default_rng([job.seed, step])
        nudge = {name: size * rng.standard_normal(size.shape) for name, size in sizes.items()}
        feedback = job.feedback if job.feedback and job.feedback.due() else None
        trial = trials.at(step)
        runs = [trial.play(_moved(layers, nudge, way)) for way in (1, -1)]
        up, down = (trial.reward(run.tally, _delivered(run.running, feedback)) for run in runs)

        # A difference counts against the usual one in its scenario, so that all have equal say.
        scenario = "measured" if feedback else "drawn" if job.workload else str(step % POOL)
        usual = spreads.get(scenario, FIRST_SPREAD)
        spreads[scenario] = math.sqrt(0.8 * usual**2 + 0.2 * (up - down) ** 2 + 1e-5)
        lead = (up - down) / spreads[scenario]
        # Each half of a head learns only as far as it was used.
        used = np.array([1 - runs[0].lasting, runs[0].lasting]).reshape(2, 1, 1)
        nudge |= {name: nudge[name] * used for name in HEADS}
        layers = _moved(layers, nudge, lead * rate * (1 - done))
        step += 1

        if feedback:
            job.record(step, (up + down) / 2, "measured")
        else:
            recent.append((up + down) / 2)
        if recent and (step % REPORT_EVERY == 0 or job.workload):
            job.record(step, fmean(recent))
            recent.clear()
        if step % REPORT_EVERY == 0 or feedback:
            job.checkpoint(layers, {"step": step, "spreads": spreads})

    if not job.start:
        layers = _marked_up(layers)
    # The checks are analytic, so they have no say in what was learned from packets alone.
    checked = job.start and (not job.feedback or "drawn" in spreads)
    if checked and trials.gain(layers, start) <= 0:
        logging.getLogger("slicebed").info(START_KEPT)
        layers = start
    return Weights(AGENT, layers, {"steps": step, "seed": job.seed, "kept_start": layers is start})


def _moved(layers: Layers, nudge: Layers, length: float) -> Layers:
    return {name: layers[name] + length * nudge[name] for name in layers}


def _marked_up(layers: Layers) -> Layers:
    levels = layers["levels"].copy()
    levels[0, LEVELS.index("detour"), 0] += DETOUR_MARKUP
    return {**layers, "levels": levels}


def _delivered(running: Sequence[Slice], feedback: Feedback | None) -> float:
    """Return the share of slices that lose no packets. Those running stand for the whole run."""
    verdicts = feedback.judge(running) if feedback else []
    return fmean([verdict.met for verdict in verdicts if verdict] or [1.0])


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
            self._kept[key] = self._trial(self._draw(0, number))
        return self._kept[key]

    def gain(self, layers: Layers, other: Layers) -> float:
        """Return how much more `layers` earn than `other`, on workloads not trained on."""
        gain = 0.0
        for number in range(CHECKS):
            trial = self._trial(self._draw(1, number))
            gain += trial.reward(trial.play(layers).tally) - trial.reward(trial.play(other).tally)
        return gain

    def _trial(self, workload: NetworkWorkload) -> Trial:
        return Trial(workload, self._effort, self._job.calibration if self._job.workload else None)

    def _draw(self, series: int, number: int) -> NetworkWorkload:
        rng, like = np.random.default_rng([self._job.seed, number, series + 1]), self._job.workload
        if isinstance(like, NetworkWorkload):
            return draw_like(like, int(rng.integers(2**31)), min(len(like.requests), LONGEST_DRAW))
        return draw_scenario(rng)
