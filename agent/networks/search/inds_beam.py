"""`inds-beam`: a graph network sets prices and a limit, and the beam search embeds."""

import math

from slicebed.agent.networks.search.beam import SearchOptions
from slicebed.agent.networks.search.embedder import Effort, Embedder, Embedding
from slicebed.agent.networks.search.features import Shape
from slicebed.agent.networks.search.history import History
from slicebed.agent.networks.search.network import SHAPES, Layers, PriceNetwork
from slicebed.agent.placer import Context, Placer, read_options
from slicebed.agent.weights import Weights, load_weights
from slicebed.model.errors import InputError
from slicebed.model.ledger import Resources
from slicebed.model.placement import Outcome, Rejection
from slicebed.model.requests import NetworkRequest

AGENT = "inds-beam"
LONG_HOLD = 3.0  # times a typical request's stay


class Policy:
    """One run's decisions under one set of weights, in placing and in training alike."""

    def __init__(self, network: PriceNetwork, embedder: Embedder, horizon: int | None) -> None:
        self.network, self.embedder, self.history = network, embedder, History(horizon)
        self.lasting = 0.0
        """The latest estimate of the share of requests that will outlast the run."""

    def place(self, request: NetworkRequest, resources: Resources) -> Outcome:
        """Embed a new request, unless it would cost later requests more than it is worth."""
        self.history.observe(request)
        found, limit = self._search(request, resources)
        if isinstance(found, Rejection):
            self.history.record(failed=True, refused=False)
            return found
        refused = found.cost > limit
        self.history.record(failed=False, refused=refused)
        if refused:
            return Rejection("it fits, but would keep out later requests that are worth more")
        return found.placement

    def remap(self, request: NetworkRequest, resources: Resources) -> Outcome:
        """Embed a running request again. It has been admitted, so no price is too high."""
        if not self.history.seen:
            self.history.observe(request)
        found, _ = self._search(request, resources)
        return found if isinstance(found, Rejection) else found.placement

    def _search(
        self, request: NetworkRequest, resources: Resources
    ) -> tuple[Embedding | Rejection, float]:
        demand, outlook = request.demand, self.history.outlook(request, resources)
        self.lasting = outlook.lasting
        node_price, link_price, limit = self.network.quote(outlook, resources, demand.bw.sum())
        # A wasted hop costs most where it is held longest, so those get a harder search.
        thorough = outlook.lasting > 0.5 or outlook.hold > LONG_HOLD
        found = self.embedder.embed(demand, resources, node_price, link_price, thorough)
        return found, limit if outlook.may_refuse else math.inf


class IndsBeam(Placer[NetworkRequest]):
    """The default placer of virtual networks."""

    kind = "networks"
    takes_options = True

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        options, substrate = read_options(SearchOptions, context.options, AGENT), context.substrate
        layers = layers_of(load_weights(context.weights, AGENT), str(context.weights))
        self.policy = Policy(
            PriceNetwork(layers, Shape.of(substrate)),
            Embedder(substrate, Effort.full(options.width)),
            context.horizon,
        )

    def place(self, request: NetworkRequest, resources: Resources) -> Outcome:
        return self.policy.place(request, resources)

    def remap(self, request: NetworkRequest, resources: Resources) -> Outcome:
        return self.policy.remap(request, resources)


def layers_of(weights: Weights, source: str) -> Layers:
    """Return the network's layers, once they are known to have the shapes that it needs."""
    if {name: array.shape for name, array in weights.arrays.items()} != SHAPES:
        raise InputError(f"{source}: these weights do not fit this version's {AGENT} network")
    return weights.arrays
