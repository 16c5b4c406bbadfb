"""The plain arrays that the compiled search works on."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slicebed.model.jit import subroutine
from slicebed.model.schema import Floats, Ints

Singles = NDArray[np.float32]

# Costs are single precision, for the vector units, and finite, so that fast maths is safe.
# FAR marks the impossible; it stays above REACHABLE when scaled by the lightest link's weight.
FAR = np.float32(1e24)
REACHABLE = np.float32(1e15)


class Adjacency(NamedTuple):
    """An undirected graph. Node i's arcs are `start[i]` to `start[i + 1]`, in link order."""

    start: Ints  # (nodes + 1,)
    neighbour: Ints  # (arcs,)
    link: Ints  # (arcs,)


class Supply(NamedTuple):
    """What a substrate has left, and what each unit of it costs."""

    cpu: Floats  # (nodes,), negative on a node that hosts nothing
    room: Floats  # (links,) bandwidth
    node_price: Floats  # (nodes,) for a unit of CPU, not negative
    link_price: Floats  # (links,) for a unit of bandwidth, positive


class Needs(NamedTuple):
    """What one virtual network asks for."""

    cpu: Floats  # (nodes,)
    ends: Ints  # (links, 2)
    bw: Floats  # (links,)


@subroutine
def adjacency(nodes: int, ends: Ints) -> Adjacency:
    """Return the arcs of the graph whose links join `ends` (links, 2)."""
    start = np.zeros(nodes + 1, np.int64)
    for link in range(len(ends)):
        start[ends[link, 0] + 1] += 1
        start[ends[link, 1] + 1] += 1
    for node in range(nodes):
        start[node + 1] += start[node]
    graph = Adjacency(start, np.empty(2 * len(ends), np.int64), np.empty(2 * len(ends), np.int64))
    cursor = start.copy()
    for link in range(len(ends)):
        for side in range(2):
            arc = cursor[ends[link, side]]
            cursor[ends[link, side]] += 1
            graph.neighbour[arc], graph.link[arc] = ends[link, 1 - side], link
    return graph
