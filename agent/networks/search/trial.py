"""Playing a workload for training, and scoring what came of it."""

from collections.abc import Collection, Mapping
from typing import NamedTuple, cast

from slicebed.agent.episode import Episode
from slicebed.agent.networks.search.beam import Beam
from slicebed.agent.networks.search.embedder import Effort, Embedder
from slicebed.agent.networks.search.features import Shape
from slicebed.agent.networks.search.inds_beam import Policy
from slicebed.agent.networks.search.network import PriceNetwork
from slicebed.agent.placer import Context
from slicebed.model.calibration import Calibration
from slicebed.model.cost import network_cost, network_revenue
from slicebed.model.placement import Placement, Slice
from slicebed.model.requests import NetworkRequest
from slicebed.model.schema import Floats, Id
from slicebed.model.workload import NetworkWorkload

# The reward is the gain over `beam` in acceptance, plus these weights times the other gains.
R2C_WEIGHT = 0.5
REVENUE_WEIGHT = 0.15
SHORTFALL_WEIGHT = 1.5  # Revenue below `beam`'s counts this much more.


class Tally(NamedTuple):
    """What a run earned."""

    accepted: int
    revenue: float
    r2c: float  # Revenue over cost, with each request weighted by its lifetime.


class Played(NamedTuple):
    """The requests that a run accepted, and the slices that ran together at its last arrival."""

    accepted: list[tuple[NetworkRequest, Placement]]
    running: list[Slice]

    def tally(self, failed: Collection[Id] = ()) -> Tally:
        """Add up the run. A request that `failed` on the testbed costs, and earns nothing."""
        count, revenue, earned, spent = 0, 0.0, 0.0, 0.0
        for request, placement in self.accepted:
            time = request.lifetime or 1.0
            spent += time * network_cost(request, placement)
            if request.id not in failed:
                income = network_revenue(request)
                count, revenue, earned = count + 1, revenue + income, earned + time * income
        return Tally(count, revenue, earned / spent if spent else 1.0)


class Trial:
    """One workload, to be played under many sets of weights and scored against `beam`."""

    def __init__(
        self, workload: NetworkWorkload, effort: Effort, calibration: Calibration | None = None
    ) -> None:
        self.workload, self._calibration = workload, calibration
        self._shape, self._embedder = (
            Shape.of(workload.substrate),
            Embedder(workload.substrate, effort),
        )
        self.baseline = self._run(Beam(Context.of(workload), self._embedder)).tally()

    def play(self, weights: Mapping[str, Floats]) -> Played:
        """Decide every request as `inds-beam` would with `weights`."""
        network = PriceNetwork(weights, self._shape)
        return self._run(Policy(network, self._embedder, self.workload.horizon))

    def reward(self, tally: Tally) -> float:
        """Score a run of this workload. `beam` scores 0."""
        accepted, revenue, r2c = (
            (mine - its) / its if its else 0.0
            for mine, its in zip(tally, self.baseline, strict=True)
        )
        shortfall = SHORTFALL_WEIGHT * min(revenue, 0.0)
        return accepted + R2C_WEIGHT * r2c + REVENUE_WEIGHT * revenue + shortfall

    def _run(self, placer: Beam | Policy) -> Played:
        """Step the episode that the Gymnasium environments run on, a whole request at a time."""
        episode = Episode(self.workload, self._calibration)
        accepted, arrivals = [], 0
        while True:
            request, remapping = cast(NetworkRequest, episode.request), episode.remapping
            decide = placer.remap if remapping else placer.place
            outcome = episode.book(decide(request, episode.resources))
            if isinstance(outcome, Placement) and not remapping:
                accepted.append((request, outcome))
            arrivals += not remapping
            if arrivals == len(self.workload.requests):
                return Played(accepted, list(episode.resources.slices.values()))
            episode.advance()
