"""What the pricing network sees of a substrate. Every feature is a ratio, so units drop out."""

from typing import NamedTuple

import numpy as np

from slicebed.agent.networks.graph import betweenness, degree, laplacian_weights, strength
from slicebed.model.jit import hot_loop, subroutine
from slicebed.model.schema import Floats, Ints
from slicebed.model.substrate import Substrate

NODE_FEATURES = 11
LINK_FEATURES = 6
CPU_ROOM = 3  # The node feature that sets free CPU against a typical demand.


class Shape(NamedTuple):
    """What never changes about a substrate."""

    ends: Ints  # (links, 2)
    laplacian: Floats  # (links,)
    degree: Floats  # (nodes,)
    betweenness: Floats  # (nodes,)

    @classmethod
    def of(cls, substrate: Substrate) -> Shape:
        graph = len(substrate.nodes), substrate.graph.ends
        return cls(graph[1], laplacian_weights(*graph), degree(*graph), betweenness(*graph))


class Stock(NamedTuple):
    """One resource: what is free, what there is in all, and what a virtual node typically asks."""

    free: Floats
    total: Floats
    typical: float


@subroutine
def node_features(shape: Shape, cpu: Stock, bw: Stock, usual: Floats) -> Floats:
    """Return (NODE_FEATURES, nodes), each row with mean 0.

    Six are those of InDS: the CPU and the bandwidth of the node's links, in all and free, and its
    degree and betweenness. The others say how many virtual nodes would fit, how full it is, and
    how full it is as a rule (`usual`).
    """
    nodes = len(shape.degree)
    features = np.empty((NODE_FEATURES, nodes))
    free, total = strength(nodes, shape.ends, bw.free), strength(nodes, shape.ends, bw.total)
    _describe(cpu, features[0:4])
    _describe(Stock(free, total, 2 * bw.typical), features[4:8])
    _compare(shape.degree, _mean(shape.degree), features[8])
    _compare(shape.betweenness, _mean(shape.betweenness), features[9])
    for node in range(nodes):
        features[10, node] = 2 * usual[node]
    _centre(features)
    return features


@subroutine
def link_features(bw: Stock, usual: Floats) -> Floats:
    """Return (LINK_FEATURES, links), each row with mean 0."""
    features = np.empty((LINK_FEATURES, len(bw.free)))
    _describe(bw, features[0:4])
    for link in range(len(bw.free)):
        features[4, link], features[5, link] = features[2, link] ** 3, 2 * usual[link]
    _centre(features)
    return features


@hot_loop
def track_use(usual: Floats, stock: Stock, rate: float) -> None:
    """Move each running mean in `usual` towards the share in use now. It finds the bottlenecks."""
    for index in range(len(usual)):
        usual[index] += rate * (_used(stock, index) - usual[index])


@hot_loop
def _used(stock: Stock, index: int) -> float:
    total = stock.total[index]
    return float(1 - stock.free[index] / total) if total > 0 else 1.0


@hot_loop
def _describe(stock: Stock, rows: Floats) -> None:
    """Fill four rows: size and room against the mean, the share used, and room against demand."""
    _compare(stock.total, _mean(stock.total), rows[0])
    _compare(stock.free, _mean(stock.free), rows[1])
    for index in range(len(stock.free)):
        rows[2, index] = _used(stock, index)
    _compare(stock.free, 2 * stock.typical, rows[3])


@hot_loop
def _compare(values: Floats, reference: float, row: Floats) -> None:
    """Fill `row` with -1 for a value of 0, 0 for the reference, and towards 1 far above it."""
    reference = max(reference, 1e-300)
    for index in range(len(values)):
        value = max(values[index], 0.0)
        row[index] = (value - reference) / (value + reference)


@hot_loop
def _centre(features: Floats) -> None:
    for row in range(len(features)):
        mean = _mean(features[row])
        for index in range(features.shape[1]):
            features[row, index] -= mean


@hot_loop
def _mean(values: Floats) -> float:
    total = 0.0
    for value in values:
        total += value
    return total / max(len(values), 1)
