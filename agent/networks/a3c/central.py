"""The central agent of A3C: the training loop."""

import logging
from contextlib import ExitStack
from itertools import count
from statistics import fmean

import numpy as np

from slicebed.agent.networks.a3c.experience import mean_reward
from slicebed.agent.networks.a3c.learner import Learner
from slicebed.agent.networks.a3c.measured import measured_rounds
from slicebed.agent.networks.a3c.pool import Assignment, Order, Pool, start_workers
from slicebed.agent.networks.a3c.settings import A3cSettings
from slicebed.agent.networks.a3c.trial import is_no_worse
from slicebed.agent.networks.actor_critic import one_thread
from slicebed.agent.placer import read_options
from slicebed.agent.training import START_KEPT, TrainJob
from slicebed.agent.weights import Weights

POINT_UPDATES = 50
"""The workers' updates behind one point of the learning curve."""
CHECKPOINT_SECONDS = 10.0


def train(job: TrainJob) -> Weights:
    """Train `inds` or `a3c-gcn`. Weights that were given are kept if the new ones do worse."""
    settings = read_options(A3cSettings, job.options, job.agent)
    learner = Learner(job.agent, settings, job.seed)
    if saved := job.resume():
        learner.restore(saved.arrays, saved.details["updates"])
    elif job.start:
        learner.network.load(job.start.arrays)

    with one_thread():
        try:
            _learn(job, settings, learner)
        except KeyboardInterrupt:
            _checkpoint(job, learner)
            raise

    arrays = learner.network.arrays()
    if job.start and not is_no_worse(job, arrays, job.start.arrays):
        logging.getLogger("slicebed").info(START_KEPT)
        return job.start
    details = {"updates": learner.updates, "seed": job.seed, "settings": settings.model_dump()}
    return Weights(job.agent, arrays, details)


def _learn(job: TrainJob, settings: A3cSettings, learner: Learner) -> None:
    # A resumed run must not meet the same requests again.
    *seeds, own_seed = [(job.seed, learner.updates, n) for n in range(settings.workers + 1)]
    assignments = [Assignment(job.agent, settings, job.workload, seed) for seed in seeds]
    feedback, random = job.feedback, np.random.default_rng(own_seed)
    rounds = feedback and measured_rounds(learner.network, job.workload, feedback, random)
    pool: Pool | None = None
    rewards: list[float] = []
    saved_at = job.seconds

    with ExitStack() as running:
        for turn in count():
            done = job.done(learner.updates, settings.updates)
            if done == 1 and turn > 0:  # Even a job that start-up outlasted gets one turn.
                break
            pace = (1 - done) * (settings.fine_tuning if job.start else 1.0)
            entropy = pace * settings.entropy

            if rounds and feedback and feedback.due():
                if pool:
                    pool.rest()
                player, attempts = next(rounds)
                for first in range(0, len(attempts), settings.batch):
                    batch = attempts[first : first + settings.batch]
                    learner.apply(player.gradient(batch, settings.discount, entropy), pace)
                if attempts:
                    job.record(learner.updates, mean_reward(attempts), "measured")
            else:
                pool = pool or running.enter_context(start_workers(assignments))
                report = pool.exchange(Order(learner.parameters, entropy, job.calibration))
                learner.apply(report.gradient, pace)
                rewards.append(report.reward)
                if len(rewards) == POINT_UPDATES:
                    job.record(learner.updates, fmean(rewards))
                    rewards.clear()

            if job.seconds > saved_at + CHECKPOINT_SECONDS:
                _checkpoint(job, learner)
                saved_at = job.seconds
    if rewards:
        job.record(learner.updates, fmean(rewards))


def _checkpoint(job: TrainJob, learner: Learner) -> None:
    job.checkpoint(learner.state(), {"updates": learner.updates})
