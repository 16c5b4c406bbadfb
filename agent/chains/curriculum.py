"""What a training job practises on: its episodes, the network's shape and the hyperparameters."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from types import ModuleType
from typing import Annotated

import numpy as np
from pydantic import Field

from slicebed.agent.chains.assignment import EXTRAS, Layout
from slicebed.agent.chains.ddqn import Ddqn1, Ddqn2
from slicebed.agent.chains.environment import CandidateEnv, ChainEnv
from slicebed.agent.chains.features import FEATURES, TERMS
from slicebed.agent.chains.network import Array, Parameters, candidate_values, layers
from slicebed.agent.chains.saddqn import Design, Saddqn, check_design, layout_of
from slicebed.agent.chains.scenarios import Family, draw_scenario
from slicebed.agent.placer import read_options
from slicebed.agent.training import TrainJob
from slicebed.model.generate import draw_like, preset
from slicebed.model.schema import Count, Record
from slicebed.model.sizing import Allocator
from slicebed.model.workload import ChainWorkload

FLAVOURS = {placer.agent: placer.flavour for placer in (Saddqn, Ddqn1, Ddqn2)}
_VALIDATION_REQUESTS = 1_200
_LONGEST_EPISODE = 2_000  # where requests leave, so that the load stays the same
_FIRST_EPISODE = 10**9  # Seeds below this are never trained on, and so serve to judge.


class Options(Record):
    design: Design | None = None
    allocator: Allocator = "exact"
    steps: Annotated[Count, Field(le=10**9)] | None = None
    """How long to train, unless the job has minutes."""


@dataclass(frozen=True)
class Hyperparameters:
    steps: int  # of the environment, in all
    learning_rate: tuple[float, float]  # Adam's, at the start and at the end
    exploration: tuple[float, float]  # ε at the start, and from half way on
    discount: float  # for each request
    batch: int
    steps_per_update: int
    target_episodes: int  # between copies to the target network
    memory: int = 100_000  # steps


CANDIDATES = Hyperparameters(300_000, (3e-3, 5e-5), (0.3, 0.1), 0.9, 256, 8, 4)
FINE_TUNING = Hyperparameters(10_000, (2e-4, 2e-5), (0.1, 0.1), 0.9, 256, 8, 4)
PAPER = Hyperparameters(200_000, (5e-3, 5e-3), (1.0, 0.02), 0.99, 64, 16, 4)


class Curriculum:
    """Draws the environments of `job`: like its workload, or else across random scenarios."""

    def __init__(self, job: TrainJob) -> None:
        self._job, self.options = job, read_options(Options, job.options, job.agent)
        assert job.workload is None or isinstance(job.workload, ChainWorkload)
        self._workload = job.workload
        self.layout: Layout | None = None
        """That of the paper's state vector, if the design is the paper's."""
        if job.start:
            check_design(job.start, self.options.design)
        if self.options.design == "paper" or (job.start and job.start.details.get("layout")):
            workload = self._workload or preset("saddqn").draw(_FIRST_EPISODE)
            assert isinstance(workload, ChainWorkload)
            self._workload, fresh = workload, Layout.of(workload)
            self.layout = layout_of(job.start, fresh.servers) if job.start else fresh

        self.values: Callable[[Parameters, Array, ModuleType], Array] = candidate_values
        self.shape, self.settings = (FEATURES, 1 + TERMS), FINE_TUNING if job.start else CANDIDATES
        if self.layout:
            self.values, self.settings = layers, FINE_TUNING if job.start else PAPER
            self.shape = self.layout.size - EXTRAS, self.layout.servers + 1

    def draw(self, rng: np.random.Generator) -> ChainEnv:
        """Return an environment with fresh requests, on what is now known of the substrate."""
        return self._environment(_FIRST_EPISODE + int(rng.integers(2**40)))

    def validation(self) -> list[ChainEnv]:
        """Return environments whose requests are the same each time, and are not trained on."""
        return [self._environment(seed) for seed in self._validation_seeds]

    @cached_property
    def _validation_seeds(self) -> range:
        each = len(self._workload.requests) if self._workload else 250
        return range(_FIRST_EPISODE - min(max(_VALIDATION_REQUESTS // each, 1), 8), _FIRST_EPISODE)

    def _environment(self, seed: int) -> ChainEnv:
        flavour = FLAVOURS[self._job.agent]
        if self._workload:
            requests, calibration = self._workload.requests, self._job.calibration
            leave = all(request.lifetime is not None for request in requests)
            count = min(len(requests), _LONGEST_EPISODE) if leave else None
            workload = draw_like(self._workload, seed, count)
        else:
            workload, calibration = draw_scenario(seed, Family(flavour=flavour))
        return (ChainEnv if self.layout else CandidateEnv)(
            workload,
            calibration=calibration,
            allocator=self.options.allocator,
            flavour=flavour,
            layout=self.layout,
        )
