"""The placers `inds` and `a3c-gcn`: the paper's Algorithm 1 under a trained actor."""

from typing import ClassVar

import numpy as np
import torch

from slicebed.agent.networks.actor_critic import ActorCritic, Arrays, State, one_thread
from slicebed.agent.networks.chebyshev import scaled_laplacian
from slicebed.agent.networks.embedding import Embedding
from slicebed.agent.networks.features import Features
from slicebed.agent.networks.rehearsal import rehearse
from slicebed.agent.placer import Context, Placer, read_options
from slicebed.agent.weights import load_weights
from slicebed.model.calibration import Calibration
from slicebed.model.ledger import Resources
from slicebed.model.placement import Outcome, Rejection
from slicebed.model.requests import NetworkRequest
from slicebed.model.schema import Record, Share
from slicebed.model.substrate import Substrate

LINK_CAP = 0.945
"""R of the paper's Eq. 17."""


class IndsSettings(Record):
    """`cap` is the share of a link that the placer fills at most, whatever the workload allows."""

    cap: Share


class Inds(Placer[NetworkRequest]):
    """Gives each node in turn the allowed host that the actor finds likeliest."""

    kind = "networks"
    takes_options = True
    agent: ClassVar[str] = "inds"
    default_cap: ClassVar[float] = LINK_CAP

    def __init__(self, context: Context, arrays: Arrays | None = None) -> None:
        super().__init__(context)
        options = {"cap": self.default_cap, **context.options}
        self._cap = read_options(IndsSettings, options, self.agent).cap
        self._network = ActorCritic(self.agent)
        self._network.load(arrays or load_weights(context.weights, self.agent).arrays)
        rehearse(self._rehearse)
        self._study(context.substrate, context.calibration)

    def place(self, request: NetworkRequest, resources: Resources) -> Outcome:
        kept_free = np.maximum(resources.total_bw - self._cap * self._features.capacity, 0)
        room = np.maximum(resources.free_bw - kept_free, 0)
        embedding = Embedding(request, resources, self._features, room)
        with one_thread(), torch.inference_mode():
            for node in self._network.read_request(embedding.request_features, request.demand.ends):
                if not embedding.allowed.any():
                    return embedding.dead_end()
                state = State.of(embedding.observe(), node, embedding.allowed)
                logits, _ = self._network(state, self._laplacian)
                gain = embedding.assign(int(logits.argmax()))
                if isinstance(gain, Rejection):
                    return gain
        return embedding.placement()

    def _study(self, substrate: Substrate, calibration: Calibration) -> None:
        self._features = Features(substrate, calibration)
        self._laplacian = scaled_laplacian(len(substrate.nodes), substrate.graph.ends)

    def _rehearse(self, request: NetworkRequest, resources: Resources) -> None:
        self._study(resources.substrate, Calibration())
        self.place(request, resources)


class A3cGcn(Inds):
    """InDS without degree and betweenness, and with no cap on links but the workload's."""

    agent = "a3c-gcn"
    default_cap = 1.0


AGENTS = {placer.agent: placer for placer in (Inds, A3cGcn)}
