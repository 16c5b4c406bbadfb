from itertools import pairwise

import networkx as nx
from hypothesis import given, settings
from hypothesis import strategies as st

from slicebed.model.generate import preset
from slicebed.model.ledger import Ledger
from slicebed.model.routing import route


def empty(scenario, seed=0):
    return Ledger(scenario.with_requests(count=1).draw(seed)).resources


@settings(max_examples=40)
@given(st.integers(0, 999), st.integers(0, 14), st.integers(0, 14), st.integers(0, 100))
def test_a_route_is_a_shortest_path_over_links_with_room(seed, start, end, demand):
    resources = empty(preset("virne").on("waxman:15:25", bw=(0, 100)), seed)
    graph = nx.empty_graph(15)
    graph.add_edges_from(resources.substrate.graph.ends[resources.free_bw >= demand].tolist())
    found = route(resources, [(start, end, demand)])
    if not nx.has_path(graph, start, end):
        assert found is None
        return
    (path,) = found
    assert (path[0], path[-1]) == (start, end)
    assert all(graph.has_edge(*hop) for hop in pairwise(path))
    assert len(path) - 1 == nx.shortest_path_length(graph, start, end)


def test_later_legs_see_what_earlier_ones_took():
    resources = empty(preset("saddqn-16"))
    first, last = resources.substrate.graph.servers[[0, -1]]
    (path,) = route(resources, [(first, last, 0)])
    most = 0.6 * resources.free_bw[resources.channel(*path[:2])]
    assert route(resources, [(first, last, most), (last, first, most)])
    assert route(resources, [(first, last, most), (first, last, most)]) is None


def test_chains_pass_through_switches_only():
    resources = empty(preset("saddqn-16"))
    graph = resources.substrate.graph
    for server in graph.servers:
        (path,) = route(resources, [(graph.servers[0], server, 1)])
        assert graph.is_switch[list(path[1:-1])].all()
