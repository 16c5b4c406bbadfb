"""Writing down the paths of an embedding, which the beam does not keep."""

import numpy as np

from slicebed.agent.networks.search.plan import Plan
from slicebed.agent.networks.search.region import Region
from slicebed.agent.networks.search.router import new_router, route
from slicebed.agent.networks.search.tables import Tables
from slicebed.model.jit import subroutine
from slicebed.model.schema import Ints


@subroutine
def trace(region: Region, tables: Tables, plan: Plan, hosts: Ints) -> tuple[Ints, Ints, Ints]:
    """Route the embedding with `hosts`, by level, once more and in the same order.

    Returns the substrate host of each of the request's nodes, the nodes of all paths end to end,
    and the slice (links, 2) of those that each link takes, in either direction.
    """
    graph, room, router = plan.graph, region.room.copy(), new_router(len(region.nodes))
    placed, spans = np.empty(len(hosts), np.int64), np.empty((len(plan.links), 2), np.int64)
    steps, count = np.empty(len(region.nodes), np.int64), 0
    for level in range(len(hosts)):
        source = region.hosts[hosts[level]]
        placed[plan.nodes[level]] = region.nodes[source]
        for arc in range(graph.start[level], graph.start[level + 1]):
            earlier, link = graph.neighbour[arc], graph.link[arc]
            if earlier > level:
                continue
            distance = tables.distance[plan.tier[link]]
            route(region, router, distance, room, (hosts[level], hosts[earlier]), plan.bw[link])
            if count + len(region.nodes) > len(steps):
                steps = _doubled(steps)
            first, node = count, region.hosts[hosts[earlier]]
            while node != source:
                steps[count], node = region.nodes[node], router.previous[node]
                count += 1
            steps[count] = region.nodes[source]
            count += 1
            spans[plan.links[link], 0], spans[plan.links[link], 1] = first, count
    return placed, steps[:count], spans


@subroutine
def _doubled(values: Ints) -> Ints:
    longer = np.empty(2 * len(values), np.int64)
    for position in range(len(values)):
        longer[position] = values[position]
    return longer
