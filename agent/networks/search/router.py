"""The cheapest path with room between two hosts, found by A* over the distance tables."""

from typing import NamedTuple

import numpy as np

from slicebed.agent.networks.search.arrays import FAR, REACHABLE, Singles
from slicebed.agent.networks.search.region import Region
from slicebed.model.jit import hot_loop, subroutine
from slicebed.model.schema import Floats, Ints

# Counting the way ahead a little dearer breaks ties towards the target.
HASTE = 1.0001


class Router(NamedTuple):
    """Working memory for one path after another. Each array has an entry for each node."""

    spent: Floats  # the cost from the source; FAR between searches
    promise: Floats  # that, plus the bound on the rest
    previous: Ints  # the node before, on the best path
    over: Ints  # the link from there
    reached: Ints  # the nodes reached so far, those already expanded first


@subroutine
def new_router(nodes: int) -> Router:
    """Return working memory for a region of `nodes` nodes."""
    spent = np.empty(nodes)
    for node in range(nodes):
        spent[node] = FAR
    previous = np.zeros(nodes, np.int64)
    return Router(spent, np.zeros(nodes), previous, previous.copy(), previous.copy())


@hot_loop
def route(
    region: Region,
    router: Router,
    distance: Singles,
    room: Floats,
    ends: tuple[int, int],
    bw: float,
) -> float:
    """Take `bw` from `room` along the cheapest path between two hosts, and return its price.

    The path is left in `router.previous`, from the second host back to the first. Without one,
    the price is FAR and `room` is as it was.
    """
    start, neighbour, links = region.graph
    spent, promise, previous, over, reached = router
    source, column = region.hosts[ends[0]], ends[1]
    target = region.hosts[column]
    spent[source], reached[0] = 0.0, source
    done, count = 0, 1
    while done < count:
        best = done
        for position in range(done + 1, count):
            if promise[reached[position]] < promise[reached[best]]:
                best = position
        node = reached[best]
        if node == target:
            break
        reached[best], reached[done] = reached[done], node
        done += 1
        for arc in range(start[node], start[node + 1]):
            other, link = neighbour[arc], links[arc]
            cost = spent[node] + region.link_price[link]
            if room[link] < bw or cost >= spent[other]:
                continue
            ahead = 0.0 if other == target else distance[other, column]
            is_dead_end = other != target and start[other + 1] - start[other] == 1
            if ahead >= REACHABLE or is_dead_end:
                continue
            if spent[other] >= REACHABLE:
                reached[count] = other
                count += 1
            spent[other], promise[other] = cost, cost + HASTE * ahead
            previous[other], over[other] = node, link

    price = spent[target]
    for position in range(count):
        spent[reached[position]] = FAR
    if price < REACHABLE:
        while target != source:
            room[over[target]] -= bw
            target = previous[target]
    return float(price)
