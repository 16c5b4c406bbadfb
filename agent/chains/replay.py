"""The replay memory."""

from typing import NamedTuple

import numpy as np

from slicebed.agent.chains.network import Array


class Transitions(NamedTuple):
    """Steps of experience, along the first axis of each array."""

    observations: Array  # (steps, inputs)
    actions: Array
    rewards: Array
    following: Array  # (steps, inputs) the next observations
    allowed: Array  # (steps, actions) the next action masks
    discounts: Array  # of the next state's value; 0 at the end of an episode
    gains: Array  # (steps, candidates) each one's worth in hindsight; no columns if there are none


class Replay:
    """Keeps the latest `capacity` steps."""

    def __init__(self, capacity: int) -> None:
        self._capacity, self._added = capacity, 0
        self._columns: list[Array] = []

    def __len__(self) -> int:
        return min(self._added, self._capacity)

    def add(self, steps: Transitions) -> None:
        if not self._columns:
            self._columns = [np.empty((self._capacity, *new.shape[1:]), new.dtype) for new in steps]
        slots = (self._added + np.arange(len(steps.actions))) % self._capacity
        for column, new in zip(self._columns, steps, strict=True):
            column[slots] = new
        self._added += len(slots)

    def sample(self, count: int, rng: np.random.Generator) -> Transitions:
        """Draw `count` steps uniformly."""
        slots = rng.integers(len(self), size=count)
        return Transitions(*(column[slots] for column in self._columns))
