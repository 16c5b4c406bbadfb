"""What the network sees of a request: features of the state, and terms for each candidate.

Every input is a ratio, so that one set of weights serves any size of substrate and any units of
time, money and priority.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slicebed.agent.chains.candidates import Candidate, candidates
from slicebed.agent.chains.forecast import OUTLOOKS, History, Outlook
from slicebed.agent.chains.placer import KEPT, fit_or_move
from slicebed.agent.chains.pools import OUT, ROWS, Pools
from slicebed.agent.chains.search import search
from slicebed.model.placement import Outcome, Placement
from slicebed.model.requests import ChainRequest
from slicebed.model.schema import Floats
from slicebed.model.sizing import Sizer
from slicebed.model.sizing_routes import Chain, Tariff

MOST_CANDIDATES = 4
FEATURES = 2 * len(OUTLOOKS) + 17
EXPECTED = OUTLOOKS.index((1.0, 1.0))
STRAIN, RESOURCE_COST, POWER_COST = range(len(OUTLOOKS), len(OUTLOOKS) + 3)
TERMS = POWER_COST + 1
"""A candidate's terms: its charge under each outlook, then the three named above.

Those three count only what exceeds the least of any candidate, so that a request is never turned
away unless some outlook expects a shortage.
"""
OBSERVATION = FEATURES + 1 + MOST_CANDIDATES * TERMS

SERVER_WORTH = 0.325
"""The cost of a full server, in mean priorities. At the paper's prices it makes η₂ = 0.001."""

_MOST_CHARGE = 5.0  # times the priority
_CALM = 0.5  # Nothing is scarce while the expected demand is under this share of every row's room.
_WAKING = (
    1.0  # Past this multiple of the room on servers that are on, another will be needed anyway.
)


class View(NamedTuple):
    """One decision. `priority` and `terms` are in mean priorities."""

    request: ChainRequest
    chain: Chain
    candidates: list[Candidate]
    priority: float
    size: float  # as `Outlook.size`
    terms: Floats  # (candidates, TERMS)
    observation: NDArray[np.float32]
    """The state's `FEATURES`, the priority, then each candidate's terms; the first fills up."""


def _log(ratio: float) -> float:
    """A logarithm, cut to the range that training covers and scaled to about ±1."""
    return math.log(min(max(ratio, 1e-3), 1e3)) / 3


class Observer:
    """Follows one run, and describes each request in turn. `empty` has nothing placed on it."""

    def __init__(self, empty: Sizer, horizon: int | None) -> None:
        self.empty, self.pools = empty, Pools(empty.network)
        self.history = History(self.pools, horizon)
        money, servers, speeds = empty.money, empty.network.servers, empty.network.speeds
        self._plain = Tariff(speeds, speeds, 0 * speeds, 0 * speeds, money.tolls)
        self._server_cost = float((money.cpu + money.hop + money.power)[servers].mean())
        self._scarcity = np.zeros(ROWS)
        self._calm = True
        self._blocked = 0.0  # the recent share of requests that found no room

    def observe(self, sizer: Sizer, request: ChainRequest) -> View | None:
        """Describe the next request, or return None if it fits nowhere."""
        chain = sizer.chain(request)
        if self.pools.meet(chain):
            self._scarcity = np.pad(
                self._scarcity, (0, ROWS * len(self.pools) - len(self._scarcity))
            )
        found = candidates(sizer, self.pools, self._scarcity, chain, calm=self._calm)
        if not found:
            rates = self.unhindered_rates(chain)
            self._blocked += (rates[0] > 0) * (1 - self._blocked) / 32
            self.history.record(request, chain, rates)
            return None
        self._blocked -= self._blocked / 32
        self.history.record(request, chain, found[0].rates * sizer.network.speeds[found[0].hosts])
        capacity = self.pools.capacity(sizer.network)
        outlook = self.history.outlook(capacity[0], capacity[1])
        pressure = outlook.load / np.maximum(outlook.room, 1e-3 * capacity[0] + 1e-12)
        self._note_scarcity(outlook.prices[1] + 0.2 * outlook.prices[2], pressure, capacity[0])
        self._calm = pressure.max() < _CALM and self._blocked < 0.01
        priority = outlook.priority / outlook.mean_priority
        terms = self._terms(found, outlook, priority)
        if (outlook.load[:OUT] > _WAKING * capacity[2, :OUT]).any():
            terms[:, POWER_COST] = 0.0
        observation = np.empty(OBSERVATION, np.float32)
        observation[:FEATURES] = self._state(found[0].use, terms[0], outlook, capacity, pressure)
        observation[FEATURES] = priority
        slots = observation[FEATURES + 1 :].reshape(MOST_CANDIDATES, TERMS)
        slots[: len(found)], slots[len(found) :] = terms, terms[0]
        return View(request, chain, found, priority, outlook.size, terms, observation)

    def carry_out(self, sizer: Sizer, view: View, action: int) -> Outcome:
        """Route and size the candidate numbered `action`. Any other number rejects the request."""
        if action >= len(view.candidates):
            return KEPT
        chosen = view.candidates[action]
        outcome = fit_or_move(sizer, view.chain, chosen.hosts, chosen.tariff)
        if isinstance(outcome, Placement):
            self.history.accept(view.request, view.size)
        return outcome

    def unhindered_rates(self, chain: Chain) -> Floats:
        """The real rates that `chain` would get on the empty network; zeros if it does not fit."""
        hosts, rates = np.zeros(len(chain.cpu), np.int64), np.zeros(len(chain.cpu))
        fits, _ = search(self.empty.network, chain, self._plain, hosts, rates)
        return rates * self.empty.network.speeds[hosts] if fits else np.zeros(len(rates))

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
        charges = use @ outlook.prices.T * (stay / outlook.mean_priority)
        terms[:, :STRAIN] = charges / np.maximum(charges.min(axis=0) / (_MOST_CHARGE * priority), 1)
        terms[:, STRAIN:] = excess * (priority / least_strain, per_money, per_money)
        return np.minimum(terms, 2 * _MOST_CHARGE * priority)

    def _state(
        self, use: Floats, terms: Floats, outlook: Outlook, capacity: Floats, pressure: Floats
    ) -> Floats:
        total, free, awake = capacity
        tightest = int((pressure * (use > 0)).argmax())
        seen, known = self.history.seen, math.isfinite(outlook.remaining)
        priority, charges = outlook.priority / outlook.mean_priority, terms[:STRAIN].tolist()
        size = outlook.size / outlook.mean_size * outlook.stay / outlook.mean_stay
        return np.array(
            [
                *(2 * charge / (charge + priority) - 1 for charge in charges),
                *(_log(0.05 + charge / size) for charge in charges),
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
