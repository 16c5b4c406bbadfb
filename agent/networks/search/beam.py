"""`beam`: the search alone, for the shortest paths in all."""

import numpy as np
from pydantic import Field

from slicebed.agent.networks.search.embedder import Effort, Embedder
from slicebed.agent.placer import Context, Placer, read_options
from slicebed.model.cost import network_cost
from slicebed.model.ledger import Resources
from slicebed.model.placement import Outcome, Rejection
from slicebed.model.requests import NetworkRequest
from slicebed.model.schema import Amount, Floats, Record

# A full node or link costs this much more than an empty one, which settles ties and little else.
TIE_BREAK = 0.01


class SearchOptions(Record):
    """The options of `beam` and `inds-beam`."""

    width: int = Field(default=64, ge=1, le=4096)
    """How many partial embeddings the main pass keeps at each level."""


class BeamOptions(SearchOptions):
    """The options of `beam`."""

    max_cost: Amount | None = None
    """Refuse a new request whose CPU and bandwidth × hops add up to more than this."""


class Beam(Placer[NetworkRequest]):
    """Gives each request the embedding of least bandwidth × hops that the search finds."""

    kind = "networks"
    takes_options = True

    def __init__(self, context: Context, embedder: Embedder | None = None) -> None:
        super().__init__(context)
        options = read_options(BeamOptions, context.options, "beam")
        self.embedder = embedder or Embedder(context.substrate, Effort.full(options.width))
        self._max_cost = options.max_cost

    def place(self, request: NetworkRequest, resources: Resources) -> Outcome:
        outcome = self.remap(request, resources)
        if isinstance(outcome, Rejection) or self._max_cost is None:
            return outcome
        if (cost := network_cost(request, outcome)) > self._max_cost:
            return Rejection(f"it would cost {cost:g}, and max_cost is {self._max_cost:g}")
        return outcome

    def remap(self, request: NetworkRequest, resources: Resources) -> Outcome:
        demand = request.demand
        bw_for_cpu = (demand.bw.sum() or 1.0) / (demand.cpu.sum() or 1.0)
        node_price = TIE_BREAK * bw_for_cpu * _used(resources.free_cpu, resources.total_cpu)
        link_price = 1 + TIE_BREAK * _used(resources.free_bw, resources.total_bw)
        found = self.embedder.embed(demand, resources, node_price, link_price)
        return found if isinstance(found, Rejection) else found.placement


def _used(free: Floats, total: Floats) -> Floats:
    share: Floats = 1 - np.maximum(np.minimum(free, total), 0.0) / np.maximum(total, 1e-300)
    return share
