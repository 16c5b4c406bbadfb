"""The Q-networks, written once for numpy, which decides, and for torch, which learns.

Both have the paper's layers: a hyperbolic tangent, a rectifier and a linear output. `xp` is the
module, numpy or torch, whose arrays are passed. An observation may have a batch axis in front.
"""

import math
from collections.abc import Mapping
from itertools import pairwise
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slicebed.agent.chains.features import FEATURES, MOST_CANDIDATES, TERMS

type Array = Any  # of numpy or of torch
type Parameters = Mapping[str, Array]

HIDDEN = 64


def initial_parameters(
    inputs: int, outputs: int, rng: np.random.Generator
) -> dict[str, NDArray[np.float32]]:
    """Return an untrained network."""
    parameters = {}
    for layer, (ins, outs) in enumerate(pairwise((inputs, HIDDEN, HIDDEN, outputs))):
        limit = 1 / math.sqrt(ins)
        parameters[f"weight{layer}"] = rng.uniform(-limit, limit, (ins, outs)).astype(np.float32)
        parameters[f"bias{layer}"] = rng.uniform(-limit, limit, outs).astype(np.float32)
    return parameters


def layers(parameters: Parameters, inputs: Array, xp: ModuleType = np) -> Array:
    """Run the network on as many leading `inputs` as it takes. These are the paper's Q-values."""
    inputs = inputs[..., : len(parameters["weight0"])]
    hidden = xp.tanh(inputs @ parameters["weight0"] + parameters["bias0"])
    hidden = (hidden @ parameters["weight1"] + parameters["bias1"]).clip(min=0)
    return hidden @ parameters["weight2"] + parameters["bias2"]


def candidate_values(parameters: Parameters, observation: Array, xp: ModuleType = np) -> Array:
    """Return the Q-value of each candidate of a `View.observation`, and last that of rejection.

    From the state, the network gives the value of the best action and a positive weight for each
    term. A candidate's advantage over rejection is its priority less its weighted terms.
    """
    outputs = layers(parameters, observation, xp)
    value, raw = outputs[..., :1], outputs[..., 1:] - 1.5  # Untrained, the weights are about 0.2.
    weights = xp.logaddexp(raw, xp.zeros_like(raw))
    priority = observation[..., FEATURES : FEATURES + 1]
    terms = observation[..., FEATURES + 1 :].reshape(*value.shape[:-1], MOST_CANDIDATES, TERMS)
    gains = priority - (terms * weights[..., None, :]).sum(-1)
    gains = xp.maximum(gains, 0.1 * gains - 0.9 * priority)  # How bad a bad one is matters little.
    advantages = xp.concatenate([gains, xp.zeros_like(value)], -1)
    return value + advantages - xp.amax(advantages, -1)[..., None]
