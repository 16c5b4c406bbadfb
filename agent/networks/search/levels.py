"""Beam search over partial embeddings, one virtual node a level.

A partial embedding is ranked by its cost so far plus a lower bound on the rest: for each node
still to place, the cheapest host given the neighbours already placed. Each level sifts its moves
three times, at rising expense: by the parent's bounds, by the bounds after the move, and by
really routing the move's links.
"""

from typing import NamedTuple

import numpy as np

from slicebed.agent.networks.search.arrays import FAR, REACHABLE, Singles
from slicebed.agent.networks.search.plan import Plan
from slicebed.agent.networks.search.region import Region
from slicebed.agent.networks.search.router import Router, new_router, route
from slicebed.agent.networks.search.tables import Tables
from slicebed.model.jit import hot_loop, subroutine
from slicebed.model.schema import Floats, Ints

# Moves that pass the first sieve, for each place in the beam.
SHORTLIST = 5


class Rows(NamedTuple):
    """The partial embeddings of one level, one a row."""

    hosts: Ints  # (width, levels)
    cost: Floats  # (width,)
    room: Floats  # (width, links)
    outlook: Singles  # (width, levels, padded hosts): the least that each host would add
    floor: Singles  # (width, levels): the least of each outlook


class Moves(NamedTuple):
    """The best next steps, as a heap with the worst on top."""

    bound: Floats  # on the cost of a whole embedding
    move: Ints  # row * hosts + host; -1 for none


@subroutine
def search(
    region: Region, tables: Tables, plan: Plan, width: int, ceiling: float, thin: bool
) -> tuple[float, Ints]:
    """Return the cost and the hosts, by level, of the best embedding found below `ceiling`.

    The cost is `ceiling` if there is none. With `thin`, of the hosts that hang off one node by a
    single link, a step tries only the cheapest: the others would fill the beam with near copies.
    """
    levels = len(plan.nodes)
    parents, children = _new_beam(region, plan, width), _new_beam(region, plan, width)
    moves = Moves(np.empty(SHORTLIST * width), np.empty(SHORTLIST * width, np.int64))
    router = new_router(len(region.nodes))
    family, first = _families(region, thin)
    count = 1
    for level in range(levels):
        _shortlist(parents, count, level, family, first, moves, ceiling)
        _look_ahead(region, tables, plan, parents, level, moves)
        count = 0
        for index in np.argsort(moves.bound):
            if count == width or moves.move[index] < 0 or moves.bound[index] >= ceiling:
                break
            row, host = divmod(moves.move[index], len(region.hosts))
            if _step(region, tables, plan, router, parents, row, host, level, children, count):
                _update_outlook(region, tables, plan, parents, row, level, children, count)
                count += 1
        parents, children = children, parents
    best = 0
    for row in range(count):
        if parents.cost[row] < ceiling:
            best, ceiling = row, parents.cost[row]
    return ceiling, parents.hosts[best].copy()


@subroutine
def _new_beam(region: Region, plan: Plan, width: int) -> Rows:
    """Return a beam whose first row is the empty embedding."""
    levels, columns = plan.outlook.shape
    beam = Rows(
        np.empty((width, levels), np.int64),
        np.zeros(width),
        np.empty((width, len(region.room))),
        np.empty((width, levels, columns), np.float32),
        np.full((width, levels), FAR),
    )
    for link in range(len(region.room)):
        beam.room[0, link] = region.room[link]
    for level in range(levels):
        for host in range(columns):
            beam.outlook[0, level, host] = plan.outlook[level, host]
            beam.floor[0, level] = min(beam.floor[0, level], plan.outlook[level, host])
    return beam


@subroutine
def _families(region: Region, thin: bool) -> tuple[Ints, Ints]:
    """Return the hosts sorted into families, and where each family starts and the last ends."""
    start, neighbour, _ = region.graph
    key = np.empty(len(region.hosts))
    for host in range(len(key)):
        node = region.hosts[host]
        is_leaf = thin and start[node + 1] - start[node] == 1
        key[host] = len(start) + neighbour[start[node]] if is_leaf else node
    family, first = np.argsort(key), np.empty(len(key) + 1, np.int64)
    count = 0
    for position in range(len(key) + 1):
        if position in (0, len(key)) or key[family[position]] != key[family[position - 1]]:
            first[count] = position
            count += 1
    return family, first[:count]


@hot_loop
def _shortlist(
    beam: Rows, rows: int, level: int, family: Ints, first: Ints, moves: Moves, ceiling: float
) -> None:
    """Fill `moves` with those that look best from their parents."""
    for index in range(len(moves.move)):
        moves.bound[index], moves.move[index] = ceiling, -1
    for row in range(rows):
        rest = beam.cost[row]
        for later in range(level + 1, beam.floor.shape[1]):
            rest += beam.floor[row, later]
        if rest + beam.floor[row, level] >= moves.bound[0]:
            continue
        outlook = beam.outlook[row, level]
        for group in range(len(first) - 1):
            host = family[first[group]]
            for position in range(first[group] + 1, first[group + 1]):
                if outlook[family[position]] < outlook[host]:
                    host = family[position]
            if rest + outlook[host] < moves.bound[0]:
                _replace_worst(moves, rest + outlook[host], row * len(family) + host)


