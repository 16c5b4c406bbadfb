"""LARAC: the cheapest path within a delay, by Lagrange relaxation.

In the delay model every hop of a leg takes equally long, so the delay is counted in hops.
"""

import math

import numpy as np

from slicebed.model.claims import TOLERANCE
from slicebed.model.jit import kernel
from slicebed.model.placement import Path
from slicebed.model.schema import Floats, Ints
from slicebed.model.sizing_routes import Network


@kernel
def _cheapest_path(
    network: Network, room: Floats, demand: float, start: int, end: int, costs: Floats
) -> Ints:
    """The path with `room` whose nodes cost least, from `end` back to `start`; empty if none."""
    nodes = len(costs)
    reached, before = np.full(nodes, math.inf), np.full(nodes, -1)
    queue, queued = np.empty(nodes + 1, np.int64), np.zeros(nodes, np.bool_)
    reached[start], queue[0], head, tail = 0.0, start, 0, 1
    while head != tail:
        node, head = queue[head], (head + 1) % (nodes + 1)
        queued[node] = False
        for entry in range(network.first[node], network.first[node + 1]):
            other = network.neighbours[entry]
            cost = reached[node] + costs[other]
            if cost < reached[other] and room[network.channels[entry]] + TOLERANCE >= demand:
                reached[other], before[other] = cost, node
                if network.forwards[other] and not queued[other]:
                    queue[tail], queued[other], tail = other, True, (tail + 1) % (nodes + 1)
    length, node = 0, end
    while node >= 0 and reached[end] < math.inf:
        queue[length], node, length = node, before[node], length + 1
    return queue[:length]


def larac(
    network: Network, room: Floats, leg: tuple[int, int, float], costs: Floats, most_hops: int
) -> Path | None:
    """Return a cheap path of at most `most_hops` for the (start, end, demand) `leg`, if any.

    `costs`, 0 or more, are paid at each node that the path enters.
    """
    start, end, demand = leg

    def best(per_hop: float) -> tuple[Path, float, int]:
        nodes = _cheapest_path(network, room, demand, start, end, costs + per_hop)[::-1]
        return tuple(nodes.tolist()), float(costs[nodes[1:]].sum()), len(nodes) - 1

    cheap, cheap_cost, cheap_hops = best(1e-9)
    if cheap_hops <= most_hops:
        return cheap or None
    quick, quick_cost, quick_hops = best(costs.sum() + 1.0)
    if quick_hops > most_hops:
        return None
    while True:
        multiplier = (quick_cost - cheap_cost) / (cheap_hops - quick_hops)
        path, cost, hops = best(multiplier)
        if cost + multiplier * hops >= quick_cost + multiplier * quick_hops - 1e-9:
            return quick
        if hops <= most_hops:
            quick, quick_cost, quick_hops = path, cost, hops
        else:
            cheap_cost, cheap_hops = cost, hops
