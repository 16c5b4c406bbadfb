"""Playing a workload for training, and scoring what came of it."""

from typing import NamedTuple, cast

from slicebed.agent.episode import Episode
from slicebed.agent.networks.search.beam import Beam
from slicebed.agent.networks.search.embedder import Effort, Embedder
from slicebed.agent.networks.search.features import Shape
from slicebed.agent.networks.search.inds_beam import Policy
from slicebed.agent.networks.search.network import Layers, PriceNetwork
from slicebed.agent.placer import Context
from slicebed.model.calibration import Calibration
from slicebed.model.cost import network_cost, network_revenue
from slicebed.model.placement import Placement, Slice
from slicebed.model.requests import NetworkRequest
from slicebed.model.workload import NetworkWorkload


class Tally(NamedTuple):
    """What a run earned."""

    accepted: float
    revenue: float
    r2c: float  # Revenue over cost, with each request weighted by its lifetime.


# The reward adds up the relative gains over `beam`. Up to a small lead each counts extra, so that
# no figure is bought with another.
GAIN_WEIGHTS = Tally(accepted=1.0, revenue=0.0, r2c=1.2)
EXTRA_WEIGHTS = Tally(accepted=1.5, revenue=1.6, r2c=1.0)
SMALL_LEAD = 0.03


class Played(NamedTuple):
    """A finished run."""

    tally: Tally
    running: list[Slice]  # at its last arrival
    lasting: float  # the mean share of requests that were expected to outlast it


class Trial:
    """One workload, to be played under many sets of weights and scored against `beam`."""

    def __init__(
        self, workload: NetworkWorkload, effort: Effort, calibration: Calibration | None = None
    ) -> None:
        self.workload, self._calibration = workload, calibration
        self._shape = Shape.of(workload.substrate)
        self._embedder = Embedder(workload.substrate, effort)
        self.baseline = self._run(Beam(Context.of(workload), self._embedder)).tally

    def play(self, weights: Layers) -> Played:
        """Decide every request as `inds-beam` would with `weights`."""
        network = PriceNetwork(weights, self._shape)
        return self._run(Policy(network, self._embedder, self.workload.horizon))

    def reward(self, tally: Tally, delivered: float = 1.0) -> float:
        """Score a run in which the share `delivered` of the slices worked. `beam` scores 0."""
        parts = zip(tally, self.baseline, GAIN_WEIGHTS, EXTRA_WEIGHTS, strict=True)
        reward = 0.0
        for mine, its, weight, extra in parts:
            gain = delivered * mine / its - 1 if its else 0.0
            reward += weight * gain + extra * min(gain, SMALL_LEAD)
        return reward

    def _run(self, placer: Beam | Policy) -> Played:
        """Step the episode that the Gymnasium environments run on, a whole request at a time."""
        episode, count = Episode(self.workload, self._calibration), len(self.workload.requests)
        arrivals, accepted, revenue, earned, spent, lasting = 0, 0, 0.0, 0.0, 0.0, 0.0
        while True:
            request = cast(NetworkRequest, episode.request)
            if episode.remapping:
                episode.book(placer.remap(request, episode.resources))
            else:
                outcome = episode.book(placer.place(request, episode.resources))
                arrivals += 1
                lasting += placer.lasting / count if isinstance(placer, Policy) else 0.0
                if isinstance(outcome, Placement):
                    income, time = network_revenue(request), request.lifetime or 1.0
                    accepted, revenue = accepted + 1, revenue + income
                    earned += time * income
                    spent += time * network_cost(request, outcome)
            if arrivals == count:
                tally = Tally(accepted, revenue, earned / spent if spent else 1.0)
                return Played(tally, list(episode.resources.slices.values()), lasting)
            episode.advance()
