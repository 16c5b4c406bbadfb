"""The part of a substrate that one search looks at.

A cheap embedding is compact, so on a large substrate the search needs only a ball around a good
host. That keeps its tables small whatever the substrate's size.
"""

from typing import NamedTuple

import numpy as np

from slicebed.agent.networks.search.arrays import Adjacency, Needs, Supply, adjacency
from slicebed.model.jit import subroutine
from slicebed.model.schema import Floats, Ints


class Region(NamedTuple):
    """Nodes, hosts and links that the request could use, each numbered from 0."""

    nodes: Ints  # (nodes,) their numbers in the substrate, in breadth-first order
    graph: Adjacency
    room: Floats  # (links,)
    link_price: Floats  # (links,)
    hosts: Ints  # (hosts,) their numbers among `nodes`
    cpu: Floats  # (hosts,)
    cpu_price: Floats  # (hosts,)
    whole: bool  # whether no usable host was left out


@subroutine
def carve(graph: Adjacency, supply: Supply, needs: Needs, most_hosts: int) -> Region:
    """Return a region of up to `most_hosts` hosts, around the most promising one."""
    least_cpu, least_bw = _least(needs.cpu), _least(needs.bw)
    promise = _promise(graph, supply, least_cpu, _most(needs.cpu), least_bw)
    usable = 0
    for value in promise:
        usable += value >= 0
    wanted = min(usable, most_hosts)
    nodes, hosts = _grow(graph, supply.room, promise, least_bw, wanted, wanted == usable)
    ends, links = _links_within(graph, supply.room, nodes, least_bw)
    return Region(
        nodes,
        adjacency(len(nodes), ends),
        _take(supply.room, links),
        _take(supply.link_price, links),
        hosts,
        _take(_take(supply.cpu, nodes), hosts),
        _take(_take(supply.node_price, nodes), hosts),
        wanted == usable,
    )


@subroutine
def _least(values: Floats) -> float:
    least = values[0] if len(values) else 0.0
    for value in values:
        least = min(least, value)
    return float(least)


@subroutine
def _most(values: Floats) -> float:
    most = 0.0
    for value in values:
        most = max(most, value)
    return most


@subroutine
def _take(values: Floats, indices: Ints) -> Floats:
    """Return `values[indices]`, which would take numba far longer to compile."""
    taken = np.empty(len(indices))
    for position in range(len(indices)):
        taken[position] = values[indices[position]]
    return taken


@subroutine
def _promise(
    graph: Adjacency, supply: Supply, least_cpu: float, most_cpu: float, least_bw: float
) -> Floats:
    """Rate each host by the cheap CPU and bandwidth at hand.

    One too small for the request's largest node gets 0, and a node of no use as a host -1.
    """
    promise = np.empty(len(supply.cpu))
    for node in range(len(promise)):
        promise[node] = 0.0 if supply.cpu[node] >= least_cpu else -1.0
        if supply.cpu[node] >= most_cpu:
            around = 1e-30
            for arc in range(graph.start[node], graph.start[node + 1]):
                link = graph.link[arc]
                if supply.room[link] >= least_bw:
                    around += supply.room[link] / supply.link_price[link]
            promise[node] = around * supply.cpu[node] / (supply.node_price[node] + 1e-30)
    return promise


@subroutine
def _grow(
    graph: Adjacency, room: Floats, promise: Floats, least_bw: float, wanted: int, whole: bool
) -> tuple[Ints, Ints]:
    """Return nodes in breadth-first order until `wanted` are hosts, and which those are.

    When a component runs out, the most promising host that is left starts the next. A `whole`
    region goes on to the end of its last component, since paths may need those nodes.
    """
    queue, hosts = np.empty(len(promise), np.int64), np.empty(wanted, np.int64)
    queued = np.zeros(len(promise), np.int64)
    seeds = np.argsort(promise)
    seed, head, tail, found = len(seeds) - 1, 0, 0, 0
    while found < wanted or (whole and head < tail):
        if head == tail:
            while queued[seeds[seed]]:
                seed -= 1
            queue[tail], queued[seeds[seed]] = seeds[seed], 1
            tail += 1
        node = queue[head]
        if promise[node] >= 0:
            hosts[found] = head
            found += 1
        head += 1
        for arc in range(graph.start[node], graph.start[node + 1]):
            other = graph.neighbour[arc]
            if not queued[other] and room[graph.link[arc]] >= least_bw:
                queue[tail], queued[other] = other, 1
                tail += 1
    return queue[:head], hosts


@subroutine
def _links_within(
    graph: Adjacency, room: Floats, nodes: Ints, least_bw: float
) -> tuple[Ints, Ints]:
    """Return the usable links among `nodes`: their ends there, and their substrate numbers."""
    rank = np.zeros(len(graph.start), np.int64)  # from 1; 0 is outside
    for position in range(len(nodes)):
        rank[nodes[position]] = position + 1
    ends, links = np.empty((len(room), 2), np.int64), np.empty(len(room), np.int64)
    count = 0
    for node in nodes:
        for arc in range(graph.start[node], graph.start[node + 1]):
            other, link = graph.neighbour[arc], graph.link[arc]
            if rank[other] > rank[node] and room[link] >= least_bw:
                ends[count, 0], ends[count, 1], links[count] = rank[node] - 1, rank[other] - 1, link
                count += 1
    return ends[:count], links[:count]
