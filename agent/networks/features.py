"""The state of InDS: six features for each substrate node, and four for each node of a request.

An amount x becomes x / (x + typical), where the typical amount is the substrate's mean. Features
then lie between 0 and 1 whatever the units, and demands compare directly with what is free.
"""

import numpy as np
from numpy.typing import NDArray

from slicebed.agent.networks.graph import betweenness, degree, strength
from slicebed.model.calibration import Calibration
from slicebed.model.jit import kernel
from slicebed.model.requests import Demand
from slicebed.model.schema import Floats, Ints
from slicebed.model.substrate import Substrate

type Singles = NDArray[np.float32]
type Observation = dict[str, Singles]

SUBSTRATE_FEATURES = 6
REQUEST_FEATURES = 4
CENTRALITIES = 2
"""The last columns of both: degree and betweenness."""
TYPICAL_DEGREE = 4.0


class Features:
    """Describes one substrate and its requests. The centralities are computed once."""

    def __init__(self, substrate: Substrate, calibration: Calibration) -> None:
        graph = substrate.graph
        self.capacity: Floats = graph.link_bw * calibration.link_shares(substrate)
        """What each link really carries."""
        self._ends = graph.ends
        self._typical_cpu = float(graph.cpu[graph.servers].mean()) or 1.0
        self._typical_bw = float(self.capacity.sum() / max(len(graph.ends), 1)) or 1.0
        self._empty = self._describe(graph.cpu, graph.ends, self.capacity)

    def of_request(self, demand: Demand) -> Singles:
        """Return (nodes, 4): CPU demand, bandwidth demand, degree and betweenness."""
        return self._describe(demand.cpu, demand.ends, demand.bw)

    def of_substrate(self, free_cpu: Floats, free_bw: Floats) -> Singles:
        """Return (nodes, 6): CPU and bandwidth free, the same in all, degree and betweenness."""
        features = np.empty((len(free_cpu), SUBSTRATE_FEATURES), np.float32)
        features[:, 2:] = self._empty
        _amounts(features, free_cpu, self._ends, free_bw, self._typical_cpu, self._typical_bw)
        return features

    def _describe(self, cpu: Floats, ends: Ints, bw: Floats) -> Singles:
        features = np.empty((len(cpu), REQUEST_FEATURES), np.float32)
        _amounts(features, cpu, ends, bw, self._typical_cpu, self._typical_bw)
        _centralities(features, ends)
        return features


@kernel
def _squash(amount: float, typical: float) -> float:
    return amount / (amount + typical) if amount > 0 else 0.0


@kernel
def _amounts(
    features: Singles, cpu: Floats, ends: Ints, bw: Floats, typical_cpu: float, typical_bw: float
) -> None:
    """Fill the first two columns with each node's CPU and the bandwidth of its links."""
    for node, node_bw in enumerate(strength(len(cpu), ends, bw)):
        features[node, 0] = _squash(cpu[node], typical_cpu)
        features[node, 1] = _squash(node_bw, typical_bw)


@kernel
def _centralities(features: Singles, ends: Ints) -> None:
    """Fill the last two columns with each node's degree and betweenness."""
    degrees, between = degree(len(features), ends), betweenness(len(features), ends)
    for node in range(len(features)):
        features[node, -2] = _squash(degrees[node], TYPICAL_DEGREE)
        features[node, -1] = between[node]
