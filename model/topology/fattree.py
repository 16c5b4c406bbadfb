"""Fat-trees, as in the SADDQN paper."""

import math

from slicebed.model.errors import InputError
from slicebed.model.topology.graph import Site, Span, Topology, check_size


def fat_tree(k: int, servers: int | None = None) -> Topology:
    """Return a fat-tree of k-port switches, with a gateway linked to every core switch.

    Nodes are `gw`, cores `c1…`, aggregation switches `a1…`, edge switches `e1…` and servers `h1…`.
    With `servers`, only so many servers and the pods that hold them are built: `fat_tree(4, 8)`
    is the paper's network of two pods.
    """
    if k < 2 or k % 2:
        raise InputError(f"a fat-tree needs an even k of at least 2, not {k}")
    half, full = k // 2, k**3 // 4
    servers = full if servers is None else servers
    if not 1 <= servers <= full:
        raise InputError(f"a fat-tree with k = {k} holds 1 to {full} servers, not {servers}")
    pods = math.ceil(servers / half**2)
    check_size(1 + half**2 + pods * k + servers, half**2 * (1 + 2 * pods) + servers)

    def across(index: int, count: int) -> float:
        return (index + 0.5) / count

    sites = [Site("gw", position=(0.5, 0.6), role="gateway")]
    spans = []
    for core in range(half**2):
        sites.append(Site(f"c{core + 1}", position=(across(core, half**2), 0.45), role="switch"))
        spans.append(Span("gw", f"c{core + 1}"))
    for column in range(pods * half):
        pod, slot = divmod(column, half)
        aggregation, edge, x = f"a{column + 1}", f"e{column + 1}", across(column, pods * half)
        sites.append(Site(aggregation, position=(x, 0.3), role="switch"))
        sites.append(Site(edge, position=(x, 0.15), role="switch"))
        spans += [Span(f"c{slot * half + port + 1}", aggregation) for port in range(half)]
        spans += [Span(f"a{pod * half + port + 1}", edge) for port in range(half)]
        for server in range(column * half, min((column + 1) * half, servers)):
            position = (across(server, pods * half**2), 0.0)
            sites.append(Site(f"h{server + 1}", position=position, role="server"))
            spans.append(Span(edge, f"h{server + 1}"))
    return Topology(f"fattree{servers}", "fat-tree", tuple(sites), tuple(spans))


def fat_tree_for(servers: int) -> str:
    """Return the name, such as "fattree:4:8", of the smallest fat-tree with so many servers."""
    k = 4
    while k**3 // 4 < servers:
        k += 2
    return f"fattree:{k}:{servers}"
