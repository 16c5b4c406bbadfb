import networkx as nx
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.polynomial.chebyshev import chebval

from slicebed.agent.networks.chebyshev import DENSE_NODES, ChebyshevConvolution, scaled_laplacian
from slicebed.agent.networks.graph import betweenness, degree


def ends_of(graph):
    return np.array(graph.edges, dtype=np.int64).reshape(-1, 2)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(1, 25), st.floats(0, 0.6), st.integers(0, 1000))
def test_centralities_agree_with_networkx(nodes, density, seed):
    graph = nx.gnp_random_graph(nodes, density, seed=seed)
    expected = nx.betweenness_centrality(graph)
    assert betweenness(nodes, ends_of(graph)) == pytest.approx([expected[n] for n in graph])
    assert list(degree(nodes, ends_of(graph))) == [graph.degree[n] for n in graph]


def test_sampled_betweenness_follows_the_exact_one():
    ends = ends_of(nx.barabasi_albert_graph(600, 2, seed=1))
    exact, sampled = betweenness(600, ends), betweenness(600, ends, 400_000)
    assert not np.array_equal(exact, sampled)
    assert np.corrcoef(exact, sampled)[0, 1] > 0.97
    assert sampled.sum() == pytest.approx(exact.sum(), rel=0.1)


@pytest.mark.parametrize("nodes", [12, DENSE_NODES + 1], ids=["dense", "sparse"])
def test_convolution_is_a_filter_on_the_graph_spectrum(nodes):
    graph = nx.connected_watts_strogatz_graph(nodes, 4, 0.3, seed=2)
    eigenvalues, basis = np.linalg.eigh(nx.normalized_laplacian_matrix(graph).toarray())
    torch.manual_seed(0)
    layer = ChebyshevConvolution(1, 1, order=3)
    signals = torch.randn(2, nodes, 1)

    gain = chebval(eigenvalues - 1, layer.mix.weight.detach().numpy()[0])
    expected = basis @ np.diag(gain) @ basis.T @ signals.numpy() + layer.mix.bias.item()

    laplacian = scaled_laplacian(nodes, ends_of(graph))
    with torch.no_grad():
        assert layer(signals, laplacian).numpy() == pytest.approx(expected, abs=1e-5)
        assert layer(signals[0], laplacian).numpy() == pytest.approx(expected[0], abs=1e-5)
