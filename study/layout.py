"""Where to draw a graph's nodes: in tiers, at their coordinates, or by their distances."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components, dijkstra

Points = NDArray[np.float64]
"""Shape (nodes, 2)."""

_PIVOTS = 40
_MOST_REFINED = 600  # Refining takes time and memory in the square of the nodes.


def adjacency(nodes: int, ends: NDArray[np.int64]) -> csr_array:
    """Return the symmetric adjacency matrix of links whose `ends` have shape (links, 2)."""
    both = np.concatenate([ends, ends[:, ::-1]]).astype(np.int32)
    return coo_array((np.ones(len(both)), tuple(both.T)), shape=(nodes, nodes)).tocsr()


def in_tiers(graph: csr_array, servers: NDArray[np.bool_]) -> Points | None:
    """Stack a data centre's nodes by their distance from a server, with each pod's together.

    Return None unless every link joins two neighbouring tiers. x runs from 0 to 1; y is the tier.
    """
    if servers.all() or not servers.any():
        return None
    tier = dijkstra(graph, indices=np.flatnonzero(servers), unweighted=True, min_only=True)
    near, far = graph.nonzero()
    if np.isinf(tier).any() or (tier[near] == tier[far]).any():
        return None
    # Racks and pods are the parts that the graph falls into when the tiers above are cut off.
    groups = [np.arange(len(tier))]
    for top in range(1, int(tier.max())):
        below = (tier[near] <= top) & (tier[far] <= top)
        pruned = adjacency(len(tier), np.column_stack([near, far])[below])
        groups.append(connected_components(pruned, directed=False)[1])
    order = np.lexsort(groups)
    x = np.zeros(len(tier))
    for level in np.unique(tier):
        members = order[tier[order] == level]
        x[members] = (np.arange(len(members)) + 0.5) / len(members)
    return np.column_stack([x, tier])


def at_coordinates(graph: csr_array, known: Points) -> Points | None:
    """Complete coordinates where some are NaN, by putting such a node among its neighbours.

    Return None if too few nodes have a place of their own for the picture to mean anything.
    """
    missing = np.isnan(known.sum(axis=1))
    if len(np.unique(known[~missing], axis=0)) < max(2, len(known) / 2):
        return None
    points = np.where(missing[:, None], known[~missing].mean(axis=0), known)
    degree = graph.sum(axis=1)[:, None]
    for _ in range(50):
        points[missing] = ((graph @ points + points) / (degree + 1))[missing]
    # A leaf would sit exactly on its one neighbour.
    points[missing] += 0.025 * np.ptp(points, axis=0).max() * _spokes(len(known))[missing]
    return points


def by_distance(graph: csr_array) -> Points:
    """Lay each component out so that lengths follow hop counts, and pack them in rows."""
    count, component = connected_components(graph, directed=False)
    by_component = np.argsort(component, kind="stable")
    parts = np.split(by_component, np.cumsum(np.bincount(component, minlength=count))[:-1])
    parts.sort(key=len, reverse=True)
    shapes = [_shape(graph[part][:, part]) if len(part) > 1 else np.zeros((1, 2)) for part in parts]
    gap = max(1.0, 0.06 * shapes[0].max())
    area = sum(np.prod(shape.max(axis=0) + gap) for shape in shapes)
    width = max(shapes[0][:, 0].max(), math.sqrt(1.5 * area))
    points = np.zeros((len(component), 2))
    x = y = row_height = 0.0
    for part, shape in zip(parts, shapes, strict=True):
        if x and x + shape[:, 0].max() > width:
            x, y, row_height = 0.0, y - row_height - gap, 0.0
        points[part] = shape * (1, -1) + (x, y)
        x, row_height = x + shape[:, 0].max() + gap, max(row_height, shape[:, 1].max())
    return points


def _spokes(count: int) -> Points:
    """Unit vectors, a golden angle apart, so that no two point the same way."""
    angles = np.arange(count) * math.pi * (3 - math.sqrt(5))
    return np.column_stack([np.cos(angles), np.sin(angles)])


def _shape(graph: csr_array) -> Points:
    """Lay out a connected graph from the origin up, in units of hops, its long side across.

    Classical scaling of the distances to a few pivots gives the outline (Brandes and Pich, 2006).
    """
    nodes = graph.shape[0]
    pivots = np.linspace(0, nodes - 1, min(nodes, _PIVOTS)).astype(int)
    hops = dijkstra(graph, indices=pivots, unweighted=True).T
    squares = hops**2 - (hops**2).mean(axis=0)
    vectors, sizes, _ = np.linalg.svd(squares - squares.mean(axis=1)[:, None], full_matrices=False)
    points = vectors[:, :2] * np.sqrt(sizes[:2])
    points = points * hops.max() / np.ptp(points[:, 0]) + 0.3 * _spokes(nodes)
    if nodes <= _MOST_REFINED:
        points = _refine(points, dijkstra(graph, unweighted=True))
    points -= points.mean(axis=0)
    points = points @ np.linalg.svd(points, full_matrices=False)[2].T
    return np.asarray(points - points.min(axis=0))


def _refine(points: Points, hops: NDArray[np.float64]) -> Points:
    """Move each node to where the others would have it (stress majorisation)."""
    np.fill_diagonal(hops, 1.0)
    weights = hops**-2
    np.fill_diagonal(weights, 0.0)
    for _ in range(120):
        lengths = np.hypot(*(axis[:, None] - axis for axis in points.T))
        push = weights * hops / np.maximum(lengths, 1e-9)
        wanted = (weights - push) @ points + push.sum(axis=1)[:, None] * points
        points = 0.2 * points + 0.8 * wanted / weights.sum(axis=1)[:, None]
    return points
