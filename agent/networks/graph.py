"""What the shape of a graph says about its nodes: degree, betweenness and the Laplacian.

A graph is a node count and `ends`, an integer array (links, 2) of undirected links. The same
compiled code serves a substrate, once, and every request.
"""

import numpy as np

from slicebed.model.jit import kernel
from slicebed.model.schema import Floats, Ints

# Exact betweenness visits every link from every node. Past this many visits, about half a
# second's work, it is estimated from a sample of the nodes.
BETWEENNESS_VISITS = 100_000_000
FEWEST_SOURCES = 32


@kernel
def neighbour_lists(nodes: int, ends: Ints) -> tuple[Ints, Ints]:
    """Return `(start, neighbour)`: node i's neighbours are `neighbour[start[i]:start[i + 1]]`."""
    start = np.zeros(nodes + 1, np.int64)
    for u, v in ends:
        start[u + 1] += 1
        start[v + 1] += 1
    start = np.cumsum(start)
    neighbour = np.empty(start[-1], np.int64)
    free = start[:-1].copy()
    for u, v in ends:
        neighbour[free[u]] = v
        free[u] += 1
        neighbour[free[v]] = u
        free[v] += 1
    return start, neighbour


@kernel
def strength(nodes: int, ends: Ints, weight: Floats) -> Floats:
    """Return, for each node, the summed weight of its links (the paper's Eq. 2 and 3)."""
    total = np.zeros(nodes)
    for link in range(len(ends)):
        total[ends[link, 0]] += weight[link]
        total[ends[link, 1]] += weight[link]
    return total


@kernel
def degree(nodes: int, ends: Ints) -> Floats:
    """Return the number of links at each node."""
    return strength(nodes, ends, np.ones(len(ends)))


@kernel
def betweenness(nodes: int, ends: Ints, visits: int = BETWEENNESS_VISITS) -> Floats:
    """Return the share, from 0 to 1, of other pairs' shortest paths through each node (Eq. 1).

    This is Brandes's algorithm. Where it would take more than `visits` steps, it starts from
    evenly spaced nodes only and scales the result, so the time stays bounded and repeatable.
    """
    total = np.zeros(nodes)
    if nodes < 3:
        return total
    start, neighbour = neighbour_lists(nodes, ends)
    sources = min(nodes, max(FEWEST_SOURCES, visits // (nodes + len(neighbour))))
    for sample in range(sources):
        total += _dependencies(sample * nodes // sources, start, neighbour)
    return np.minimum(total * (nodes / sources / ((nodes - 1) * (nodes - 2))), 1.0)


@kernel
def _dependencies(source: int, start: Ints, neighbour: Ints) -> Floats:
    """Return how many of the shortest routes from `source` rely on each other node."""
    nodes = len(start) - 1
    hops = np.full(nodes, -1)
    routes = np.zeros(nodes)
    queue = np.empty(nodes, np.int64)
    hops[source], routes[source], queue[0] = 0, 1.0, source
    head, tail = 0, 1
    while head < tail:
        node = queue[head]
        head += 1
        for arc in range(start[node], start[node + 1]):
            other = neighbour[arc]
            if hops[other] < 0:
                hops[other] = hops[node] + 1
                queue[tail] = other
                tail += 1
            if hops[other] == hops[node] + 1:
                routes[other] += routes[node]

    dependency = np.zeros(nodes)
    for position in range(tail - 1, 0, -1):
        node = queue[position]
        share = (1.0 + dependency[node]) / routes[node]
        for arc in range(start[node], start[node + 1]):
            other = neighbour[arc]
            if hops[other] == hops[node] - 1:
                dependency[other] += routes[other] * share
    dependency[source] = 0.0
    return dependency


@kernel
def laplacian_weights(nodes: int, ends: Ints) -> Floats:
    """Return each link's entry in the scaled Laplacian, -1 / sqrt(degree(u) * degree(v)).

    The normalised Laplacian has eigenvalues in [0, 2]. Less the identity they lie in [-1, 1],
    where Chebyshev polynomials are bounded, and the diagonal is zero.
    """
    degrees = degree(nodes, ends)
    return -1.0 / np.sqrt(degrees[ends[:, 0]] * degrees[ends[:, 1]])
