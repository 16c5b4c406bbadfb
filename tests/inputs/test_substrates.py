import networkx as nx
import numpy as np
import pytest

from slicebed.api.topology import describe_topology
from slicebed.model.errors import InputError
from slicebed.model.generate import build_substrate
from slicebed.model.topology.fattree import fat_tree, fat_tree_for
from slicebed.model.topology.load import load_topology
from slicebed.model.topology.waxman import waxman


@pytest.fixture
def campus(root):
    return root / "examples/own_topology/campus.gml"


@pytest.mark.parametrize("k", [2, 4, 6, 8])
def test_every_switch_of_a_fat_tree_uses_its_k_ports(k):
    tree = fat_tree(k)
    graph = nx.Graph(span[:2] for span in tree.spans)
    assert nx.is_connected(graph)
    graph.remove_node("gw")
    degrees = {
        role: [graph.degree[s.id] for s in tree.sites if s.role == role]
        for role in ("server", "switch")
    }
    assert degrees == {"server": [1] * (k**3 // 4), "switch": [k] * (5 * k**2 // 4)}


@pytest.mark.parametrize("servers", [1, 8, 16, 17, 200])
def test_a_fat_tree_for_any_number_of_servers(servers):
    assert len(build_substrate(fat_tree_for(servers), "chains").graph.servers) == servers


def test_waxman_graphs_are_connected_seeded_and_as_dense_as_those_of_networkx():
    ours = [waxman(100, seed=seed) for seed in range(10)]
    theirs = [nx.waxman_graph(100, beta=0.5, alpha=0.2, seed=seed) for seed in range(10)]
    assert np.mean([len(each.spans) for each in ours]) == pytest.approx(
        np.mean([len(each.edges) for each in theirs]), rel=0.08
    )
    assert ours[0] == waxman(100, seed=0) != ours[1]
    assert all(len(waxman(8, seed=seed).components()) == 1 for seed in range(20))
    exact = waxman(84, 93)
    assert (len(exact.spans), len(exact.components())) == (93, 1)


def test_topohub_by_name():
    facts = describe_topology("topohub:sndlib/polska")
    assert (facts["nodes"], facts["links"], facts["labelled_nodes"]) == (12, 18, 12)
    assert describe_topology("TopoHub:Polska") == facts


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("fattree:5", "an even k"),
        ("fattree:4:17", "holds 1 to 16 servers"),
        ("fattree:four", "write it as fattree:K"),
        ("fatree:4", "Write fattree:K"),
        ("waxman:10:3", "9 to 45 links"),
        ("topohub:sndlib/polsca", "Did you mean 'sndlib/polska'"),
        ("topohub:abilene", "sndlib/abilene, topozoo/Abilene"),
        ("absent.gml", "No such file"),
    ],
)
def test_a_wrong_name_is_explained(name, cause):
    with pytest.raises(InputError, match=cause):
        load_topology(name)


def test_read_and_drawn_capacities_are_told_apart(campus):
    facts = describe_topology(campus, seed=3)
    ends = (622.08, 20_000)
    assert facts["bw"] == {
        "read": 7,
        "read_range": ends,
        "drawn": 1,
        "drawn_range": ends,
        "replaced": 0,
        "seed": 3,
    }
    assert (facts["cpu"]["drawn"], facts["cpu"]["drawn_range"]) == (6, (50, 100))
    one, other = (build_substrate(campus, "networks", seed).graph.link_bw for seed in (1, 2))
    assert (one == other).tolist() == [True] * 7 + [False]


def test_a_given_range_replaces_every_capacity(campus):
    substrate = build_substrate(campus, "networks", bw="10-20")
    assert set(substrate.graph.link_bw) <= set(range(10, 21))
    assert substrate.nodes[0].label == "Data centre"


def test_chains_get_servers_that_the_gateway_reaches(topology_texts, write):
    substrate = build_substrate(write("a.gml", topology_texts["GML"]), "chains", servers=5)
    graph = nx.Graph(substrate.graph.ends.tolist())
    assert len(substrate.graph.servers) == 5
    assert all(nx.has_path(graph, substrate.gateway, host) for host in substrate.graph.servers)


def test_the_gateway_goes_where_it_is_named(campus):
    assert build_substrate(campus, "chains", gateway="library").link_named("gw,1") >= 0
    with pytest.raises(InputError, match="Did you mean 'Library'"):
        build_substrate(campus, "chains", gateway="Libary")


def test_networks_cannot_cut_through_a_gateway():
    assert "gw" not in build_substrate("fattree:4", "networks").ids
