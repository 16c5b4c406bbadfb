"""Waxman's random graphs, in which near nodes are the likelier to be linked."""

import numpy as np
from numpy.typing import NDArray

from slicebed.model import limits
from slicebed.model.errors import InputError
from slicebed.model.topology.graph import Site, Span, Topology, check_size


def waxman(
    nodes: int, links: int | None = None, *, seed: int = 0, density: float = 0.5, reach: float = 0.2
) -> Topology:
    """Return a connected graph on points drawn from the unit square.

    Two nodes at distance d are linked with probability `density`·exp(−d / (`reach`·L)), where L is
    the longest distance. The defaults are Virne's. Parts left unconnected are joined at their
    nearest nodes. With `links`, the graph has exactly so many: the shortest spanning tree, and the
    rest drawn in proportion to that probability.
    """
    if not 1 <= nodes <= limits.WAXMAN_NODES:
        raise InputError(f"a Waxman graph has 1 to {limits.WAXMAN_NODES:,} nodes, not {nodes:,}")
    if not (0 < density <= 1 and reach > 0):
        raise InputError("a Waxman graph needs a density in (0, 1] and a positive reach")
    pairs = nodes * (nodes - 1) // 2
    if links is not None and not nodes - 1 <= links <= pairs:
        raise InputError(
            f"a connected graph of {nodes} nodes has {nodes - 1} to {pairs} links, not {links}"
        )
    rng = np.random.default_rng(seed)
    x, y = rng.random((2, nodes))
    distance = np.hypot(x[:, None] - x, y[:, None] - y)
    chance = np.triu(density * np.exp(-distance / (reach * (distance.max() or 1))), k=1)
    if links is None:
        linked = rng.random(chance.shape) < chance
        linked |= _spanning_tree(np.where(linked | linked.T, 0.0, distance))
    else:
        linked = _spanning_tree(distance)
        if extra := links - (nodes - 1):
            odds = np.where(linked, 0.0, chance).ravel()
            linked.flat[rng.choice(odds.size, extra, replace=False, p=odds / odds.sum())] = True
    check_size(nodes, int(linked.sum()))
    points = zip(x.tolist(), y.tolist(), strict=True)
    sites = tuple(Site(index, position=point) for index, point in enumerate(points))
    spans = tuple(Span(u, v) for u, v in np.argwhere(linked).tolist())
    return Topology(f"waxman{nodes}", "Waxman", sites, spans)


def _spanning_tree(length: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Return a shortest spanning tree (Prim) as the upper triangle of an (n, n) matrix."""
    tree = np.zeros(length.shape, dtype=bool)
    outside = np.arange(len(length)) > 0
    nearest = np.zeros(len(length), dtype=int)
    gap = length[0].copy()
    while outside.any():
        node = int(np.where(outside, gap, np.inf).argmin())
        tree[min(node, nearest[node]), max(node, nearest[node])] = True
        outside[node] = False
        nearest[length[node] < gap] = node
        np.minimum(gap, length[node], out=gap)
    return tree
