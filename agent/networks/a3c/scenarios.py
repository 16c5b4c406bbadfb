"""What the agents train on: random substrates and loads, or requests like a given workload's."""

import numpy as np

from slicebed.agent.networks.environment import NetworkEnv
from slicebed.agent.networks.inds import AGENTS
from slicebed.model.calibration import Calibration
from slicebed.model.generate import NetworkTraffic, build_substrate, draw_like, draw_networks
from slicebed.model.workload import NetworkWorkload, Workload

EPISODE_REQUESTS = 192
LONGEST_EPISODE = 1_000
"""The most requests drawn like those of a given workload, which may itself hold a million."""


def random_workload(random: np.random.Generator) -> NetworkWorkload:
    """Draw a Waxman graph, from nearly a tree to a mesh, and requests that come to fill it."""
    seed, nodes = int(random.integers(2**31)), int(random.integers(20, 101))
    links = round(nodes * (1 + 4 * random.random() ** 3))
    widest = int(random.choice([4, 10, 20, 50]))
    largest = int(random.choice([10, 20, 40]))
    least = int(random.choice([5, 50]))
    substrate = build_substrate(
        f"waxman:{nodes}:{links}", "networks", seed, cpu=(least, 100), bw=(least, 100)
    )
    # A mean request has about 6 nodes and 9 links, and a link's path about 1.5 hops.
    capacity = (least + 100) / 2
    room_for = min(nodes * capacity / (3 * largest), links * capacity / (6.75 * widest))
    load = room_for * random.uniform(0.3, 1.2)
    traffic = NetworkTraffic(
        count=EPISODE_REQUESTS,
        lifetime=load if load < EPISODE_REQUESTS / 3 else None,
        link_probability=random.uniform(0.3, 0.6),
        connect=random.choice(["redraw", "attach"]),
        cpu=(0, largest),
        bw=(0, widest),
    )
    return NetworkWorkload(substrate=substrate, requests=draw_networks(traffic, seed))


def draw_episode(agent: str, like: Workload | None, random: np.random.Generator) -> Workload:
    """Return fresh requests `like` a workload's, or a random scenario, under the agent's cap."""
    if isinstance(like, NetworkWorkload):
        count = min(max(len(like.requests), 2), LONGEST_EPISODE)
        episode = draw_like(like, int(random.integers(2**31)), count)
    else:
        episode = random_workload(random)
    cap = min(episode.max_link_utilization, AGENTS[agent].default_cap)
    return episode.replace(max_link_utilization=cap)


def environment(
    agent: str, like: Workload | None, calibration: Calibration, random: np.random.Generator
) -> NetworkEnv:
    """Return the environment for one episode. A calibration holds for `like`'s substrate only."""
    return NetworkEnv(draw_episode(agent, like, random), calibration=calibration if like else None)
