"""`beam`: the search alone, with every link at one price and every request welcome."""

import numpy as np
from pydantic import Field

from slicebed.agent.networks.search.embedder import Effort, Embedder
from slicebed.agent.placer import Context, Placer, read_options
from slicebed.model.ledger import Resources
from slicebed.model.placement import Outcome, Rejection
from slicebed.model.requests import NetworkRequest
from slicebed.model.schema import Record


class SearchOptions(Record):
    """The options of `beam` and `inds-beam`."""

    width: int = Field(default=64, ge=1, le=4096)
    """How many partial embeddings the main pass keeps at each level."""


class Beam(Placer[NetworkRequest]):
    """Gives each request the embedding of least bandwidth × hops that the search finds."""

    kind = "networks"
    takes_options = True

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        options, substrate = read_options(SearchOptions, context.options, "beam"), context.substrate
        self.embedder = Embedder(substrate, Effort.full(options.width))
        # A request takes the same CPU wherever it goes, so nodes need no price.
        self.prices = np.zeros(len(substrate.nodes)), np.ones(len(substrate.links))

    def place(self, request: NetworkRequest, resources: Resources) -> Outcome:
        found = self.embedder.embed(request.demand, resources, *self.prices)
        return found if isinstance(found, Rejection) else found.placement
