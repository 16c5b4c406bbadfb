"""Training `saddqn`, `ddqn1` and `ddqn2`: Double DQN with replay and a target network."""

import logging
from collections.abc import Mapping
from statistics import fmean

import numpy as np
import torch
from torch.nn.functional import mse_loss, smooth_l1_loss

from slicebed.agent.chains.curriculum import Curriculum
from slicebed.agent.chains.features import FEATURES
from slicebed.agent.chains.network import Array, Parameters, initial_parameters
from slicebed.agent.chains.replay import Replay, Transitions
from slicebed.agent.chains.rollout import Policy, play
from slicebed.agent.training import START_KEPT, TrainJob
from slicebed.agent.weights import Weights
from slicebed.model.schema import Flags

REPORTS = 6
"""How often in a run a checkpoint is saved and, if enough has happened, the policy validated."""
STEPS_PER_VALIDATION = 4_000


def train(job: TrainJob) -> Weights:
    """Train on `job`. The curve is the reward as a share of all the priority that was offered."""
    torch.set_num_threads(1)
    course = Curriculum(job)
    settings, resumed = course.settings, job.resume()
    step, reports = (resumed.details["step"], resumed.details["reports"]) if resumed else (0, 0)
    rng = np.random.default_rng([job.seed, step])
    start = resumed or job.start
    arrays = start.arrays if start else initial_parameters(*course.shape, rng)

    online = {name: torch.tensor(array, requires_grad=True) for name, array in arrays.items()}
    target = _copy(online)
    acting = {name: tensor.detach().numpy() for name, tensor in online.items()}  # shares memory
    optimiser = torch.optim.Adam(online.values(), fused=True)
    replay, episodes, validate_at = Replay(settings.memory), 0, step and step + STEPS_PER_VALIDATION

    while (done := job.done(step, course.options.steps or settings.steps)) < 1 or not episodes:
        feedback = job.feedback if job.feedback and job.feedback.due() else None
        if done * REPORTS >= reports:
            reports = int(done * REPORTS) + 1
            if not feedback and step >= validate_at:
                job.record(step, _validate(course, acting))
                validate_at = step + STEPS_PER_VALIDATION
            job.checkpoint(acting, {"step": step, "reports": reports})

        # Act. Packets are spent only on what the policy would really do.
        epsilon = 0.0 if feedback else float(np.interp(done, (0, 0.5), settings.exploration))
        policy = _epsilon_greedy(course, acting, epsilon, rng)
        rollout = play(course.draw(rng), policy, settings.discount, shaped=True)
        replay.add(rollout.transitions(feedback))
        step, episodes = step + len(rollout.steps), episodes + 1
        if feedback:
            job.record(step, rollout.score, "measured")

        # Learn, once the memory holds more than a batch or two.
        optimiser.param_groups[0]["lr"] = float(np.interp(done, (0, 1), settings.learning_rate))
        updates = -(-len(rollout.steps) // settings.steps_per_update)
        for _ in range(updates if len(replay) >= 2 * settings.batch else 0):
            batch = Transitions(*map(torch.from_numpy, replay.sample(settings.batch, rng)))
            optimiser.zero_grad()
            _loss(course, online, target, batch).backward()
            torch.nn.utils.clip_grad_norm_(online.values(), 10.0)
            optimiser.step()
        if episodes % settings.target_episodes == 0:
            target = _copy(online)

    kept, score = acting, _validate(course, acting)
    if job.start and (before := _validate(course, job.start.arrays)) > score:
        logging.getLogger("slicebed").info(START_KEPT)
        kept, score = dict(job.start.arrays), before
    job.record(step, score)
    layout = course.layout.model_dump(mode="json") if course.layout else None
    return Weights(job.agent, kept, {"steps": step, "seed": job.seed, "layout": layout})


def _loss(
    course: Curriculum, online: Parameters, target: Parameters, batch: Transitions
) -> torch.Tensor:
    """The squared error to the double target, in which one network chooses and the other values."""
    with torch.no_grad():
        values = course.values(online, batch.following, torch)
        best = values.masked_fill(~batch.allowed, -torch.inf).argmax(1, keepdim=True)
        future = course.values(target, batch.following, torch).gather(1, best)[:, 0]
    values = course.values(online, batch.observations, torch)
    taken = values.gather(1, batch.actions[:, None])[:, 0]
    loss = mse_loss(taken, batch.rewards + batch.discounts * future)
    if batch.gains.numel():  # Hindsight also tells what the candidates not taken were worth.
        priority = batch.observations[:, FEATURES, None].clamp(min=1e-3)
        advantages = values[:, :-1] - values[:, -1:]
        # Prices jump where a shortage begins, and their median decides better than their mean.
        loss += smooth_l1_loss(advantages / priority, batch.gains / priority, beta=0.02)
    return loss


def _copy(network: Mapping[str, torch.Tensor]) -> dict[str, torch.Tensor]:
    return {name: tensor.detach().clone() for name, tensor in network.items()}


def _epsilon_greedy(
    course: Curriculum, parameters: Parameters, epsilon: float, rng: np.random.Generator
) -> Policy:
    def policy(observation: Array, mask: Flags) -> int:
        if rng.random() < epsilon:
            allowed = np.flatnonzero(mask)
            return int(allowed[rng.integers(len(allowed))])
        return int(np.where(mask, course.values(parameters, observation, np), -np.inf).argmax())

    return policy


def _validate(course: Curriculum, parameters: Parameters) -> float:
    greedy = _epsilon_greedy(course, parameters, 0.0, np.random.default_rng(0))
    return fmean(play(env, greedy).score for env in course.validation())