@hot_loop
def _replace_worst(moves: Moves, bound: float, move: int) -> None:
    bounds, hole = moves.bound, 0
    while 2 * hole + 1 < len(bounds):
        child = 2 * hole + 1
        if child + 1 < len(bounds):
            child += bounds[child + 1] > bounds[child]
        if bounds[child] <= bound:
            break
        bounds[hole], moves.move[hole] = bounds[child], moves.move[child]
        hole = child
    bounds[hole], moves.move[hole] = bound, move


@hot_loop
def _look_ahead(
    region: Region, tables: Tables, plan: Plan, beam: Rows, level: int, moves: Moves
) -> None:
    """Tighten each move's bound by where it leaves the node's later neighbours."""
    graph = plan.graph
    for index in range(len(moves.move)):
        if moves.move[index] < 0:
            continue
        row, host = divmod(moves.move[index], len(region.hosts))
        node = region.hosts[host]
        # The bound on the links to later levels gives way to the sharper one below.
        bound = moves.bound[index] + plan.rent[level, host] - plan.outlook[level, host]
        for arc in range(graph.start[level], graph.start[level + 1]):
            later, link = graph.neighbour[arc], graph.link[arc]
            if later > level:
                weight, tier = np.float32(plan.weight[link]), plan.tier[link]
                floor = FAR
                for other in range(beam.outlook.shape[2]):
                    cost = (
                        beam.outlook[row, later, other]
                        + weight * tables.distance[tier, node, other]
                    )
                    floor = cost if cost < floor else floor
                bound += floor - beam.floor[row, later]
        moves.bound[index] = bound


@hot_loop
def _step(
    region: Region,
    tables: Tables,
    plan: Plan,
    router: Router,
    parents: Rows,
    row: int,
    host: int,
    level: int,
    children: Rows,
    slot: int,
) -> bool:
    """Write to `slot` the embedding of `row` with this level on `host`; tell whether it fits."""
    graph, room, hosts = plan.graph, children.room[slot], children.hosts[slot]
    for link in range(len(room)):
        room[link] = parents.room[row, link]
    for earlier in range(level):
        hosts[earlier] = parents.hosts[row, earlier]
    hosts[level] = host
    cost = parents.cost[row] + plan.rent[level, host]
    for arc in range(graph.start[level], graph.start[level + 1]):
        earlier, link = graph.neighbour[arc], graph.link[arc]
        if earlier < level:
            distance = tables.distance[plan.tier[link]]
            price = route(region, router, distance, room, (host, hosts[earlier]), plan.bw[link])
            if price >= REACHABLE:
                return False
            cost += plan.weight[link] * price
    children.cost[slot] = cost
    return _has_way_out(region, plan, room, hosts, level)


@hot_loop
def _has_way_out(region: Region, plan: Plan, room: Floats, hosts: Ints, level: int) -> bool:
    """Tell whether each placed node's host still has room around it for the links to come."""
    for placed in range(level + 1):
        needed, heaviest, lightest = 0.0, 0.0, 0.0
        for arc in range(plan.graph.start[placed], plan.graph.start[placed + 1]):
            if plan.graph.neighbour[arc] > level:
                lightest = plan.bw[plan.graph.link[arc]]
                needed, heaviest = needed + lightest, max(heaviest, lightest)
        node, around, widest = region.hosts[hosts[placed]], 0.0, 0.0
        for arc in range(region.graph.start[node], region.graph.start[node + 1]):
            if around >= needed and widest >= heaviest:
                break
            left = room[region.graph.link[arc]]
            around, widest = around + (left if left >= lightest else 0.0), max(widest, left)
        if around < needed * (1 - 1e-12) or widest < heaviest:
            return False
    return True


@hot_loop
def _update_outlook(
    region: Region,
    tables: Tables,
    plan: Plan,
    parents: Rows,
    row: int,
    level: int,
    children: Rows,
    slot: int,
) -> None:
    """Give the child in `slot` its parent's outlook, with the host just taken accounted for."""
    graph, outlook, host = plan.graph, children.outlook[slot], children.hosts[slot, level]
    levels, columns = outlook.shape
    node = region.hosts[host]
    for later in range(level + 1, levels):
        for other in range(columns):
            outlook[later, other] = parents.outlook[row, later, other]
    for arc in range(graph.start[level], graph.start[level + 1]):
        later, link = graph.neighbour[arc], graph.link[arc]
        if later > level:
            weight, tier = np.float32(plan.weight[link]), plan.tier[link]
            for other in range(columns):
                outlook[later, other] += weight * tables.distance[tier, node, other]
    for later in range(level + 1, levels):
        outlook[later, host] = floor = FAR
        for other in range(columns):
            floor = outlook[later, other] if outlook[later, other] < floor else floor
        children.floor[slot, later] = floor
