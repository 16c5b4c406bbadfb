"""Reward shaping for training: each reward less what the action costs the requests still to come.

Whether a chain was worth its capacity shows only a hundred steps later, in a return that mostly
depends on which requests happened to arrive. The trainer knows the whole episode, so it takes as
a potential the best fractional admission of the remaining requests into the free capacity. The
change of that potential is read off its shadow prices. Only rewards use it, never observations.
"""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from slicebed.agent.chains.environment import CandidateEnv
from slicebed.agent.chains.features import MOST_CANDIDATES, POWER_COST, RESOURCE_COST, STRAIN
from slicebed.agent.chains.forecast import LEAST_PRIORITY
from slicebed.agent.chains.pools import OUT, Pools
from slicebed.agent.chains.prices import shadow_prices
from slicebed.model.jit import kernel
from slicebed.model.schema import Flags, Floats, Ints

_SPANS = np.array([0, 0.06, 0.15, 0.3, 0.55, 1, 1.7, 3])  # ends of the periods, in mean stays
_MOST_REQUESTS = 600  # A longer future is thinned out.
_MOST_CHARGE = 2.0  # times the priority
_ROUNDS = 12
_STRAIN = 0.5  # stands in for the single servers and links that the pools do not see


@kernel
def _prices(
    demand: Floats, worth: Floats, ends: Ints, held: Flags, capacity: Floats, spans: Ints, now: int
) -> tuple[Floats, bool]:
    """Each row's price for the stay of request `now`, and whether the servers that are on will do.

    Time is counted in arrivals: request i is there from i until `ends[i]`, and takes
    `demand[:, i]`. A row's limit holds on average over each of the periods that end `spans` from
    now, and at the last arrival.
    """
    rows, count = demand.shape
    edges = [now + span for span in spans if now + span < count - 1]
    edges.extend((count - 1, count))
    stride = 1 + (count - now) // _MOST_REQUESTS
    later, periods = range(now + 1, count, stride), len(edges) - 1
    shares, room = np.empty(count), np.empty(rows * periods)
    tight = np.empty((rows * periods, len(later)))  # the demand on the limits that would be broken
    row_of, own = np.empty(len(room), np.int64), np.empty(len(room))
    limits, all_awake = 0, True
    for period in range(periods):
        start, end = edges[period], edges[period + 1]
        for i in range(count):
            shares[i] = max(min(ends[i], end) - max(i, start), 0) / (end - start)
        for row in range(rows):
            need, freed, load = demand[row, now] * shares[now], 0.0, 0.0
            for i in range(now):
                freed += (held[i] and ends[i] > now) * demand[row, i] * (1.0 - shares[i])
            for k, i in enumerate(later):
                tight[limits, k] = stride * demand[row, i] * shares[i]
                load += tight[limits, k]
            all_awake &= row >= OUT or load + need <= capacity[2, row] + freed
            room[limits] = capacity[1, row] + freed - need / 2
            row_of[limits], own[limits] = row, shares[now]
            limits += load > room[limits]
    worths, prices = np.array([stride * worth[i] for i in later]), np.zeros(rows)
    found = shadow_prices(tight, np.ones(len(later)), worths, room[:limits], _ROUNDS)
    for limit in range(limits):
        prices[row_of[limit]] += found[limit] * own[limit]
    return prices, all_awake


class Hindsight(gymnasium.Wrapper[NDArray[np.float32], int, NDArray[np.float32], int]):
    """Gives as the reward the action's regret, 0 or less, in mean priorities.

    In `info`, `reward` keeps the plain one, `stake` is the priority in the new units, and `gains`
    has what each candidate would have added.
    Requests that fit nowhere take no step: their loss is added to the step before.
    """

    env: CandidateEnv

    def action_masks(self) -> Flags:
        return self.env.action_masks()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.float32], dict[str, Any]]:
        started = self.env.reset(seed=seed, options=options)
        requests = sorted(self.env.workload.requests, key=lambda request: request.arrival)
        observer = self.env.observer
        chains = [observer.empty.chain(request) for request in requests]
        # Pools are met in the observer's order, so its rows are the first of these.
        self._pools = Pools(observer.empty.network)
        for chain in chains:
            self._pools.meet(chain)
        demands = [self._pools.demand(chain, observer.unhindered_rates(chain)) for chain in chains]
        self._demand = np.array(demands).T.copy()
        worth = np.array([request.priority for request in requests])
        self._unit = worth.mean() or 1.0
        self._worth = np.maximum(worth, LEAST_PRIORITY * self._unit)
        starts = np.arange(len(requests))
        ends = np.searchsorted([r.arrival for r in requests], [r.departure for r in requests])
        self._ends = np.maximum(ends, starts + 1)
        stays = (self._ends - starts)[self._ends < len(requests)]
        self._spans = np.unique((_SPANS * stays.mean()).round() if len(stays) else []).astype(int)
        self._held = np.zeros(len(requests), np.bool_)
        return started

    def step(self, action: int) -> tuple[NDArray[np.float32], float, bool, bool, dict[str, Any]]:
        now, view, gains = self.env.decided, self.env.view, self._gains()
        observation, plain, over, _, info = self.env.step(action)
        regret = -max(gains.max(), 0.0)
        if view and info["accepted"]:
            regret += gains[action]
            use = view.candidates.uses[action]
            self._held[now], self._demand[: len(use), now] = True, use
        while not over and self.env.view is None:
            regret -= max(self._gains()[0], 0.0)
            observation, _, over, _, _ = self.env.step(0)
        stake, padded = view.priority if view else 0.0, np.zeros(MOST_CANDIDATES, np.float32)
        if view:
            padded[: len(gains)], padded[len(gains) :] = gains, gains[0]
        return (
            observation,
            regret,
            over,
            False,
            info | {"reward": plain, "stake": stake, "gains": padded},
        )

    def _gains(self) -> Floats:
        """What each candidate would add to the episode; or the request, if it has none."""
        now, view, need = self.env.decided, self.env.view, self._demand[:, self.env.decided]
        capacity = self._pools.capacity(self.env.sizer.network)
        episode = self._demand, self._worth, self._ends, self._held
        prices, all_awake = _prices(*episode, capacity, self._spans, now)
        if view is None:
            return np.array([need.any() * (self._worth[now] - prices @ need) / self._unit])
        uses = view.candidates.uses
        rows = uses.shape[1]
        charges = (uses @ prices[:rows] + need[rows:] @ prices[rows:]) / self._worth[now]
        charges -= max(charges.min() - _MOST_CHARGE, 0.0)
        costs = view.terms[:, RESOURCE_COST] + all_awake * view.terms[:, POWER_COST]
        costs += _STRAIN * view.terms[:, STRAIN]
        return np.asarray(view.priority * (1 - charges) - costs)
