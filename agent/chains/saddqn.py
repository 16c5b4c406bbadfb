"""SADDQN: a Double DQN chooses where a chain runs, and routing and sizing follow from that."""

from typing import ClassVar, Literal

import numpy as np

from slicebed.agent.chains.assignment import Assignment, Layout
from slicebed.agent.chains.features import EXPECTED, FEATURES, STRAIN, TERMS
from slicebed.agent.chains.network import (
    Parameters,
    candidate_values,
    initial_parameters,
    layers,
)
from slicebed.agent.chains.observer import Observer, View
from slicebed.agent.chains.placer import ChainPlacer
from slicebed.agent.placer import Context, read_options
from slicebed.agent.weights import SHIPPED, Weights, load_weights
from slicebed.model.errors import InputError
from slicebed.model.placement import Outcome, Rejection
from slicebed.model.requests import ChainRequest
from slicebed.model.schema import Record
from slicebed.model.sizing import Allocator

type Design = Literal["candidates", "paper"]


class Options(Record):
    allocator: Allocator = "exact"
    design: Design | None = None
    """`paper` is the agent as published. By default, that of the weights."""
    network: Literal["trained", "untrained", "none"] = "trained"
    """For ablations. With `none`, each term but the other outlooks' has a weight of 1."""


class Saddqn(ChainPlacer):
    """Scores a few candidate placements, and rejection, with one network for any substrate."""

    agent: ClassVar[str] = "saddqn"
    flavour: ClassVar[float] = 0.0

    def __init__(self, context: Context) -> None:
        self.options = read_options(Options, context.options, self.agent)
        super().__init__(context, self.options.allocator, self.flavour)
        weights = self._weights()
        self._layout = layout_of(weights, len(context.substrate.graph.servers))
        self._parameters: Parameters = weights.arrays
        if self.options.network == "untrained":
            inputs, outputs = len(weights.arrays["weight0"]), len(weights.arrays["bias2"])
            rng = np.random.default_rng(context.seed)
            self._parameters = initial_parameters(inputs, outputs, rng)
        elif self.options.network == "none" and self._layout:
            raise InputError(f"{self.agent}: the paper's design cannot decide without its network")
        self.warm_up()

    def _weights(self) -> Weights:
        path, design = self.context.weights, self.options.design
        if path is None and design == "paper":
            servers = len(self.context.substrate.graph.servers)
            path = SHIPPED / f"{self.agent}-paper-{servers}.safetensors"
            if not path.exists():
                raise InputError(
                    f"the paper's design needs weights for each number of servers, and none ship "
                    f"for {servers}; run `slicebed train {self.agent}@design=paper WORKLOAD`"
                )
        weights = load_weights(path, self.agent)
        check_design(weights, design)
        return weights

    def forget(self) -> None:
        self._observer = Observer(self.empty, self.context.horizon)

    def decide(self, request: ChainRequest) -> Outcome:
        if self._layout:
            return self._decide_as_published(request, self._layout)
        view = self._observer.observe(self.sizer, request)
        if view is None:
            return self.no_room(self.sizer.chain(request))
        return self._observer.carry_out(self.sizer, view, self._choose(view))

    def _choose(self, view: View) -> int:
        if self.options.network == "none":
            charges = view.terms[:, EXPECTED] + view.terms[:, STRAIN:].sum(axis=1)
            return int(np.append(view.priority - charges, 0.0).argmax())
        return int(candidate_values(self._parameters, view.observation).argmax())

    def _decide_as_published(self, request: ChainRequest, layout: Layout) -> Outcome:
        assignment, outcome = Assignment(layout, self.sizer, request, 0.0), None
        while outcome is None:
            values = layers(self._parameters, assignment.observation)
            outcome = assignment.choose(int(np.where(assignment.mask, values, -np.inf).argmax()))
        if isinstance(outcome, Rejection) and not assignment.mask[:-1].any():
            return self.no_room(self.sizer.chain(request), outcome)
        return outcome


def check_design(weights: Weights, design: Design | None) -> None:
    """Refuse weights that are not of the `design` asked for, or not of the network's shape."""
    found = "paper" if weights.details.get("layout") else "candidates"
    if design not in (None, found):
        raise InputError(f"these weights are for design={found}, not for design={design}")
    shapes = {name: array.shape for name, array in weights.arrays.items()}
    expected = initial_parameters(FEATURES, 1 + TERMS, np.random.default_rng(0))
    if found == "candidates" and shapes != {name: array.shape for name, array in expected.items()}:
        raise InputError(f"these weights do not have the shape of {weights.agent}'s network")


def layout_of(weights: Weights, servers: int) -> Layout | None:
    """Return the state vector's layout if `weights` are of the paper's design."""
    if not weights.details.get("layout"):
        return None
    layout = Layout.model_validate(weights.details["layout"])
    if layout.servers != servers:
        raise InputError(
            f"these weights of the paper's design are for {layout.servers} servers, not {servers}"
        )
    return layout
