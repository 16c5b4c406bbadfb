"""The Gymnasium environment for virtual networks."""

from itertools import pairwise
from typing import Any, cast

import numpy as np
from gymnasium import spaces

from slicebed.agent.environment import PlacementEnv
from slicebed.agent.measured.verdicts import network_verdict
from slicebed.agent.networks.embedding import FIT_FEATURES, PROGRESS_FEATURES, Embedding
from slicebed.agent.networks.features import (
    REQUEST_FEATURES,
    SUBSTRATE_FEATURES,
    Features,
    Observation,
)
from slicebed.agent.networks.reward import Reward
from slicebed.model.calibration import Calibration
from slicebed.model.placement import Outcome, Placement, Rejection, Slice
from slicebed.model.requests import NetworkRequest
from slicebed.model.schema import Flags

REJECTED = Rejection("the agent chose no allowed host")


class NetworkEnv(PlacementEnv[Observation]):
    """Each step gives the next node of a request its host, and routes its links.

    Action i is the substrate node at position i, and the last action rejects the request. The
    state and reward are those of InDS. With a probe, a request that loses packets earns the
    reward of a failure.
    """

    kind = "networks"
    embedding: Embedding

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        self._reward = Reward(len(self.substrate.nodes))
        return super().reset(seed=seed, options=options)

    def action_masks(self) -> Flags:
        """Return which actions are allowed now. Rejection always is."""
        mask = np.ones(len(self.substrate.nodes) + 1, dtype=np.bool_)
        mask[:-1] = self.embedding.allowed
        return mask

    def _define_spaces(self) -> None:
        nodes = len(self.substrate.nodes)
        shapes = {
            "substrate": (nodes, SUBSTRATE_FEATURES),
            "node": (REQUEST_FEATURES,),
            "fit": (nodes, FIT_FEATURES),
            "progress": (PROGRESS_FEATURES,),
        }
        boxes: dict[str, spaces.Space[Any]] = {
            name: spaces.Box(0.0, 1.0, shape) for name, shape in shapes.items()
        }
        self.observation_space = cast(spaces.Space[Observation], spaces.Dict(boxes))
        self.action_space = cast(spaces.Space[int], spaces.Discrete(nodes + 1))
        self._features = Features(self.substrate, self.calibration or Calibration())

    def _begin(self) -> None:
        request = cast(NetworkRequest, self.episode.request)
        self.embedding = Embedding(request, self.episode.resources, self._features)

    def _observe(self) -> Observation:
        return self.embedding.observe()

    def _act(self, action: int) -> tuple[float, Outcome | None]:
        embedding, progress = self.embedding, self.embedding.progress
        allowed = action < len(embedding.allowed) and embedding.allowed[action]
        gain = embedding.assign(action) if allowed else REJECTED
        if isinstance(gain, Rejection):
            return Reward.failure(progress), gain
        reward = self._reward.success(progress, gain, action)
        return reward, embedding.placement() if embedding.complete else None

    def _settle(self, outcome: Outcome, reward: float) -> float:
        if self.probe and isinstance(outcome, Placement) and outcome.paths:
            traces = self._measure(self.probe, self._sharing_links(outcome))
            if not network_verdict(traces).met:
                return Reward.failure(1.0)
        return reward

    def _sharing_links(self, placement: Placement) -> list[Slice]:
        """Return the slices whose traffic meets that of `placement`, its own included."""
        resources = self.episode.resources

        def links(each: Placement) -> set[int]:
            return {resources.channel(*hop) for path in each.paths for hop in pairwise(path)}

        own = links(placement)
        return [held for held in resources.slices.values() if own & links(held.placement)]
