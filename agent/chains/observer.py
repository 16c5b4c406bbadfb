"""Following a run of requests, and putting each to the network as a choice among candidates."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slicebed.agent.chains.candidates import Candidates, candidates
from slicebed.agent.chains.features import appraise
from slicebed.agent.chains.forecast import History
from slicebed.agent.chains.placer import KEPT, fit_or_move
from slicebed.agent.chains.pools import ROWS, Pools
from slicebed.agent.chains.search import search
from slicebed.model.placement import Outcome, Placement
from slicebed.model.requests import ChainRequest
from slicebed.model.schema import Floats
from slicebed.model.sizing import Sizer
from slicebed.model.sizing_routes import Chain, Tariff

_CALM = 0.5  # Nothing is scarce while the expected demand is under this share of every row's room.


class View(NamedTuple):
    """One decision. `priority` and `terms` are in mean priorities."""

    request: ChainRequest
    chain: Chain
    candidates: Candidates
    priority: float
    size: float  # as `Outlook.size`
    terms: Floats  # (candidates, TERMS)
    observation: NDArray[np.float32]


class Observer:
    """Follows one run, and describes each request in turn. `empty` has nothing placed on it."""

    def __init__(self, empty: Sizer, horizon: int | None) -> None:
        self.empty, self.pools = empty, Pools(empty.network)
        self.history = History(self.pools, horizon)
        money, servers, speeds = empty.money, empty.network.servers, empty.network.speeds
        self._plain = Tariff(speeds, speeds, 0 * speeds, 0 * speeds, money.tolls)
        server_cost = (money.cpu + money.hop + money.power)[servers].mean()
        self._units = np.array([1.0, server_cost, server_cost])  # of a candidate's bill
        self._scarcity = np.zeros(ROWS)
        self._calm = True
        self._blocked = 0.0  # the recent share of requests that found no room

    def observe(self, sizer: Sizer, request: ChainRequest) -> View | None:
        """Describe the next request, or return None if it fits nowhere."""
        chain = sizer.chain(request)
        if added := self.pools.meet(chain):
            self._scarcity = np.append(self._scarcity, np.zeros(ROWS * added))
        capacity = self.pools.capacity(sizer.network)
        found = candidates(sizer, self.pools, self._scarcity, capacity, chain, calm=self._calm)
        if not len(found.hosts):
            rates = self.unhindered_rates(chain)
            self._blocked += float(rates[0] > 0) * (1 - self._blocked) / 32
            self.history.record(request, chain, rates)
            return None
        self._blocked -= self._blocked / 32
        self.history.record(request, chain, found.rates[0] * sizer.network.speeds[found.hosts[0]])
        pressure, priority, size, terms, observation = appraise(
            self.history.past,
            capacity,
            found.uses,
            found.bills / self._units,
            self._blocked,
            not sizer.network.flavour,  # Flavours are too large for the benefit of the doubt.
            self._scarcity,
        )
        self._calm = pressure < _CALM and self._blocked < 0.01
        return View(request, chain, found, priority, size, terms, observation)

    def carry_out(self, sizer: Sizer, view: View, action: int) -> Outcome:
        """Route and size the candidate numbered `action`. Any other number rejects the request."""
        found = view.candidates
        if action >= len(found.hosts):
            return KEPT
        outcome = fit_or_move(sizer, view.chain, found.hosts[action], found.tariff(action))
        if isinstance(outcome, Placement):
            self.history.accept(view.request, view.size)
        return outcome

    def unhindered_rates(self, chain: Chain) -> Floats:
        """The real rates that `chain` would get on the empty network; zeros if it does not fit."""
        hosts, rates = np.zeros(len(chain.cpu), np.int64), np.zeros(len(chain.cpu))
        fits, _ = search(self.empty.network, chain, self._plain, hosts, rates)
        return rates * self.empty.network.speeds[hosts] if fits else np.zeros(len(rates))
