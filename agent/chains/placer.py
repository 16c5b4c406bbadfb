"""What the built-in placers of chains share."""

from abc import abstractmethod

import numpy as np

from slicebed.agent.chains.search import search
from slicebed.agent.placer import Context, Placer
from slicebed.model.ledger import Ledger, Resources
from slicebed.model.placement import Outcome, Rejection
from slicebed.model.requests import ChainRequest, Vnf
from slicebed.model.schema import Ints
from slicebed.model.sizing import Allocator, Sizer
from slicebed.model.sizing_routes import Chain, Tariff
from slicebed.model.workload import ChainWorkload

TRIAL = ChainRequest(
    id=0,
    rate=1,
    packet_bits=1,
    deadline=1,
    lifetime=1,  # A request that leaves needs one kernel more.
    vnfs=(Vnf(name="", cpu_pps=1e6, link_pps=1e6),),
)
EFFORT = 400
"""Nodes of the search for whole rates. More would mostly go on proving the best rates best."""

FULL = Rejection("the servers and links that it may use have no room left for it")
KEPT = Rejection("the capacity that is left is kept for requests of more worth")


def fit_or_move(sizer: Sizer, chain: Chain, hosts: Ints, tariff: Tariff) -> Outcome:
    """Size `chain` on `hosts` or, as BSAGD may need more room than they have, on roomier ones."""
    outcome = sizer.fit(chain, hosts, tariff, EFFORT)
    if isinstance(outcome, Rejection):
        hurried, others = chain._replace(deadline=0.8 * chain.deadline), hosts.copy()
        if search(sizer.network, hurried, tariff, others, np.empty(len(hosts)))[0]:
            return sizer.fit(chain, others, tariff, EFFORT)
    return outcome


class ChainPlacer(Placer[ChainRequest]):
    """A placer that works through a `Sizer`. A subclass's constructor ends with `warm_up`."""

    kind = "chains"
    takes_options = True

    def __init__(
        self, context: Context, allocator: Allocator = "exact", flavour: float = 0.0
    ) -> None:
        super().__init__(context)
        bare = ChainWorkload.model_construct(substrate=context.substrate, requests=())
        empty = Ledger(bare, context.calibration).resources
        self.empty = Sizer(empty, context.prices, context.calibration, allocator, flavour)
        """The substrate with nothing on it."""
        self.sizer = self.empty

    def warm_up(self) -> None:
        """Load the kernels by deciding a request, and forget it."""
        self.forget()
        self.decide(TRIAL)
        self.forget()

    @abstractmethod
    def forget(self) -> None:
        """Return to the state before the first request."""

    @abstractmethod
    def decide(self, request: ChainRequest) -> Outcome:
        """Decide `request` within `self.sizer`."""

    def place(self, request: ChainRequest, resources: Resources) -> Outcome:
        if resources is not self.sizer.resources:
            context, empty = self.context, self.empty
            self.sizer = Sizer(
                resources,
                context.prices,
                context.calibration,
                empty.allocator,
                empty.network.flavour,
            )
        return self.decide(request)

    def no_room(self, chain: Chain, otherwise: Rejection = FULL) -> Rejection:
        """Say whether a chain for which no hosts were found could ever be placed."""
        network, money = self.empty.network, self.empty.money
        hosts, rates = np.zeros(len(chain.cpu), np.int64), np.empty(len(chain.cpu))
        if search(network, chain, money, hosts, rates)[0]:
            return otherwise
        outcome = self.empty.fit(chain, chain.allowed.argmax(axis=1))
        cause = outcome.reason if isinstance(outcome, Rejection) else "no hosts were found"
        return Rejection(f"it does not fit even an empty network: {cause}")
