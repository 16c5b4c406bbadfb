"""Playing one episode of an environment, for the trainer."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from slicebed.agent.chains.environment import CandidateEnv, ChainEnv
from slicebed.agent.chains.hindsight import Hindsight
from slicebed.agent.chains.network import Array
from slicebed.agent.chains.replay import Transitions
from slicebed.agent.training import Feedback
from slicebed.model.placement import Slice
from slicebed.model.requests import ChainRequest
from slicebed.model.schema import Flags, Id

Policy = Callable[[Array, Flags], int]
"""From an observation and an action mask to an action."""

_NO_GAINS = np.zeros(0, np.float32)


@dataclass
class Rollout:
    """An episode. `stakes` has the step that accepted each chain, and its reward for delay."""

    offered: float  # the sum of all priorities
    earned: float = 0.0  # the sum of Eq. 26
    steps: list[Transitions] = field(default_factory=list)  # one step each
    stakes: dict[Id, tuple[int, float]] = field(default_factory=dict)
    fullest: list[Slice] = field(default_factory=list)  # the most chains that ran together

    @property
    def score(self) -> float:
        return self.earned / (self.offered or 1.0)

    def transitions(self, feedback: Feedback | None = None) -> Transitions:
        """The steps. With `feedback`, a chain that misses its deadline loses its priority."""
        steps = Transitions(*map(np.array, zip(*self.steps, strict=True)))
        verdicts = feedback.judge(self.fullest) if feedback else ()
        for chain, verdict in zip(self.fullest, verdicts, strict=feedback is not None):
            if verdict and not verdict.met and isinstance(chain.request, ChainRequest):
                step, stake = self.stakes[chain.request.id]
                steps.rewards[step] -= stake
                steps.gains[step, steps.actions[step] :][:1] -= stake
                self.earned -= chain.request.priority
        return steps


def play(env: ChainEnv, policy: Policy, discount: float = 1.0, shaped: bool = False) -> Rollout:
    """Play an episode. `discount` applies from one request to the next, not between VNFs."""
    game = Hindsight(env) if shaped and isinstance(env, CandidateEnv) else env
    observation, _ = game.reset(seed=0)
    rollout = Rollout(sum(request.priority for request in env.workload.requests))
    mask, over, running = game.action_masks(), False, env.episode.resources.slices
    while not over:
        action, priority = policy(observation, mask), env.request.priority
        following, reward, over, _, info = game.step(action)
        mask, factor = game.action_masks(), discount if "request" in info else 1.0
        if info.get("accepted"):
            rollout.stakes[info["request"]] = len(rollout.steps), info.get("stake", priority)
        if len(running) > len(rollout.fullest):
            rollout.fullest = list(running.values())
        rollout.earned += info.get("reward", reward)
        paid, kept = np.float32(reward), np.float32(factor * (not over))
        gains = info.get("gains", _NO_GAINS)
        rollout.steps.append(Transitions(observation, action, paid, following, mask, kept, gains))
        observation = following
    return rollout
