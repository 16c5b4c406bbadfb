"""Train Stable-Baselines3's MaskablePPO to embed virtual networks, and compare it with chance.

Needs `pip install sb3-contrib`.
"""

import gymnasium
import numpy as np
import torch
from sb3_contrib import MaskablePPO

import slicebed

STEPS = 8_192


def draw(seed):
    """Return fresh requests, always on the same 20 nodes."""
    return slicebed.draw_workload(
        "waxman:20:20",
        preset="virne",
        seed=seed,
        substrate={"seed": 0},
        requests={
            "count": 200,
            "arrival_rate": 0.15,
            "nodes": (2, 3),
            "cpu": (1, 3),
            "bw": (2, 10),
        },
    )


def acceptance(env, choose):
    """Return the share of 1,000 unseen requests that `choose(observation, mask)` gets placed."""
    accepted = []
    for seed in range(5):
        observation, _ = env.reset(options={"workload": draw(seed)})
        over = False
        while not over:
            action = choose(observation, env.unwrapped.action_masks())
            observation, _, over, _, info = env.step(action)
            if "accepted" in info:
                accepted.append(info["accepted"])
    return np.mean(accepted)


def at_random(observation, mask):
    """Take any allowed host. Reject, which is the last action, only if there is none."""
    hosts = np.flatnonzero(mask[:-1])
    return random.choice(hosts) if len(hosts) else len(mask) - 1


def as_trained(observation, mask):
    return model.predict(observation, action_masks=mask, deterministic=True)[0]


torch.set_num_threads(1)
random = np.random.default_rng(0)
env = gymnasium.make("slicebed.agent.environment:slicebed/Networks-v0", workloads=draw)
model = MaskablePPO(
    "MultiInputPolicy",
    env,
    learning_rate=0.01,
    n_steps=512,
    batch_size=256,
    gamma=0.5,  # A host matters most to the request at hand, which lasts two or three steps.
    policy_kwargs={"net_arch": {"pi": [], "vf": [32]}},
    seed=0,
)
model.learn(STEPS)
print(f"random placement accepts {acceptance(env, at_random):.1%}")
print(f"MaskablePPO accepts {acceptance(env, as_trained):.1%}")
