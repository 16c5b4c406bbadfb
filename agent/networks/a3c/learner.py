"""The shared network of A3C with its optimiser, to which every gradient comes."""

import torch
from torch.nn.utils import clip_grad_norm_, parameters_to_vector

from slicebed.agent.networks.a3c.settings import A3cSettings
from slicebed.agent.networks.actor_critic import ActorCritic, Arrays
from slicebed.agent.networks.features import Singles

ADAM = "adam."


class Learner:
    """Applies gradients, wherever they were computed."""

    def __init__(self, agent: str, settings: A3cSettings, seed: int) -> None:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed % 2**63)
            self.network = ActorCritic(agent)
        self.updates = 0
        self._settings = settings
        # The layers become views of one vector, the form in which weights and gradients travel.
        self._vector = parameters_to_vector(self.network.parameters()).detach()
        self.network.use_vector(self._vector)
        self._adam = torch.optim.Adam([self._vector])

    @property
    def parameters(self) -> Singles:
        return self._vector.numpy()

    def apply(self, gradient: Singles, pace: float) -> None:
        """Take one step, of `pace` times the learning rate."""
        self._vector.grad = torch.from_numpy(gradient)
        clip_grad_norm_(self._vector, self._settings.clip, error_if_nonfinite=True)
        self._adam.param_groups[0]["lr"] = pace * self._settings.learning_rate
        self._adam.step()
        self.updates += 1

    def state(self) -> Arrays:
        """Return the weights and the optimiser's moments."""
        moments = self._adam.state[self._vector].items()
        return {**self.network.arrays(), **{ADAM + name: each.numpy() for name, each in moments}}

    def restore(self, state: Arrays, updates: int) -> None:
        """Continue from a `state` that was taken after so many `updates`."""
        self.network.load(state)
        self.updates = updates
        self._adam.state[self._vector] = {
            name.removeprefix(ADAM): torch.tensor(array)
            for name, array in state.items()
            if name.startswith(ADAM)
        }
