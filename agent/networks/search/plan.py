"""The order in which a request's nodes are placed, and what each host would cost at the least."""

from typing import NamedTuple

import numpy as np

from slicebed.agent.networks.search.arrays import FAR, Adjacency, Needs, Singles, adjacency
from slicebed.agent.networks.search.region import Region
from slicebed.agent.networks.search.tables import NEAREST, Tables
from slicebed.model.jit import hot_loop, subroutine
from slicebed.model.schema import Floats, Ints

# A link that asks for nothing still needs a path, and should get a short one.
LIGHTEST = 1e-4


class Plan(NamedTuple):
    """A request with its nodes numbered by level, and its links from heaviest to lightest."""

    nodes: Ints  # (levels,) their numbers in the request
    links: Ints  # (links,) their numbers in the request
    graph: Adjacency
    bw: Floats  # (links,)
    weight: Floats  # (links,) what a unit of distance costs
    tier: Ints  # (links,)
    rent: Singles  # (levels, padded hosts): the price of the node's CPU; FAR where it cannot go
    outlook: Singles  # (levels, padded hosts): rent plus a bound on its links to later levels
    unit: float  # of cost: the heaviest link's demand, so that single precision serves any units


@subroutine
def draw_up(region: Region, tables: Tables, needs: Needs, lead: int) -> Plan:
    """Return the plan that starts from the request's `lead`-th best connected node."""
    count = len(needs.bw)
    rising = np.argsort(needs.bw)
    heaviest = needs.bw[rising[-1]] if count else 0.0
    unit = heaviest if heaviest > 0 else 1.0
    links, tier = np.empty(count, np.int64), np.empty(count, np.int64)
    bw, weight = np.empty(count), np.empty(count)
    ends = np.empty((count, 2), np.int64)
    for link in range(count):
        links[link] = given = rising[count - 1 - link]
        bw[link], tier[link] = needs.bw[given], tables.tier[given]
        weight[link] = max(bw[link] / unit, LIGHTEST)
        ends[link, 0], ends[link, 1] = needs.ends[given, 0], needs.ends[given, 1]

    nodes, level, company = _order(adjacency(len(needs.cpu), ends), weight, lead)
    for link in range(count):
        ends[link, 0], ends[link, 1] = level[ends[link, 0]], level[ends[link, 1]]
    rent = np.full((len(nodes), tables.distance.shape[2]), FAR)
    graph = adjacency(len(nodes), ends)
    plan = Plan(nodes, links, graph, bw, weight, tier, rent, rent.copy(), unit)
    for position in range(len(nodes)):
        _price_hosts(region, tables, plan, position, needs.cpu[nodes[position]], company[position])
    return plan


@subroutine
def _order(graph: Adjacency, weight: Floats, lead: int) -> tuple[Ints, Ints, Ints]:
    """Order the nodes one component after another, each the most tied to those before it.

    Returns the nodes in that order, each node's level, and for each level how many later ones
    lie in its component.
    """
    count = len(graph.start) - 1
    pull, bound = np.zeros(count), 1.0
    for node in range(count):
        for arc in range(graph.start[node], graph.start[node + 1]):
            pull[node] += 0.5 * weight[graph.link[arc]]
        bound += pull[node]
    nodes, level, company = np.empty(count, np.int64), np.full(count, -1), np.full(count, 0)
    node = np.argsort(pull)[count - 1 - lead % count]
    for position in range(count):
        nodes[position], level[node] = node, position
        for arc in range(graph.start[node], graph.start[node + 1]):
            other = graph.neighbour[arc]
            # A node linked to a placed one rises past `bound`, and so past all that are not.
            pull[other] += weight[graph.link[arc]] + (bound if pull[other] < bound else 0.0)
        for other in range(count):
            if level[other] < 0 and (level[node] >= 0 or pull[other] > pull[node]):
                node = other
        company[position] = level[node] < 0 and pull[node] >= bound
    for position in range(count - 2, -1, -1):
        company[position] *= 1 + company[position + 1]
    return nodes, level, company


@hot_loop
def _price_hosts(
    region: Region, tables: Tables, plan: Plan, level: int, cpu: float, company: int
) -> None:
    """Fill one level's rent and outlook.

    A host must have the CPU, and reach `company` others. For each of the node's links it needs
    enough room, on links wide enough for that one, to carry it and all heavier ones. At best the
    heaviest link to a later level ends at the nearest other host, the next at the second
    nearest, and so on.
    """
    graph = plan.graph
    for host in range(len(region.hosts)):
        fits = region.cpu[host] >= cpu and tables.company[host] >= company
        needed, ahead, rank = 0.0, 0.0, 0
        for arc in range(graph.start[level], graph.start[level + 1]):
            link = graph.link[arc]
            needed += plan.bw[link]
            fits &= tables.around[plan.tier[link], host] >= needed * (1 - 1e-12)
            if graph.neighbour[arc] > level:
                ahead += plan.weight[link] * tables.nearest[min(rank, NEAREST - 1), host]
                rank += 1
        if fits:
            rent = min(cpu / plan.unit * region.cpu_price[host], 1e9)
            plan.rent[level, host], plan.outlook[level, host] = rent, min(rent + ahead, FAR)
