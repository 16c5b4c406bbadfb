"""A worker process: it plays with the weights that it was last sent, and answers with a gradient.

It runs as `python -m slicebed.agent.networks.a3c.worker DESCRIPTOR`, and ends when the other end
of that socket closes, so it cannot outlive the central agent.
"""

import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from multiprocessing.connection import Connection

import numpy as np
import torch

from slicebed.agent.networks.a3c.experience import Attempt, Player, mean_reward
from slicebed.agent.networks.a3c.pool import Assignment, Order, Report
from slicebed.agent.networks.a3c.scenarios import environment
from slicebed.agent.networks.actor_critic import ActorCritic


def serve(central: Connection) -> None:
    """Answer each order with a report, for as long as orders come."""
    assignment: Assignment = central.recv()
    settings, random = assignment.settings, np.random.default_rng(assignment.seed)
    network = ActorCritic(assignment.agent)
    episode: Iterator[Attempt] = iter(())
    while True:
        order: Order = central.recv()
        network.use_vector(torch.tensor(order.parameters))
        while not (attempts := list(islice(episode, settings.batch))):
            env = environment(assignment.agent, assignment.workload, order.calibration, random)
            player = Player(network, env, random)
            episode = player.play()
        gradient = player.gradient(attempts, settings.discount, order.entropy)
        central.send(Report(gradient, mean_reward(attempts)))


if __name__ == "__main__":
    torch.set_num_threads(1)
    with suppress(EOFError, ConnectionError):
        serve(Connection(int(sys.argv[1])))
