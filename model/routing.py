"""Shortest paths over links with room.

Every hop counts the same, so Dijkstra's algorithm settles nodes in breadth-first order and needs
no heap.
"""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from slicebed.model.claims import TOLERANCE
from slicebed.model.jit import kernel
from slicebed.model.ledger import Resources
from slicebed.model.placement import Path
from slicebed.model.schema import Flags, Floats, Ints


@kernel
def shortest_path(
    first: Ints,
    neighbours: Ints,
    channels: Ints,
    forwards: Flags,
    free_bw: Floats,
    start: int,
    end: int,
    demand: float,
) -> Ints:
    """Return the nodes of a path of fewest hops with room for `demand`, or none if there is none.

    Among such paths it takes the one whose fullest link has most room, which spreads the load.
    """
    nodes = len(first) - 1
    hops = np.full(nodes, -1)
    before = np.empty(nodes, dtype=np.int64)
    width = np.empty(nodes)
    queue = np.empty(nodes, dtype=np.int64)
    queue[0], hops[start], width[start] = start, 0, np.inf
    head, tail = 0, 1
    while head < tail and not 0 <= hops[end] <= hops[queue[head]]:
        node = queue[head]
        head += 1
        for entry in range(first[node], first[node + 1]):
            other, room = neighbours[entry], free_bw[channels[entry]]
            if room + TOLERANCE < demand or not (forwards[other] or other == end):
                continue
            if hops[other] < 0:
                hops[other], width[other] = hops[node] + 1, -np.inf
                queue[tail] = other
                tail += 1
            if hops[other] == hops[node] + 1 and min(width[node], room) > width[other]:
                before[other], width[other] = node, min(width[node], room)
    path = np.full(hops[end] + 1, end)
    for step in range(hops[end], 0, -1):
        path[step - 1] = before[path[step]]
    return path


def route(
    resources: Resources, legs: Iterable[tuple[int, int, float]], free_bw: Floats | None = None
) -> tuple[Path, ...] | None:
    """Route each (start, end, demand) in turn, in the room that the earlier ones leave.

    Returns None if one finds no path. `free_bw` stands in for `resources.free_bw`, to route around
    a failed link for instance; neither is changed.
    """
    graph = resources.substrate.graph
    wiring = graph.first, graph.neighbours, resources.channels, resources.forwards
    room = (resources.free_bw if free_bw is None else free_bw).copy()
    paths = []
    for start, end, demand in legs:
        path = tuple(shortest_path(*wiring, room, int(start), int(end), float(demand)).tolist())
        if not path:
            return None
        for hop in pairwise(path):
            room[resources.channel(*hop)] -= demand
        paths.append(path)
    return tuple(paths)
