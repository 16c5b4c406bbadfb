"""What the network sees of a request: features of the state, and terms for each candidate.

Every input is a ratio, so that one set of weights serves any size of substrate and any units of
time, money and priority.
"""

import math
from typing import NamedTuple

import numpy as np

from slicebed.agent.chains.candidates import Candidate, candidates
from slicebed.agent.chains.forecast import OUTLOOKS, History, Outlook
from slicebed.agent.chains.pools import CPU, NIC, ROWS, Pools
from slicebed.agent.chains.search import search
from slicebed.model.requests import ChainRequest
from slicebed.model.schema import Floats
from slicebed.model.sizing import Sizer
from slicebed.model.sizing_routes import Chain, Tariff

MOST_CANDIDATES = 4
FEATURES = 2 * len(OUTLOOKS) + 17
PRIORITY, SIZE, STRAIN, RESOURCE_COST, POWER_COST = range(len(OUTLOOKS), len(OUTLOOKS) + 5)
TERMS = POWER_COST + 1
"""A candidate's terms: its charge under each outlook, then the five named above."""

SERVER_WORTH = 0.325
"""The cost of a full server, in mean priorities. At the paper's prices it makes η₂ = 0.001."""


class View(NamedTuple):
    """One decision. `priority` and `terms` are in units of `outlook.mean_priority`."""

    state: Floats  # (FEATURES,)
    terms: Floats  # (candidates, TERMS)
    priority: float
    candidates: list[Candidate]
    outlook: Outlook
    capacity: Floats  # as `Pools.capacity`


def _log(ratio: float) -> float:
    """A logarithm, cut to the range that training covers and scaled to about ±1."""
    return math.log(min(max(ratio, 1e-3), 1e3)) / 3


def unhindered_rates(empty: Sizer, tariff: Tariff, chain: Chain) -> Floats:
    """The real rates that `chain` would get on an empty network; zeros if it does not fit there."""
    hosts, rates = np.zeros(len(chain.cpu), np.int64), np.zeros(len(chain.cpu))
    fits, _ = search(empty.network, chain, tariff, hosts, rates)
    return rates * empty.network.speeds[hosts] if fits else np.zeros(len(rates))


def plain_tariff(sizer: Sizer) -> Tariff:
    """The tariff under which a chain takes the least of the servers."""
    speeds, nothing = sizer.network.speeds, np.zeros(len(sizer.network.speeds))
    return Tariff(speeds, speeds, nothing, nothing, sizer.money.tolls)


class Observer:
    """Follows one run, and describes each request in turn. `empty` has nothing placed on it."""

    def __init__(self, empty: Sizer, horizon: int | None) -> None:
        self.empty, self.pools = empty, Pools(empty.network)
        self.history = History(self.pools, horizon)
        self._plain = plain_tariff(empty)
        money, servers = empty.money, empty.network.servers
        self._server_cost = float((money.cpu + money.hop + money.power)[servers].mean())
        self._scarcity = np.zeros(ROWS)
        self._blocked = 0.0  # the recent share of requests that found no room

    def observe(self, sizer: Sizer, request: ChainRequest, chain: Chain) -> View | None:
        """Describe the next request, or return None if it fits nowhere."""
        if self.pools.meet(chain):
            self._scarcity = np.pad(self._scarcity, (0, ROWS * len(self.pools) - len(self._scarcity)))
        found = candidates(sizer, self.pools, self._scarcity, chain)
        if not found:
            rates = unhindered_rates(self.empty, self._plain, chain)
            self._blocked += (rates[0] > 0) * (1 - self._blocked) / 32
            self.history.record(request, chain, rates)
            return None
        self._blocked -= self._blocked / 32
        self.history.record(request, chain, found[0].rates * sizer.network.speeds[found[0].hosts])
        capacity = self.pools.capacity(sizer.network)
        outlook = self.history.outlook(capacity[0], capacity[1])
        pressure = outlook.load / np.maximum(outlook.room, 1e-3 * capacity[0] + 1e-12)
        self._note_scarcity(outlook.prices[1] + 0.2 * outlook.prices[2], pressure, capacity[0])
        priority = outlook.priority / outlook.mean_priority
        terms = self._terms(found, outlook, priority)
        state = self._state(found[0].use, terms[0], outlook, capacity, pressure)
        return View(state, terms, priority, found, outlook, capacity)

    def accept(self, request: ChainRequest, view: View) -> None:
        """Note that the request of `view` was placed."""
        self.history.accept(request, view.outlook.size)

    def _note_scarcity(self, prices: Floats, pressure: Floats, total: Floats) -> None:
        """Keep relative prices for the next search. Rows under pressure count before they bind."""
        servers = total[0]
        looming = (pressure / (pressure.max() + 1e-12)) ** 4 / (total + 1e-9)
        self._scarcity = prices * (servers / (prices @ total or 1.0))
        self._scarcity += looming * (0.2 * servers / (looming @ total or 1.0))

    def _terms(self, found: list[Candidate], outlook: Outlook, priority: float) -> Floats:
        use = np.array([each.use for each in found])
        excess = np.array([(each.strain, each.resource_cost, each.power_cost) for each in found])
        least_strain = excess[:, 0].min()
        excess -= excess.min(axis=0)
        stay = outlook.stay / outlook.mean_stay
        per_money = SERVER_WORTH * min(1.0, 2 * priority) / self._server_cost
        terms = np.empty((len(found), TERMS))
        terms[:, :PRIORITY] = use @ outlook.prices.T * (stay / outlook.mean_priority)
        terms[:, PRIORITY] = priority
        terms[:, SIZE] = (use[:, CPU] + use[:, NIC]) * (stay / outlook.mean_size)
        terms[:, STRAIN:] = excess * (priority / least_strain, per_money, per_money)
        return terms

    def _state(
        self, use: Floats, terms: Floats, outlook: Outlook, capacity: Floats, pressure: Floats
    ) -> Floats:
        total, free, awake = capacity
        tightest = int((pressure * (use > 0)).argmax())
        seen, known = self.history.seen, math.isfinite(outlook.remaining)
        priority, charges = terms[PRIORITY], terms[:PRIORITY].tolist()
        return np.array(
            [
                *(2 * charge / (charge + priority) - 1 for charge in charges),
                *(_log(0.05 + charge / terms[SIZE]) for charge in charges),
                2 * _log(pressure[tightest]),
                math.tanh(4 * (pressure[tightest] - 1)),
                2 * free[tightest] / (total[tightest] + 1e-12) - 1,
                _log(10 * use[tightest] / (free[tightest] + 1e-12)),
                _log(50 * outlook.mean_size / total[0]),
                _log(((outlook.load + use) / (awake + 1e-9))[use > 0].max()),
                _log(min(seen, 256) / 30),
                2 * known - 1,
                _log((outlook.remaining + 1) / outlook.mean_stay) if known else 0.0,
                _log(min(outlook.mean_stay, 1000) / 50),
                _log(min(seen / outlook.mean_stay, 10)),
                2 * outlook.leaving - 1,
                _log(outlook.stay / outlook.mean_stay),
                _log(priority),
                _log(outlook.size / outlook.mean_size),
                4 * self._blocked,
                float(len(self.pools) > 1),
            ]
        )
