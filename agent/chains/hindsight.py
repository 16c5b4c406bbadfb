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
from slicebed.agent.chains.forecast import LEAST_PRIORITY
from slicebed.agent.chains.observer import POWER_COST, RESOURCE_COST
from slicebed.agent.chains.pools import OUT, Pools
from slicebed.agent.chains.prices import shadow_prices
from slicebed.model.schema import Flags, Floats

_SPANS = np.array([0, 0.06, 0.15, 0.3, 0.55, 1, 1.7, 3])  # ends of the periods, in mean stays
_MOST_REQUESTS = 600  # A longer future is thinned out.
_MOST_CHARGE = 4.0  # times the priority
_ROUNDS = 12


class Hindsight(gymnasium.Wrapper[NDArray[np.float32], int, NDArray[np.float32], int]):
    """Gives as the reward the action's regret, 0 or less, in mean priorities.

    `info["reward"]` keeps the plain one, and `info["stake"]` is the priority in the new units.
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
        self._starts = np.arange(len(requests))
        ends = np.searchsorted([r.arrival for r in requests], [r.departure for r in requests])
        self._ends = np.maximum(ends, self._starts + 1)
        stays = (self._ends - self._starts)[self._ends < len(requests)]
        self._spans = _SPANS * stays.mean() if len(stays) else _SPANS[:0]
        self._held = np.zeros(len(requests), np.bool_)
        return started

    def step(self, action: int) -> tuple[NDArray[np.float32], float, bool, bool, dict[str, Any]]:
        now, view, gains = self.env.decided, self.env.view, self._gains()
        observation, plain, over, _, info = self.env.step(action)
        regret = -max(gains.max(), 0.0)
        if view and info["accepted"]:
            regret += gains[action]
            use = view.candidates[action].use
            self._held[now], self._demand[: len(use), now] = True, use
        while not over and self.env.view is None:
            regret -= max(self._gains()[0], 0.0)
            observation, _, over, _, _ = self.env.step(0)
        stake = view.priority if view else 0.0
        return observation, regret, over, False, info | {"reward": plain, "stake": stake}

    def _gains(self) -> Floats:
        """What each candidate would add to the episode; or the request, if it has none."""
        now, view, need = self.env.decided, self.env.view, self._demand[:, self.env.decided]
        prices, all_awake = self._prices(now)
        if view is None:
            return np.array([need.any() * (self._worth[now] - prices @ need) / self._unit])
        uses = np.array([each.use for each in view.candidates])
        rows = uses.shape[1]
        charges = (uses @ prices[:rows] + need[rows:] @ prices[rows:]) / self._worth[now]
        charges -= max(charges.min() - _MOST_CHARGE, 0.0)
        costs = view.terms[:, RESOURCE_COST] + all_awake * view.terms[:, POWER_COST]
        return np.asarray(view.priority * (1 - charges) - costs)

    def _prices(self, now: int) -> tuple[Floats, bool]:
        """Each row's price for the stay of request `now`, and whether the servers on will do."""
        count = len(self._starts)
        edges = np.unique(np.append(now + self._spans.round(), (count - 1, count)).clip(max=count))
        stride = 1 + (count - now) // _MOST_REQUESTS
        later, held = slice(now + 1, None, stride), np.flatnonzero(self._held & (self._ends > now))

        def presence(which: Any) -> Floats:
            """The share of each period for which these requests are there: (periods, requests)."""
            starts = np.maximum(self._starts[which], edges[:-1, None])
            spent = np.minimum(self._ends[which], edges[1:, None]) - starts
            return np.asarray(spent.clip(min=0) / np.diff(edges)[:, None])

        _, free, awake = self._pools.capacity(self.env.sizer.network)
        freed = self._demand[:, held] @ (1 - presence(held)).T
        own, present = presence([now])[:, 0], presence(later)
        need, demand = np.outer(self._demand[:, now], own), self._demand[:, later]
        load, room = stride * demand @ present.T, free[:, None] + freed - need / 2
        rows, periods = np.nonzero(load > room)
        prices = np.zeros(room.shape)
        if len(rows):
            prices[rows, periods] = shadow_prices(
                np.ascontiguousarray(demand[rows] * present[periods]),
                np.full(demand.shape[1], float(stride)),
                self._worth[later].copy(),
                room[rows, periods],
                _ROUNDS,
            )
        return prices @ own, bool((load + need <= awake[:, None] + freed)[:OUT].all())
