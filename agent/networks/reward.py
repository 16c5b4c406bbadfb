"""The reward of InDS (Eq. 27 to 31), with λ = 1 in place of 100."""

import numpy as np

from slicebed.agent.networks.embedding import Gain

TRACE_DECAY = 0.99
"""d_e of Eq. 30."""
TRACE_FLOOR = 1e-6
"""μ of Eq. 31."""


class Reward:
    """Pays for cheap, uncongested steps, and less for a host that was often chosen lately."""

    def __init__(self, nodes: int) -> None:
        self._eligibility = np.zeros(nodes)

    def success(self, progress: float, gain: Gain, host: int) -> float:
        """Return the reward for a node that went to `host`, at most 1/d_e."""
        self._eligibility[host] += 1
        self._eligibility *= TRACE_DECAY
        earned = progress * gain.revenue_to_cost * (1 - gain.congestion)
        return earned / (float(self._eligibility[host]) + TRACE_FLOOR)

    @staticmethod
    def failure(progress: float) -> float:
        """Return the reward for a request that failed so far along; the last node is 1."""
        return -progress
