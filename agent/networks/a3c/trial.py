"""The check that fine-tuning did no harm: both policies decide the same fresh requests."""

from dataclasses import replace
from statistics import fmean

import numpy as np

from slicebed.agent.networks.a3c.scenarios import draw_episode
from slicebed.agent.networks.actor_critic import Arrays
from slicebed.agent.networks.inds import AGENTS
from slicebed.agent.online import run_online
from slicebed.agent.placer import Context
from slicebed.agent.training import TrainJob
from slicebed.model.metrics import metrics
from slicebed.model.workload import Workload

TRIAL_REQUESTS = 3_000
MOST_EPISODES = 16
FIGURES = ("acceptance", "long_term_r2c")


def is_no_worse(job: TrainJob, tuned: Arrays, start: Arrays) -> bool:
    """Return whether `tuned` matches `start` in both acceptance and revenue to cost."""
    random = np.random.default_rng([job.seed, TRIAL_REQUESTS])
    episodes: list[Workload] = []
    while len(episodes) < MOST_EPISODES and sum(len(e.requests) for e in episodes) < TRIAL_REQUESTS:
        episodes.append(draw_episode(job.agent, job.workload, random))
    new, old = (_figures(job, arrays, episodes) for arrays in (tuned, start))
    return all(ours >= theirs for ours, theirs in zip(new, old, strict=True))


def _figures(job: TrainJob, arrays: Arrays, episodes: list[Workload]) -> list[float]:
    found = []
    for episode in episodes:
        context = Context.of(episode)
        if job.workload:
            context = replace(context, calibration=job.calibration)
        found.append(metrics(episode, run_online(episode, AGENTS[job.agent](context, arrays))))
    return [fmean(each.get(figure, 0.0) for each in found) for figure in FIGURES]
