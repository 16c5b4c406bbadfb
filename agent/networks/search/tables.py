"""Distances from every node of a region to every host, for each tier of bandwidth needs.

They ignore what the request itself takes, so they are lower bounds: the search ranks its moves
by them, and the router steers by them.
"""

from typing import NamedTuple

import numpy as np

from slicebed.agent.networks.search.arrays import FAR, REACHABLE, Singles
from slicebed.agent.networks.search.region import Region
from slicebed.model.jit import hot_loop, subroutine
from slicebed.model.schema import Floats, Ints

# Rows are padded to a multiple of this many columns, which vector loops take without a remainder.
LANES = 32
# A host's distances to this many nearest others bound the cost of links whose far end is open.
NEAREST = 4


class Tables(NamedTuple):
    """Priced distances. A tier holds the links with room for the least demand in it."""

    tier: Ints  # (virtual links,)
    distance: Singles  # (tiers, nodes, padded hosts); FAR from a host to itself
    nearest: Singles  # (NEAREST, padded hosts), in the lowest tier
    company: Singles  # (padded hosts,) how many other hosts each can reach, in the lowest tier
    around: Floats  # (tiers, hosts): the room on a host's links


@subroutine
def measure(region: Region, bw: Floats, most_tiers: int) -> Tables:
    """Return the tables for virtual links of demands `bw`, grouped in up to `most_tiers`."""
    tier, floors = _group(region.room, bw, most_tiers)
    hosts = len(region.hosts)
    columns = -(-hosts // LANES) * LANES
    distance = np.full((len(floors), len(region.nodes), columns), FAR)
    around = np.zeros((len(floors), hosts))
    for host in range(hosts):
        distance[0, region.hosts[host], host] = 0.0
    # The tiers descend, so each has the links of the one before and starts from its distances.
    for index in range(len(floors)):
        if index > 0:
            for node in range(len(region.nodes)):
                for column in range(columns):
                    distance[index, node, column] = distance[index - 1, node, column]
        _relax(region, floors[index], distance[index], np.full(len(region.nodes), 1))
    for index in range(len(floors)):
        for host in range(hosts):
            node = region.hosts[host]
            distance[index, node, host] = FAR
            for arc in range(region.graph.start[node], region.graph.start[node + 1]):
                room = region.room[region.graph.link[arc]]
                around[index, host] += room if room >= floors[index] else 0.0
    nearest, company = _surroundings(region.hosts, distance[-1])
    return Tables(tier, distance, nearest, company, around)


@subroutine
def _group(room: Floats, bw: Floats, most_tiers: int) -> tuple[Ints, Floats]:
    """Return each virtual link's tier, and each tier's least demand, in descending order.

    Demands that nearly the same links can carry share a tier.
    """
    order = np.argsort(bw)
    fitting = np.zeros(len(bw), np.int64)
    for position in range(len(bw)):
        count, need = 0, bw[order[position]]
        for link in range(len(room)):
            count += room[link] >= need
        fitting[position] = count
    tier, floors = np.zeros(len(bw), np.int64), np.zeros(most_tiers)
    index, first = 0, len(bw) - 1
    for position in range(len(bw) - 1, -1, -1):
        if (fitting[position] - fitting[first]) * most_tiers > fitting[0] - fitting[-1]:
            index, first = index + 1, position
        tier[order[position]], floors[index] = index, bw[order[position]]
    return tier, floors[: index + 1]


@hot_loop
def _relax(region: Region, floor: float, distance: Singles, changed: Ints) -> None:
    """Shorten `distance` (nodes, hosts) over links with `floor` of room, until nothing changes.

    This is Bellman-Ford for all hosts at once. Sweeps run down and up the breadth-first order,
    so a few suffice. `changed` marks the nodes whose neighbours have yet to hear from them.
    """
    start, neighbour, links = region.graph
    nodes = len(distance)
    inward, again = True, True
    while again:
        again = False
        for step in range(nodes):
            node = nodes - 1 - step if inward else step
            if not changed[node]:
                continue
            changed[node] = 0
            for arc in range(start[node], start[node + 1]):
                if region.room[links[arc]] < floor:
                    continue
                other, price = neighbour[arc], region.link_price[links[arc]]
                if _shorten(distance[other], distance[node], price):
                    changed[other], again = 1, True
        inward = not inward


@hot_loop
def _shorten(known: Singles, beyond: Singles, price: float) -> bool:
    """Lower `known` to `price` + `beyond` where that is less, and tell whether any was."""
    shorter = False
    for host in range(len(known)):
        through = beyond[host] + np.float32(price)
        shorter |= through < known[host]
        # Without abs, LLVM stores under a mask, which is three times slower on AMD processors.
        known[host] = abs(min(through, known[host]))
    return shorter


@subroutine
def _surroundings(hosts: Ints, distance: Singles) -> tuple[Singles, Singles]:
    """Return each host's distances to its nearest other hosts, and how many it can reach."""
    columns = distance.shape[1]
    nearest = np.full((NEAREST, columns), FAR)
    carried, company = np.full(columns, FAR), np.full(columns, np.float32(0))
    for node in hosts:
        for host in range(columns):
            carried[host] = distance[node, host]
            company[host] += np.float32(carried[host] < REACHABLE)
        for rank in range(NEAREST):
            _keep_lesser(nearest[rank], carried)
    return nearest, company


@hot_loop
def _keep_lesser(kept: Singles, carried: Singles) -> None:
    for host in range(len(kept)):
        held, offered = kept[host], carried[host]
        kept[host], carried[host] = abs(min(held, offered)), abs(max(held, offered))
