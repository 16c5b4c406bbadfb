"""Rounds of training in which packets, not the model, say whether a request succeeded."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from slicebed.agent.networks.a3c.experience import Attempt, Player
from slicebed.agent.networks.a3c.scenarios import environment
from slicebed.agent.networks.actor_critic import ActorCritic
from slicebed.agent.networks.reward import Reward
from slicebed.agent.training import Feedback
from slicebed.model.workload import Workload

ROUND_REQUESTS = 64
"""How many requests are played from one measurement to the next."""


def measured_rounds(
    network: ActorCritic, workload: Workload | None, feedback: Feedback, random: np.random.Generator
) -> Iterator[tuple[Player, list[Attempt]]]:
    """Play some requests, have all running slices judged, and yield those requests, for ever.

    One whose slice lost packets earns the reward of a failure. A round in which nothing was
    measured faithfully yields no request.
    """
    while True:
        calibration = feedback.calibration
        env = environment(network.agent, workload, calibration, random)
        player = Player(network, env, random)
        # After the last request every slice would leave, with nothing left to measure.
        episode = islice(player.play(), len(env.workload.requests) - 1)
        while calibration == feedback.calibration and (
            attempts := list(islice(episode, ROUND_REQUESTS))
        ):
            running = env.episode.resources.slices
            verdicts = dict(zip(running, feedback.judge(list(running.values())), strict=True))
            for attempt in attempts:
                verdict = verdicts.get(attempt.request.id)
                if attempt.accepted and verdict and not verdict.met:
                    attempt.rewards[-1] = Reward.failure(1.0)
            yield player, attempts if any(verdicts.values()) else []
