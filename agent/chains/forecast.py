"""What the requests seen so far say about those to come, and what that makes capacity worth."""

import math
from typing import NamedTuple

import numpy as np

from slicebed.agent.chains.pools import CPU, NIC, ROWS, Pools
from slicebed.agent.chains.prices import shadow_prices
from slicebed.model.requests import ChainRequest
from slicebed.model.schema import Floats
from slicebed.model.sizing_routes import Chain

REMEMBERED = 256
"""How many of the latest requests stand for the future."""

OUTLOOKS = ((0.6, 1.0), (1.0, 1.0), (1.6, 1.0), (1.0, 0.3), (1.0, 3.0))
"""Each forecast's demand, as a multiple of that seen, and how far it looks, in mean stays."""

LEAST_PRIORITY = 1e-3
"""As a share of the mean priority: even a request worth nothing may have idle capacity."""

_ROUNDS = 6


class Outlook(NamedTuple):
    """The forecasts at one request. Times are counted in arrivals."""

    prices: Floats  # (outlooks, rows): the priority that one unit costs for a mean stay
    load: Floats  # (rows,) the demand expected within a mean stay
    room: Floats  # (rows,) what will be free of present chains by then
    stay: float  # of the present request
    mean_stay: float
    remaining: float  # requests to come; infinite if that is unknown
    priority: float  # of the present request, at least `LEAST_PRIORITY` of the mean
    mean_priority: float
    size: float  # the CPU plus the interfaces that it takes, in servers
    mean_size: float
    leaving: float  # the share of requests that have a lifetime


class History:
    """The latest requests, with their demand on each row of `pools`, and the chains accepted."""

    def __init__(self, pools: Pools, horizon: int | None) -> None:
        self.pools, self.horizon, self.seen = pools, horizon or 0, 0
        self._chains: dict[int, tuple[Chain, Floats]] = {}
        self._demand = np.zeros((ROWS * len(pools), REMEMBERED))
        self._arrivals, self._lifetimes, self._priorities = np.zeros((3, REMEMBERED))
        self._leavers = np.zeros(
            (2, 0)
        )  # the departure and size of each present chain that has one
        self._staying_size = 0.0

    def record(self, request: ChainRequest, chain: Chain, rates: Floats) -> None:
        """Remember a request that would need these real rates; zeros if it can never be placed."""
        slot = self.seen % REMEMBERED
        self.seen += 1
        self._chains[slot] = chain, rates
        self._arrivals[slot], self._priorities[slot] = request.arrival, request.priority
        self._lifetimes[slot] = math.inf if request.lifetime is None else request.lifetime
        changed = [slot]
        if len(self._demand) < ROWS * len(self.pools):
            self._demand, changed = (
                np.zeros((ROWS * len(self.pools), REMEMBERED)),
                list(self._chains),
            )
        for each in changed:
            self._demand[:, each] = self.pools.demand(*self._chains[each])

    def accept(self, request: ChainRequest, size: float) -> None:
        """Note that the latest request now holds `size`."""
        if request.lifetime is None:
            self._staying_size += size
        else:
            present = self._leavers[:, self._leavers[0] > request.arrival]
            self._leavers = np.append(present, [[request.departure], [size]], axis=1)

    def outlook(self, total: Floats, free: Floats) -> Outlook:
        """Price the rows for the latest request, given their `total` and what is `free`."""
        count, slot = min(self.seen, REMEMBERED), (self.seen - 1) % REMEMBERED
        now, oldest = self._arrivals[slot], self._arrivals[self.seen % count]
        gap = (now - oldest) / max(count - 1, 1)
        lifetimes, demand = self._lifetimes[:count], np.ascontiguousarray(self._demand[:, :count])
        leaves = np.isfinite(lifetimes)
        leaving = np.count_nonzero(leaves) / count
        remaining = self.horizon - self.seen if self.horizon >= self.seen else math.inf
        # Without a horizon, as many requests are expected again as have come so far.
        stays = np.full(count, float(self.seen if math.isinf(remaining) else remaining))
        if leaving and gap > 0:
            stays = np.where(leaves, np.minimum(lifetimes / gap, remaining), stays)
        stays += 1e-3
        mean_stay = stays.sum() / count
        mean_priority = self._priorities[:count].sum() / count
        priorities = np.maximum(self._priorities[:count], LEAST_PRIORITY * mean_priority or 1.0)
        worth = priorities * mean_stay / stays

        # A request's charge is the price halfway through taking what it needs.
        free = free - demand[:, slot] / 2
        prices, windows = np.empty((len(OUTLOOKS), len(free))), {}
        for k, (scale, reach) in enumerate(OUTLOOKS):
            if reach not in windows:
                window = min(reach * mean_stay, remaining)
                released = self._released(now, now + window * gap) if leaving else 0.0
                windows[reach] = np.minimum(stays, window) / count, free + released * (total - free)
            counts, room = windows[reach]
            prices[k] = shadow_prices(demand, counts * scale, worth, room, _ROUNDS)
        counts, room = windows[1.0]
        sizes = demand[CPU] + demand[NIC]
        return Outlook(
            prices=prices,
            load=demand @ counts,
            room=room,
            stay=stays[slot],
            mean_stay=mean_stay,
            remaining=remaining,
            priority=priorities[slot],
            mean_priority=mean_priority or 1.0,
            size=sizes[slot],
            mean_size=sizes.sum() / count,
            leaving=leaving,
        )

    def _released(self, now: float, until: float) -> float:
        """The share of what is held now that will have left by `until`."""
        departures, sizes = self._leavers
        present, still = sizes @ (departures > now), sizes @ (departures > until)
        return float((present - still) / (present + self._staying_size or 1.0))
