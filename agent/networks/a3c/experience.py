"""Playing requests in the environment, and the gradient that they give (Eq. 24 to 26)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils import parameters_to_vector

from slicebed.agent.networks.actor_critic import ActorCritic, State
from slicebed.agent.networks.chebyshev import scaled_laplacian
from slicebed.agent.networks.environment import NetworkEnv
from slicebed.agent.networks.features import Observation, Singles
from slicebed.model.requests import NetworkRequest
from slicebed.model.schema import Flags

CRITIC_WEIGHT = 0.5


@dataclass
class Attempt:
    """The steps taken on one request. A last reward with no action is that of a dead end."""

    request: NetworkRequest
    features: Singles
    observations: list[Observation] = field(default_factory=list)
    allowed: list[Flags] = field(default_factory=list)
    actions: list[int] = field(default_factory=list)
    rewards: list[float] = field(default_factory=list)
    accepted: bool = False

    def returns(self, discount: float) -> list[float]:
        """Return the discounted reward from each action to the end of the request."""
        later, returns = 0.0, []
        for reward in reversed(self.rewards):
            later = reward + discount * later
            returns.append(later)
        return returns[::-1][: len(self.actions)]


class Player:
    """Samples the actor's policy in one environment, and learns from what came of it."""

    def __init__(self, network: ActorCritic, env: NetworkEnv, random: np.random.Generator) -> None:
        self.network, self.env, self.random = network, env, random
        self._laplacian = scaled_laplacian(len(env.substrate.nodes), env.substrate.graph.ends)

    def play(self) -> Iterator[Attempt]:
        """Yield each request of one episode, played with the weights of that moment."""
        observation, _ = self.env.reset(seed=int(self.random.integers(2**31)))
        while not self.env.episode.over:
            attempt, observation = self._attempt(observation)
            yield attempt

    @torch.no_grad()
    def _attempt(self, observation: Observation) -> tuple[Attempt, Observation]:
        embedding = self.env.embedding
        attempt = Attempt(embedding.request, embedding.request_features)
        for node in self.network.read_request(attempt.features, attempt.request.demand.ends):
            allowed = embedding.allowed
            action = len(allowed)  # Rejection, which the actor takes only at a dead end.
            if allowed.any():
                logits, _ = self.network(State.of(observation, node, allowed), self._laplacian)
                action = int((logits.numpy() + self.random.gumbel(size=len(allowed))).argmax())
                attempt.observations.append(observation)
                attempt.allowed.append(allowed)
                attempt.actions.append(action)
            observation, reward, _, _, info = self.env.step(action)
            attempt.rewards.append(reward)
            if info:
                attempt.accepted = info["accepted"]
                break
        return attempt, observation

    def gradient(self, attempts: Sequence[Attempt], discount: float, entropy: float) -> Singles:
        """Return the gradient of the actor's and the critic's losses, as one vector."""
        parameters = list(self.network.parameters())
        acted = [attempt for attempt in attempts if attempt.actions]
        if not acted:
            return np.zeros(sum(map(torch.numel, parameters)), np.float32)
        actions = torch.tensor([action for attempt in acted for action in attempt.actions])
        returns = torch.tensor([each for attempt in acted for each in attempt.returns(discount)])

        logits, joined = self.network(self._states(acted), self._laplacian)
        log_policy = logits.log_softmax(dim=-1)
        policy = log_policy.exp()
        advantage = returns - self.network.value(joined, policy)
        actor_loss = -log_policy[torch.arange(len(actions)), actions] * advantage.detach()
        spread = -(policy * log_policy).sum(dim=-1)
        loss = (actor_loss - entropy * spread + CRITIC_WEIGHT * advantage**2).mean()
        return parameters_to_vector(torch.autograd.grad(loss, parameters)).numpy()

    def _states(self, attempts: Sequence[Attempt]) -> State:
        """Return all steps as one batch. The requests are read as one graph of many parts."""
        firsts = np.cumsum([0, *(len(attempt.features) for attempt in attempts[:-1])])
        parts = list(zip(firsts.tolist(), attempts, strict=True))
        nodes: Tensor = self.network.read_request(
            np.concatenate([attempt.features for attempt in attempts]),
            np.concatenate([first + attempt.request.demand.ends for first, attempt in parts]),
        )
        rows = [first + step for first, attempt in parts for step in range(len(attempt.actions))]
        seen = [observation for attempt in attempts for observation in attempt.observations]
        stacked = {key: np.stack([observation[key] for observation in seen]) for key in seen[0]}
        allowed = np.stack([allowed for attempt in attempts for allowed in attempt.allowed])
        return State.of(stacked, nodes[rows], allowed)


def mean_reward(attempts: Sequence[Attempt]) -> float:
    """Return the reward earned on a request, on average."""
    return sum(sum(attempt.rewards) for attempt in attempts) / len(attempts)
