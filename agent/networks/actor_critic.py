"""The neural network of InDS: two graph convolutions under an actor and a critic."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from slicebed.agent.networks.chebyshev import ChebyshevConvolution, scaled_laplacian
from slicebed.agent.networks.embedding import FIT_FEATURES, PROGRESS_FEATURES
from slicebed.agent.networks.features import (
    CENTRALITIES,
    REQUEST_FEATURES,
    SUBSTRATE_FEATURES,
    Observation,
    Singles,
)
from slicebed.model.errors import InputError
from slicebed.model.schema import Flags, Ints

HIDDEN = 8
"""The width of each convolution, as in the paper."""
HEAD = 32
"""The width of the actor's and of the critic's fully connected layer."""
FORBIDDEN = -1e9
"""The logit of a host that is not allowed."""

Arrays = Mapping[str, NDArray[Any]]


class State(NamedTuple):
    """One step's input, or a batch of them with one more leading dimension."""

    substrate: Tensor
    """(nodes, 6)"""
    node: Tensor
    """(HIDDEN,): the node to place, as `ActorCritic.read_request` gave it."""
    fit: Tensor
    """(nodes, 3)"""
    progress: Tensor
    """(2,)"""
    allowed: Tensor
    """(nodes,)"""

    @classmethod
    def of(cls, observation: Observation, node: Tensor, allowed: Flags) -> State:
        substrate, fit, progress = (
            torch.from_numpy(observation[key]) for key in ("substrate", "fit", "progress")
        )
        return cls(substrate, node, fit, progress, torch.from_numpy(allowed))


class ActorCritic(nn.Module):
    """Scores every host with the same weights, so that they serve a substrate of any size.

    The network of `a3c-gcn` is blind to degree and betweenness; that of `inds` is not.
    """

    def __init__(self, agent: str) -> None:
        super().__init__()
        self.agent = agent
        unseen = 0 if agent == "inds" else CENTRALITIES
        self._substrate_inputs = SUBSTRATE_FEATURES - unseen
        self._request_inputs = REQUEST_FEATURES - unseen
        self.substrate = ChebyshevConvolution(self._substrate_inputs, HIDDEN)
        self.request = ChebyshevConvolution(self._request_inputs, HIDDEN)
        inputs = 2 * HIDDEN + FIT_FEATURES + PROGRESS_FEATURES
        self.actor = nn.Sequential(nn.Linear(inputs, HEAD), nn.ReLU(), nn.Linear(HEAD, 1))
        self.critic = nn.Sequential(nn.Linear(inputs, HEAD), nn.ReLU(), nn.Linear(HEAD, 1))

    def read_request(self, features: Singles, ends: Ints) -> Tensor:
        """Map a request's features (nodes, 4) to (nodes, HIDDEN)."""
        seen = _centred(torch.from_numpy(features)[:, : self._request_inputs])
        return torch.tanh(self.request(seen, scaled_laplacian(len(features), ends)))

    def forward(self, state: State, laplacian: Tensor) -> tuple[Tensor, Tensor]:
        """Return each host's logit (..., nodes), and its features (..., nodes, inputs)."""
        seen = _centred(state.substrate[..., : self._substrate_inputs])
        hosts = torch.tanh(self.substrate(seen, laplacian))
        step = torch.cat([state.node, _centred(state.progress)], dim=-1).unsqueeze(-2)
        joined = torch.cat([hosts, _centred(state.fit), step.expand(*hosts.shape[:-1], -1)], dim=-1)
        return torch.where(state.allowed, self.actor(joined).squeeze(-1), FORBIDDEN), joined

    def value(self, joined: Tensor, policy: Tensor) -> Tensor:
        """Return the critic's value (...,) of a state, from the actor's likely hosts."""
        expected = (policy.detach().unsqueeze(-2) @ joined).squeeze(-2)
        value: Tensor = self.critic(expected).squeeze(-1)
        return value

    def arrays(self) -> Arrays:
        """Return a copy of the weights."""
        return {name: tensor.numpy().copy() for name, tensor in self.state_dict().items()}

    def use_vector(self, vector: Tensor) -> None:
        """Make the weights views of `vector`, which holds them all end to end."""
        nn.utils.vector_to_parameters(vector, self.parameters())

    def load(self, arrays: Arrays) -> None:
        """Take the weights from `arrays`, which may hold more."""
        for name, tensor in self.state_dict().items():
            if name not in arrays or arrays[name].shape != tensor.shape:
                raise InputError(f"these weights do not fit the layer {name} of {self.agent}")
            if not np.isfinite(arrays[name]).all():
                raise InputError(f"the weights of the layer {name} are not all finite")
            tensor.copy_(torch.tensor(arrays[name]))


def _centred(features: Tensor) -> Tensor:
    """Spread features from [0, 1] over [-2, 2], where the layers learn fastest."""
    return 4 * features - 2


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep torch to one thread: on tensors this small, more only burn processor time."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
