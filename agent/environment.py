"""What the Gymnasium environments share. Importing this module registers their ids."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, ClassVar

import gymnasium

from slicebed.agent.episode import Episode
from slicebed.model.calibration import Calibration
from slicebed.model.errors import InputError, Overloaded
from slicebed.model.placement import Outcome, Placement, Slice
from slicebed.model.probe import Probe, Trace
from slicebed.model.schema import Flags, Kind
from slicebed.model.workload import Workload
lazy from slicebed.model.reading import WorkloadSource, as_workload

type Workloads = WorkloadSource | Callable[[int], Workload]
"""One workload, its file, or a function from a seed to fresh requests on one substrate."""

MEASUREMENT_TRIES = 3

gymnasium.register("slicebed/Chains-v0", "slicebed.agent.chains.environment:ChainEnv")
gymnasium.register("slicebed/ChainCandidates-v0", "slicebed.agent.chains.environment:CandidateEnv")
gymnasium.register("slicebed/Networks-v0", "slicebed.agent.networks.environment:NetworkEnv")


def workload_source(workloads: Workloads) -> Callable[[int], Workload]:
    """Return a function from a seed to an episode's workload."""
    if callable(workloads):
        return workloads
    workload = as_workload(workloads)
    return lambda seed: workload


class PlacementEnv[Observation](gymnasium.Env[Observation, int], ABC):
    """An episode is one workload, and a request takes one step or several.

    With a `probe`, each accepted request carries traffic for `seconds` of model time, and what
    happens to its packets decides the reward. `calibration` corrects the declared capacities.
    """

    kind: ClassVar[Kind]
    episode: Episode

    def __init__(
        self,
        workloads: Workloads,
        *,
        probe: Probe | None = None,
        seconds: float = 1.0,
        calibration: Calibration | None = None,
    ) -> None:
        if not seconds > 0:
            raise InputError(f"a measurement lasts more than 0 seconds, not {seconds:g}")
        self.probe, self.seconds, self.calibration = probe, seconds, calibration
        self._draw = workload_source(workloads)
        self.workload = self._of_this_kind(self._draw(0))
        self.substrate = self.workload.substrate
        self._define_spaces()
        self._under_way = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Start on an empty substrate, with `options["workload"]` if there is one."""
        super().reset(seed=seed)
        workload = (options or {}).get("workload") or self._draw(self._fresh_seed())
        if (workload.substrate.nodes, workload.substrate.links) != (
            self.substrate.nodes,
            self.substrate.links,
        ):
            raise InputError(
                "every workload of one environment must have the same substrate; "
                'draw them with substrate={"seed": 0}'
            )
        self.workload = self._of_this_kind(workload)
        self.episode = Episode(workload, self.calibration)
        self._begin()
        self._under_way = True
        return self._observe(), {}

    def step(self, action: int) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Act. On the step that settles a request, `info` has its `request` id and `accepted`."""
        if not self._under_way:
            raise gymnasium.error.ResetNeeded("no episode is under way; call reset()")
        episode = self.episode
        if not 0 <= action < len(self.action_masks()):
            raise InputError(f"the action {action} is not in {self.action_space}")
        reward, outcome = self._act(int(action))
        info: dict[str, Any] = {}
        if outcome is not None:
            self._under_way = False  # A measurement that fails leaves the request half settled.
            outcome = episode.book(outcome)
            reward = self._settle(outcome, reward)
            info = {"request": episode.request.id, "accepted": isinstance(outcome, Placement)}
            episode.advance()
            self._begin()
            self._under_way = not episode.over
        return self._observe(), reward, episode.over, False, info

    @abstractmethod
    def action_masks(self) -> Flags:
        """Return which actions are allowed now. Any other rejects the request."""

    @abstractmethod
    def _define_spaces(self) -> None:
        """Set `observation_space` and `action_space` for `self.substrate`."""

    @abstractmethod
    def _begin(self) -> None:
        """Start on `self.episode.request`."""

    @abstractmethod
    def _observe(self) -> Observation:
        """Return the present observation, in arrays of its own."""

    @abstractmethod
    def _act(self, action: int) -> tuple[float, Outcome | None]:
        """Return the action's reward, and the outcome if it settles the request."""

    @abstractmethod
    def _settle(self, outcome: Outcome, reward: float) -> float:
        """Return the last step's final reward, given the ledger's word and any measurement."""

    def _measure(self, probe: Probe, slices: Sequence[Slice]) -> list[Trace]:
        """Run `slices` together, and return the present request's traces.

        An overloaded measurement is taken again, and never becomes a reward.
        """
        for _ in range(MEASUREMENT_TRIES - 1):
            with suppress(Overloaded):
                traces = probe.measure(slices, self.seconds, self._fresh_seed())
                break
        else:
            traces = probe.measure(slices, self.seconds, self._fresh_seed())
        return [trace for trace in traces if trace.request == self.episode.request.id]

    def _fresh_seed(self) -> int:
        return int(self.np_random.integers(2**31))

    def _of_this_kind(self, workload: Workload) -> Workload:
        if workload.kind != self.kind:
            raise InputError(
                f"{type(self).__name__} places {self.kind}, and {workload.name} holds "
                f"{workload.kind}"
            )
        return workload
