"""The graph network that prices nodes and links, and says what a request is worth.

Two Chebyshev convolutions, as in InDS, turn the substrate's features into an embedding of each
node. Heads, whose weights are set by the request's context, turn features and embeddings into
prices. It is compiled, not torch: it runs once a request and is trained without gradients.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from slicebed.agent.networks.search.features import (
    CPU_ROOM,
    LINK_FEATURES,
    NODE_FEATURES,
    Shape,
    Stock,
    link_features,
    node_features,
    track_use,
)
from slicebed.agent.networks.search.history import CONTEXT, Outlook
from slicebed.model.jit import hot_loop, kernel, subroutine
from slicebed.model.ledger import Resources
from slicebed.model.schema import Floats, Ints

HIDDEN = 4
TERMS = 3  # Chebyshev polynomials of order 0, 1 and 2
SHAPING = 5  # The leading entries of the context that set the price heads' weights.
NODE_INPUTS = NODE_FEATURES + HIDDEN
LEVELS = ("cpu", "bandwidth", "detour", "revenue", "hold")
USE_MEMORY = 100  # The requests over which a node's or link's usual load is averaged.
# Training has no graph denser than the first mean degree. Towards the second, almost any hosts are
# neighbours and only packing matters, so lasting requests get best fit: a slight premium on room.
DENSE = (12.0, 24.0)
BEST_FIT = 0.15

CONVOLUTIONS = {
    "first": (HIDDEN, TERMS * NODE_FEATURES + 1),
    "second": (HIDDEN, TERMS * HIDDEN + 1),
}
"""Their weights are (outputs, inputs), and the last input is the bias."""
HEADS = {
    "node": (2, NODE_INPUTS, SHAPING),
    "ends": (2, NODE_INPUTS, SHAPING),
    "link": (2, LINK_FEATURES, SHAPING),
    "levels": (2, len(LEVELS), len(CONTEXT) + HIDDEN),
}
"""Each has weights for requests that come and go, and for those that outlast the run."""
SHAPES: dict[str, tuple[int, ...]] = {**CONVOLUTIONS, **HEADS}

Layers = Mapping[str, Floats]
_Stock = tuple[Floats, Floats, float]  # numba takes plain tuples faster than named ones.


class Quote(NamedTuple):
    """Prices for one request. An embedding that costs more than `limit` is not worth having."""

    node_price: Floats  # (nodes,) for a unit of CPU
    link_price: Floats  # (links,) for a unit of bandwidth, about 1
    limit: float


def initial_weights(seed: int) -> dict[str, Floats]:
    """Return an untrained network: even prices, and a limit that only the dearest requests pass."""
    rng = np.random.default_rng(seed)
    weights = {name: np.zeros(shape) for name, shape in SHAPES.items()}
    for name, shape in CONVOLUTIONS.items():
        weights[name] = rng.normal(0, 2 / math.sqrt(shape[1]), shape)
    weights["levels"][:, :, 0] = (-2.5, -2.0, -1.7, -0.5, 0.0), (-0.9, -2.2, -1.5, -1.8, 0.0)
    return weights


class PriceNetwork:
    """A set of weights, in one run on one substrate. Building one loads the compiled code."""

    def __init__(self, weights: Layers, shape: Shape) -> None:
        self._convolutions, self._heads = (
            tuple(np.array(weights[name], dtype=np.float64) for name in names)
            for names in (CONVOLUTIONS, HEADS)
        )
        self._shape = shape[:]  # A plain tuple is quicker to pass to a kernel.
        self._usual, self._quotes = (np.zeros(len(shape.degree)), np.zeros(len(shape.ends))), 0
        cpu, bw = np.ones(len(shape.degree)), np.ones(len(shape.ends))
        self._run((cpu, cpu, 1.0), (bw, bw, 1.0), np.ones(len(CONTEXT)), 0.0)

    def quote(self, outlook: Outlook, resources: Resources, asked_bw: float) -> Quote:
        """Price the substrate for a request whose links ask for `asked_bw` in all.

        The bill, counted in requests lost later, has a part for CPU, one for bandwidth and one for
        hops past each link's first. It grows with the time held. A request is worth 1, and more
        for its revenue.
        """
        cpu = resources.free_cpu.copy(), resources.total_cpu.copy(), outlook.cpu / outlook.nodes
        bw = resources.free_bw.copy(), resources.total_bw.copy(), outlook.bw / outlook.nodes
        node, link, levels = self._run(cpu, bw, outlook.context, outlook.lasting)
        cpu_level, bw_level, detour_level, revenue_level, hold_power = levels.tolist()
        # The search counts in units of bandwidth over a link of middling price.
        unit = (bw_level + detour_level) / outlook.bw
        detour_share = detour_level / (bw_level + detour_level)
        worth, hold = 1 + revenue_level * outlook.size, outlook.hold ** min(hold_power, 3.0)
        return Quote(
            node * (cpu_level / outlook.cpu / unit),
            link * (1 - detour_share) + detour_share,
            worth / max(hold, 1e-30) / unit + detour_share * asked_bw,
        )

    def _run(
        self, cpu: _Stock, bw: _Stock, context: Floats, lasting: float
    ) -> tuple[Floats, Floats, Floats]:
        self._quotes += 1
        memory = *self._usual, 1 / min(self._quotes, USE_MEMORY)
        layers = self._convolutions, self._heads
        return _forward(*layers, self._shape, cpu, bw, memory, context, lasting)


@kernel
def _forward(
    convolutions: tuple[Floats, ...],
    heads: tuple[Floats, ...],
    fixed: tuple[Ints, Floats, Floats, Floats],
    cpu: _Stock,
    bw: _Stock,
    memory: tuple[Floats, Floats, float],
    context: Floats,
    lasting: float,
) -> tuple[Floats, Floats, Floats]:
    """Return positive factors: for each node, for each link, and for each of LEVELS."""
    node_head, ends_head = _blend(heads[0], lasting), _blend(heads[1], lasting)
    link_head, level_head = _blend(heads[2], lasting), _blend(heads[3], lasting)
    shape, (usual_cpu, usual_bw, rate) = Shape(*fixed), memory
    track_use(usual_cpu, Stock(*cpu), rate)
    track_use(usual_bw, Stock(*bw), rate)
    features = node_features(shape, Stock(*cpu), Stock(*bw), usual_cpu)
    embedding = convolve(convolve(features, shape, convolutions[0]), shape, convolutions[1])
    nodes, links = len(shape.degree), len(shape.ends)

    node, end, link = np.zeros(nodes), np.zeros(nodes), np.zeros(links)
    levels = np.zeros(len(LEVELS))
    for row in range(HIDDEN):
        pooled = 0.0
        for index in range(nodes):
            pooled += embedding[row, index] / nodes
        for index in range(nodes):
            embedding[row, index] -= pooled
        for level in range(len(LEVELS)):
            levels[level] += level_head[level, len(context) + row] * pooled
    for level in range(len(LEVELS)):
        for index in range(len(context)):
            levels[level] += level_head[level, index] * context[index]

    _apply_head(node_head[:NODE_FEATURES], context, features, node)
    _apply_head(node_head[NODE_FEATURES:], context, embedding, node)
    packing = lasting * min(max((2 * links / nodes - DENSE[0]) / (DENSE[1] - DENSE[0]), 0.0), 1.0)
    for index in range(nodes):
        node[index] += packing * (BEST_FIT * features[CPU_ROOM, index] - node[index])
    _apply_head(ends_head[:NODE_FEATURES], context, features, end)
    _apply_head(ends_head[NODE_FEATURES:], context, embedding, end)
    _apply_head(link_head, context, link_features(Stock(*bw), usual_bw), link)
    for index in range(links):
        link[index] += (end[shape.ends[index, 0]] + end[shape.ends[index, 1]]) / 2
    _exponentiate(node, 4.0)
    _exponentiate(link, 4.0)
    _exponentiate(levels, 9.0)
    return node, link, levels


@subroutine
def convolve(features: Floats, shape: Shape, weights: Floats) -> Floats:
    """Map (inputs, nodes) to (outputs, nodes): a Chebyshev convolution, then x / (1 + |x|)."""
    inputs, nodes = features.shape
    terms = np.zeros((TERMS * inputs, nodes))
    for row in range(inputs):
        same, once, twice = terms[row], terms[inputs + row], terms[2 * inputs + row]
        _add(same, 1.0, features[row])
        _add_spread(once, 1.0, shape, same)
        _add_spread(twice, 2.0, shape, once)
        _add(twice, -1.0, same)
    result = np.zeros((len(weights), nodes))
    for output in range(len(weights)):
        for row in range(len(terms)):
            _add(result[output], weights[output, row], terms[row])
        for node in range(nodes):
            value = result[output, node] + weights[output, len(terms)]
            result[output, node] = value / (1 + abs(value))
    return result


@subroutine
def _blend(head: Floats, lasting: float) -> Floats:
    blended = np.zeros(head.shape[1:])
    for row in range(len(blended)):
        _add(blended[row], 1 - lasting, head[0, row])
        _add(blended[row], lasting, head[1, row])
    return blended


@hot_loop
def _add(total: Floats, factor: float, values: Floats) -> None:
    for index in range(len(total)):
        total[index] += factor * values[index]


@hot_loop
def _add_spread(total: Floats, factor: float, shape: Shape, values: Floats) -> None:
    """Add `factor` times the scaled Laplacian times `values`."""
    for link in range(len(shape.ends)):
        u, v, weight = shape.ends[link, 0], shape.ends[link, 1], factor * shape.laplacian[link]
        total[u] += weight * values[v]
        total[v] += weight * values[u]


@hot_loop
def _apply_head(head: Floats, context: Floats, inputs: Floats, total: Floats) -> None:
    """Add each row of `inputs` to `total`, with the weight that `head` gives it in `context`."""
    for row in range(len(inputs)):
        weight = 0.0
        for index in range(SHAPING):
            weight += head[row, index] * context[index]
        _add(total, weight, inputs[row])


@hot_loop
def _exponentiate(values: Floats, bound: float) -> None:
    for index in range(len(values)):
        values[index] = math.exp(min(max(values[index], -bound), bound))
