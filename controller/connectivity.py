"""Loop-free connectivity between all hosts, beneath the slices.

Host traffic follows one spanning tree in each connected part of the network. A switch knows the
hosts below it and sends all other host traffic up, so rules grow with hosts times depth, not with
hosts times switches. Nothing is flooded.
"""

from __future__ import annotations

import heapq
from collections.abc import Collection

from slicebed.controller.addresses import ANY_HOST_MAC
from slicebed.controller.fabric import Fabric
from slicebed.controller.rules import ANY_PORT, Rule


def compile_connectivity(fabric: Fabric, down: Collection[int] = ()) -> list[Rule]:
    """Return the rules that join all hosts, using no link whose index is in `down`."""
    parents = _spanning_forest(fabric, down)
    rules = [
        Rule(switch.dpid, ANY_PORT, ANY_HOST_MAC, fabric.port(node, parents[node]).number)
        for node, switch in fabric.switches.items()
        if node in parents
    ]
    for node, host in fabric.hosts.items():
        if node in fabric.switches:
            rules.append(Rule(fabric.switches[node].dpid, ANY_PORT, host.mac, host.uplink.number))
        while node in parents:
            below, node = node, parents[node]
            port = fabric.port(node, below).number
            rules.append(Rule(fabric.switches[node].dpid, ANY_PORT, host.mac, port))
    return rules


def _spanning_forest(fabric: Fabric, down: Collection[int]) -> dict[int, int]:
    """Return each node's parent in shortest-path trees that are rooted near the middle."""
    neighbours: list[list[int]] = [[] for _ in fabric.ids]
    for link, (u, v) in enumerate(fabric.links):
        if link not in down:
            neighbours[u].append(v)
            neighbours[v].append(u)
    parents: dict[int, int] = {}
    reached: set[int] = set()
    for start in fabric.switches:
        if start not in reached:
            tree = _shortest_paths(fabric, neighbours, _middle(fabric, neighbours, start))
            parents.update((node, parent) for node, parent in tree.items() if node != parent)
            reached.update(tree)
    return parents


def _middle(fabric: Fabric, neighbours: list[list[int]], start: int) -> int:
    """Return a switch half way along a long shortest path in the part that holds `start`."""
    one_end = list(_shortest_paths(fabric, neighbours, start))[-1]
    tree = _shortest_paths(fabric, neighbours, one_end)
    path = [list(tree)[-1]]
    while path[-1] != one_end:
        path.append(tree[path[-1]])
    switches = [node for node in path if node in fabric.switches]
    return switches[len(switches) // 2]


def _shortest_paths(fabric: Fabric, neighbours: list[list[int]], root: int) -> dict[int, int]:
    """Return the parents of all nodes that `root` reaches, nearest first; the root is its own.

    A host's own switch is crossed only where no real switch leads on.
    """
    tree: dict[int, int] = {}
    frontier = [(0, root, root)]
    while frontier:
        distance, node, parent = heapq.heappop(frontier)
        if node not in tree:
            tree[node] = parent
            step = 1 if node in fabric.forwarders or node == root else len(neighbours)
            for neighbour in neighbours[node]:
                if neighbour not in tree:
                    heapq.heappush(frontier, (distance + step, neighbour, node))
    return tree
