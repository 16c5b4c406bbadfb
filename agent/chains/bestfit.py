"""Best fit with an admission threshold."""

import numpy as np

from slicebed.agent.chains.placer import KEPT, TRIAL, ChainPlacer, fit_or_move
from slicebed.agent.chains.search import search, tightest_fit
from slicebed.agent.placer import Context, read_options
from slicebed.model.jit import kernel
from slicebed.model.placement import Outcome
from slicebed.model.requests import ChainRequest
from slicebed.model.schema import Amount, Floats, Record, Share
from slicebed.model.sizing import Allocator
from slicebed.model.sizing_routes import Chain, Network

DEFAULT_THRESHOLD = 0.9


class Options(Record):
    threshold: Share | None = None
    """The utilisation above which requests of low worth are turned away; 1 admits all that fit."""
    margin: Amount = 1.5
    """With a horizon, room is left for this many times the worthy requests still expected."""
    allocator: Allocator = "exact"


@kernel
def _spread_demand(network: Network, chain: Chain, rates: Floats, demand: Floats) -> None:
    """Add each VNF's CPU and interface to `demand` (2, nodes), evenly over its servers.

    The gateway's column counts Mbit/s.
    """
    for j in range(len(rates)):
        each = rates[j] / chain.allowed[j].sum()
        for server in network.servers:
            if chain.allowed[j, server]:
                demand[0, server] += each * chain.cpu[j]
                demand[1, server] += each * chain.nic[j]
    demand[0, network.gateway] += rates[-1] * chain.mbit


@kernel
def _utilisation(network: Network, chain: Chain, extra: Floats) -> float:
    """The utilisation, with `extra` demand, of the fullest thing that a chain needs.

    That is the CPU or the interfaces of the servers open to one VNF, or the gateway's links.
    """
    free, total = -extra[0, network.gateway], 0.0
    for entry in range(network.first[network.gateway], network.first[network.gateway + 1]):
        inward = network.channels[entry] ^ 1
        free += network.free_bw[inward]
        total += network.total_bw[inward]
    least = free / max(total, 1e-12)
    for allowed in chain.allowed:
        count = cpu = nic = 0.0
        for server in network.servers:
            if allowed[server]:
                count += 1.0
                cpu += network.free_cpu[server] - extra[0, server]
                nic += network.free_nic[server] - extra[1, server]
        least = min(least, cpu / count, nic / count)
    return float(1.0 - least)


class BestFit(ChainPlacer):
    """Takes the placement of least resource cost, and of equal ones that on the fullest servers.

    A request is worthy if its priority, for the capacity and time that it takes, is at least the
    average so far. The others are admitted only up to a threshold of utilisation. Where requests
    stay and the horizon is known, the threshold leaves room for the worthy ones still expected.
    """

    def __init__(self, context: Context) -> None:
        self.options = read_options(Options, context.options, "bestfit")
        super().__init__(context, self.options.allocator)
        self._tariff = self.empty.money._replace(power=np.zeros(len(context.substrate.nodes)))
        self.warm_up()
        _utilisation(self.empty.network, self.empty.chain(TRIAL), self._worthy_demand)

    def forget(self) -> None:
        self._seen = self._leavers = 0
        self._priority = self._held = self._lifetimes = 0.0
        self._worthy_demand = np.zeros((2, len(self.context.substrate.nodes)))

    def decide(self, request: ChainRequest) -> Outcome:
        self._seen += 1
        network, chain = self.sizer.network, self.sizer.chain(request)
        hosts, rates = np.zeros(len(chain.cpu), np.int64), np.empty(len(chain.cpu))
        tariff = tightest_fit(network, self._tariff)
        if not search(network, chain, tariff, hosts, rates)[0]:
            return self.no_room(chain)
        if self._count_worthy(request, float(max(rates @ chain.cpu, rates @ chain.nic))):
            _spread_demand(network, chain, rates, self._worthy_demand)
        elif self._over_threshold(chain, rates):
            return KEPT
        return fit_or_move(self.sizer, chain, hosts, tariff)

    def _count_worthy(self, request: ChainRequest, held: float) -> bool:
        """Add a request that holds so many servers to the averages; return whether it is worthy."""
        if request.lifetime:
            self._lifetimes += request.lifetime
            self._leavers += 1
            held *= request.lifetime * self._leavers / self._lifetimes
        self._priority += request.priority
        self._held += held
        return request.priority * self._held >= self._priority * held * (1 - 1e-9)

    def _over_threshold(self, chain: Chain, rates: Floats) -> bool:
        remaining = (self.context.horizon or 0) - self._seen
        if self.options.threshold or self._leavers or remaining < 0:
            threshold, expected = self.options.threshold or DEFAULT_THRESHOLD, 0.0
        else:
            threshold, expected = 1.0, self.options.margin * remaining / self._seen
        extra = expected * self._worthy_demand
        _spread_demand(self.sizer.network, chain, rates, extra)
        return _utilisation(self.sizer.network, chain, extra) > threshold + 1e-9
