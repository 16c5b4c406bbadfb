"""The Gymnasium environments for chains. Routing and sizing are sub-actions of both."""

from typing import cast

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from slicebed.agent.chains.assignment import Assignment, Layout
from slicebed.agent.chains.features import MOST_CANDIDATES, OBSERVATION
from slicebed.agent.chains.observer import Observer, View
from slicebed.agent.environment import PlacementEnv, Workloads
from slicebed.agent.measured.verdicts import chain_verdict
from slicebed.model.calibration import Calibration
from slicebed.model.cost import power_cost, server_cost, traffic_cost
from slicebed.model.ledger import Ledger, Resources
from slicebed.model.placement import Outcome, Placement, Rejection, Slice
from slicebed.model.probe import Probe
from slicebed.model.requests import ChainRequest
from slicebed.model.schema import Flags
from slicebed.model.sizing import Allocator, Sizer
from slicebed.model.workload import ChainWorkload

COST_WEIGHT = 0.001
"""η₂ of Eq. 26; η₁ is 1."""

_MASKS = np.tri(MOST_CANDIDATES + 1, k=-1, dtype=np.bool_)  # for each number of candidates
_MASKS[:, -1] = True


class ChainEnv(PlacementEnv[NDArray[np.float32]]):
    """A step gives the next VNF a server, or rejects the request; see `Assignment`.

    An accepted chain earns its priority if it meets its deadline, less `COST_WEIGHT` times its
    cost (Eq. 26). `allocator` and `flavour` say how it is sized, as for a `Sizer`.
    """

    kind = "chains"
    workload: ChainWorkload
    sizer: Sizer

    def __init__(
        self,
        workloads: Workloads,
        *,
        probe: Probe | None = None,
        seconds: float = 1.0,
        calibration: Calibration | None = None,
        allocator: Allocator = "exact",
        flavour: float = 0.0,
        layout: Layout | None = None,
    ) -> None:
        self._sizing, self._given_layout = (allocator, flavour), layout
        self._resources: Resources | None = None
        super().__init__(workloads, probe=probe, seconds=seconds, calibration=calibration)

    @property
    def request(self) -> ChainRequest:
        """The request to decide."""
        assert isinstance(self.episode.request, ChainRequest)
        return self.episode.request

    def action_masks(self) -> Flags:
        return self._assignment.mask.copy()

    def _define_spaces(self) -> None:
        self.layout = self._given_layout or Layout.of(self.workload)
        self.observation_space = spaces.Box(0, 2, (self.layout.size,), np.float32)
        self.action_space = cast(spaces.Space[int], spaces.Discrete(self.layout.servers + 1))

    def _begin(self) -> None:
        if self._resources is not self.episode.resources:
            self._resources, self.decided = self.episode.resources, -1
            self.sizer = self._sizer_on(self._resources)
        self.decided += 1
        self._present()

    def _sizer_on(self, resources: Resources) -> Sizer:
        return Sizer(resources, self.workload.prices, self.calibration, *self._sizing)

    def _present(self) -> None:
        progress = self.decided / self.workload.horizon if self.workload.horizon else 0.0
        self._assignment = Assignment(self.layout, self.sizer, self.request, progress)

    def _observe(self) -> NDArray[np.float32]:
        return self._assignment.observation.copy()

    def _choose(self, action: int) -> Outcome | None:
        return self._assignment.choose(action)

    def _act(self, action: int) -> tuple[float, Outcome | None]:
        outcome = self._choose(action)
        if not isinstance(outcome, Placement):
            return 0.0, outcome
        setting, tenants = (self.substrate, self.workload.prices), self.sizer.network.tenants
        cost = power_cost([host for host in outcome.hosts if not tenants[host]], *setting)
        cost += server_cost(self.request, outcome, *setting)
        cost += traffic_cost(self.request, outcome, *setting)
        return -COST_WEIGHT * cost, outcome

    def _settle(self, outcome: Outcome, reward: float) -> float:
        if isinstance(outcome, Rejection):
            return 0.0
        if self.probe:
            chain = Slice(self.request, outcome)
            (trace,) = self._measure(self.probe, [chain])
            known = self.calibration or Calibration()
            if len(trace.sent) and not chain_verdict(chain, trace, self.substrate, known).met:
                return reward
        return reward + self.request.priority


class CandidateEnv(ChainEnv):
    """A step takes one of a request's candidate placements, or with the last action rejects it.

    The observation is `View.observation`, whose shape is the same on every substrate.
    """

    view: View | None
    """The present decision; None if the request fits nowhere."""

    def action_masks(self) -> Flags:
        mask: Flags = _MASKS[len(self.view.candidates.hosts) if self.view else 0].copy()
        return mask

    def _define_spaces(self) -> None:
        self.observation_space = spaces.Box(-1e6, 1e6, (OBSERVATION,), np.float32)
        self.action_space = cast(spaces.Space[int], spaces.Discrete(MOST_CANDIDATES + 1))

    def _present(self) -> None:
        if self.decided == 0:
            empty = self._sizer_on(Ledger(self.workload, self.calibration).resources)
            self.observer = Observer(empty, self.workload.horizon)
        self.view = None
        if not self.episode.over:
            self.view = self.observer.observe(self.sizer, self.request)

    def _observe(self) -> NDArray[np.float32]:
        return self.view.observation if self.view else np.zeros(OBSERVATION, np.float32)

    def _choose(self, action: int) -> Outcome:
        if self.view is None:
            return Rejection("it fits nowhere")
        return self.observer.carry_out(self.sizer, self.view, action)
