"""What the requests seen so far say about those to come, and what that makes capacity worth."""

import math
from typing import NamedTuple

import numpy as np

from slicebed.agent.chains.pools import CPU, NIC, ROWS, Pools
from slicebed.agent.chains.prices import shadow_prices
from slicebed.model.jit import inner, kernel, subroutine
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
_REACH = 10.0  # Without a horizon, no forecast runs beyond this many times the requests seen.


class Past(NamedTuple):
    """A `History`, as kernels take it."""

    demand: Floats  # (rows, REMEMBERED)
    facts: Floats  # (3, REMEMBERED): each request's arrival, lifetime and priority
    leavers: Floats  # (2, chains): the departures and sizes of the chains that will leave
    staying: float  # the size of the others
    seen: int
    horizon: int  # 0 if it is unknown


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
    seen: int  # how many requests have come, this one included


@inner
def _released(leavers: Floats, staying: float, now: float, until: float) -> float:
    """The share of what is held now that will have left by `until`."""
    gone, held = 0.0, staying + 1e-300
    for i in range(leavers.shape[1]):
        held += leavers[1, i] * (leavers[0, i] > now)
        gone += leavers[1, i] * (now < leavers[0, i] <= until)
    return gone / held


@subroutine
def forecast(past: Past, capacity: Floats) -> Outlook:
    """Price the rows for the latest request, given the `capacity` of the pools."""
    demand, facts, leavers, staying, seen, horizon = past
    count, slot, rows = min(seen, REMEMBERED), (seen - 1) % REMEMBERED, len(demand)
    arrivals, lifetimes, priorities = facts[0], facts[1], facts[2]
    total, free, now = capacity[0], capacity[1], arrivals[slot]
    gap = (now - arrivals[seen % count]) / max(count - 1, 1)
    remaining = float(horizon - seen) if horizon >= seen else math.inf
    stays, worth, counts = np.empty(count), np.empty(count), np.empty(count)
    mean_stay = mean_priority = mean_size = leaving = 0.0
    for i in range(count):
        if lifetimes[i] < math.inf and gap > 0.0:
            stays[i] = 1e-3 + min(
                lifetimes[i] / gap, remaining if horizon >= seen else _REACH * seen
            )
        else:  # Without a horizon, as many requests are expected again as have come so far.
            stays[i] = 1e-3 + (remaining if horizon >= seen else seen)
        leaving += (lifetimes[i] < math.inf) / count
        mean_stay += stays[i] / count
        mean_priority += priorities[i] / count
        mean_size += (demand[CPU, i] + demand[NIC, i]) / count
    least = LEAST_PRIORITY * mean_priority if mean_priority > 0.0 else 1.0
    for i in range(count):
        worth[i] = max(priorities[i], least) * mean_stay / stays[i]

    prices, load = np.empty((len(OUTLOOKS), rows)), np.zeros(rows)
    room, usual_room = np.empty(rows), np.empty(rows)
    for k in range(len(OUTLOOKS)):
        scale, reach = OUTLOOKS[k]
        window = min(reach * mean_stay, remaining)
        released = _released(leavers, staying, now, now + window * gap)
        for i in range(count):
            counts[i] = scale * min(stays[i], window) / count
        for row in range(rows):
            # A request's charge is the price halfway through taking what it needs.
            left = free[row] - demand[row, slot] / 2
            room[row] = left + released * (total[row] - left)
            if scale == reach == 1.0:
                usual_room[row] = room[row]
                for i in range(count):
                    load[row] += demand[row, i] * counts[i]
        for row, price in enumerate(shadow_prices(demand, counts, worth, room, _ROUNDS)):
            prices[k, row] = price
    return Outlook(
        prices,
        load,
        usual_room,
        stays[slot],
        mean_stay,
        remaining,
        max(priorities[slot], least),
        max(mean_priority, least),
        demand[CPU, slot] + demand[NIC, slot],
        mean_size,
        leaving,
        seen,
    )


@kernel
def _joined(leavers: Floats, now: float, departure: float, size: float) -> Floats:
    """Return the `leavers` that are still there, and one more."""
    count = 0
    for leaves in leavers[0]:
        count += leaves > now
    joined, count = np.empty((2, count + 1)), 0
    for i in range(leavers.shape[1]):
        joined[0, count], joined[1, count] = leavers[0, i], leavers[1, i]
        count += leavers[0, i] > now
    joined[0, count], joined[1, count] = departure, size
    return joined


class History:
    """The latest requests, with their demand on each row of `pools`, and the chains accepted."""

    def __init__(self, pools: Pools, horizon: int | None) -> None:
        self.pools, self.horizon, self.seen = pools, horizon or 0, 0
        self._chains: dict[int, tuple[Chain, Floats]] = {}
        self._demand = np.zeros((ROWS * len(pools), REMEMBERED))
        self._facts = np.zeros((3, REMEMBERED))
        self._leavers = np.zeros((2, 0))
        self._staying_size = 0.0

    def record(self, request: ChainRequest, chain: Chain, rates: Floats) -> None:
        """Remember a request that would need these real rates; zeros if it can never be placed."""
        slot = self.seen % REMEMBERED
        self.seen += 1
        self._chains[slot] = chain, rates
        lifetime = math.inf if request.lifetime is None else request.lifetime
        self._facts[:, slot] = request.arrival, lifetime, request.priority
        changed, rows = [slot], ROWS * len(self.pools)
        if len(self._demand) < rows:
            self._demand, changed = np.zeros((rows, REMEMBERED)), list(self._chains)
        for each in changed:
            self._demand[:, each] = self.pools.demand(*self._chains[each])

    def accept(self, request: ChainRequest, size: float) -> None:
        """Note that the latest request now holds `size`."""
        if request.lifetime is None:
            self._staying_size += size
        else:
            times = float(request.arrival), float(request.departure)
            self._leavers = _joined(self._leavers, *times, size)

    @property
    def past(self) -> Past:
        held = self._leavers, self._staying_size
        return Past(self._demand, self._facts, *held, self.seen, self.horizon)
