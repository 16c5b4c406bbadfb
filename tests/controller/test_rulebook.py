"""Compiled rules, walked in fake flow tables."""

from itertools import permutations

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slicebed.controller.addresses import host_mac, tag_mac
from slicebed.controller.connectivity import compile_connectivity
from slicebed.controller.fabric import Fabric
from slicebed.controller.pool import REST_SECONDS
from slicebed.model.errors import InvalidPlacement
from tests.controller.fake_network import (
    FakeNetwork,
    RolledBack,
    fabrics,
    random_path,
    random_paths,
)

GW, S1, S2, S3, H1, H2 = range(6)
seeds = st.integers(0, 2**16)


@pytest.fixture
def network():
    links = [(GW, S1), (GW, S2), (S1, S3), (S2, S3), (S1, S2), (S3, H1), (S3, H2)]
    ids = ["gw", "s1", "s2", "s3", "h1", "h2"]
    return FakeNetwork(Fabric(ids, links, [H1, H2, GW], [S1, S2, S3]))


def assert_exact(network):
    """Each leg follows its path from its own start, and no other host can send with its tag."""
    assert network.installed() == sorted(network.book.all_rules())
    for slice_ in network.book.slices.values():
        for path, tag in zip(slice_.paths, slice_.tags, strict=True):
            for start in network.fabric.hosts:
                expected = list(path) if start == path[0] and len(path) > 1 else None
                assert network.walk(start, tag_mac(tag)) == expected


@settings(max_examples=60)
@given(fabrics(), seeds, st.lists(st.sampled_from("iimmrwf"), max_size=14))
def test_any_sequence_of_changes_and_faults_leaves_exactly_the_right_rules(fabric, seed, actions):
    network = FakeNetwork(fabric, seed)
    book, chance, before = network.book, network.random, network.installed()
    for number, action in enumerate(actions):
        key = chance.choice(list(book.slices) or [None])
        try:
            if action == "i":
                network.install(number, random_paths(fabric, chance), service=number % 2 == 0)
            elif action == "m" and key is not None:
                book.move({key: random_paths(fabric, chance)})
                book.settle([key])
            elif action == "r" and key is not None:
                book.remove(key)
            elif action == "w":
                network.now += REST_SECONDS
            elif action == "f":
                switch = chance.choice(list(network.switches.values()))
                held = set(switch.table.values())
                switch.refuses = lambda rule, held=held: rule not in held
        except RolledBack:
            pass
        assert_exact(network)
    book.remove(*book.slices)
    assert network.installed() == before
    assert book.tags.in_use == 0


@settings(max_examples=100)
@given(fabrics(), seeds)
def test_a_reroute_delivers_every_frame_at_every_moment(fabric, seed):
    network = FakeNetwork(fabric, seed)
    paths = [path for path in random_paths(fabric, network.random) if len(path) > 1]
    network.install("x", paths)
    tags = network.book.slices["x"].tags

    def check():
        for path, tag in zip(paths, tags, strict=True):
            assert network.walk(path[0], tag_mac(tag))[-1] == path[-1]

    network.after_each_change = check
    for _ in range(3):
        network.book.move({"x": [random_path(fabric, network.random, p[0], p[-1]) for p in paths]})
    network.book.settle(["x"])
    assert network.book.slices["x"].tags == tags
    assert_exact(network)


def test_a_reroute_that_reverses_a_link_replaces_rules_from_the_end_backwards():
    # Both paths take the links 2-3 and 4-5, in the opposite order.
    old, new = [0, 1, 2, 3, 4, 5, 6, 7], [0, 1, 4, 5, 2, 3, 6, 7]
    links = list(nx.compose(nx.path_graph(old), nx.path_graph(new)).edges)
    for seed in range(20):
        network = FakeNetwork(Fabric(range(8), links, [0, 7], range(1, 7)), seed)
        network.install("x", [old])
        seen = []
        network.after_each_change = lambda n=network, s=seen: s.append(n.walk(0, tag_mac(1)))
        network.book.move({"x": [new]})
        assert {path[-1] for path in seen} == {7}
        assert seen[-1] == new


def test_a_chain_may_stay_in_a_server_come_back_to_it_and_cross_a_switch_twice(network):
    paths = [[GW, S1, S3, H1], [H1], [H1, S3, H2], [H2, S3, H1], [H1, S3, H1], [H1, S3, S1, GW]]
    network.install("x", paths)
    assert len(set(network.book.slices["x"].tags)) == len(paths)
    assert network.book.slices["x"].legs[1] == []
    assert_exact(network)


def test_a_slice_that_changes_hosts_has_both_sets_of_rules_until_it_settles(network):
    network.install("x", [[GW, S1, S3, H1]])
    network.book.move({"x": [[GW, S1, S3, H2]]})
    assert [network.walk(GW, tag_mac(tag))[-1] for tag in (1, 2)] == [H1, H2]
    network.book.settle(["x"])
    assert network.walk(GW, tag_mac(1)) is None
    assert network.book.tags.in_use == 1


def test_a_refused_rule_rolls_back_the_whole_chain(network):
    before = network.installed()
    network.switches[S3 + 1].refuses = lambda rule: True
    with pytest.raises(RolledBack, match="is full"):
        network.install("x", [[GW, S1, S3, H1], [H1, S3, S2, GW]], service=True)
    assert (network.installed(), network.book.slices, network.book.tags.in_use) == (before, {}, 0)


def test_slices_that_are_installed_together_fail_together(network):
    before = network.installed()
    network.switches[S2 + 1].refuses = lambda rule: True
    with pytest.raises(RolledBack):
        network.book.install({"x": [[GW, S1, S3, H1]], "y": [[GW, S2, S3, H2]]}, service=True)
    assert (network.installed(), network.book.slices, network.book.tags.in_use) == (before, {}, 0)


def test_a_failed_move_leaves_the_old_path(network):
    network.install("x", [[GW, S1, S3, H1]])
    network.switches[GW + 1].refuses = lambda rule: rule.out_port == 2
    with pytest.raises(RolledBack):
        network.book.move({"x": [[GW, S2, S3, H1]]})
    assert network.walk(GW, tag_mac(1)) == [GW, S1, S3, H1]
    assert_exact(network)


def test_an_absent_switch_stops_an_install_but_not_a_removal(network):
    before = network.installed()
    network.install("x", [[GW, S1, S3, H1]])
    network.tables.disconnected(S1 + 1)
    with pytest.raises(RolledBack, match="is not connected"):
        network.install("y", [[GW, S1, S3, H2]])
    network.book.remove("x")
    network.connect(S1 + 1)
    assert network.installed() == before


def test_a_freed_tag_is_reused_once_it_has_rested(network):
    def tag_of_a_new_slice():
        network.install("x", [[GW, S1, S3, H1]])
        (tag,) = network.book.slices["x"].tags
        network.book.remove("x")
        return tag

    assert [tag_of_a_new_slice(), tag_of_a_new_slice()] == [1, 2]
    network.now += REST_SECONDS
    assert tag_of_a_new_slice() == 1


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ([GW, S1], "from a host to a host"),
        ([GW, S3, H1], "does not exist"),
        ([H1, S3, H2, S3, S1, GW], "does not forward"),
        ([GW, S1, S2, S3, S1, S2, S3, H1], "twice"),
    ],
)
def test_a_path_that_cannot_be_steered_is_refused(network, path, cause):
    with pytest.raises(InvalidPlacement, match=cause):
        network.install("x", [[H1, S3, H2], path])
    assert network.book.tags.in_use == 0


@settings(max_examples=60)
@given(fabrics(), seeds)
def test_hosts_reach_each_other_without_loops_while_links_fail(fabric, seed):
    network = FakeNetwork(fabric, seed)

    def walk_all():
        for start in fabric.hosts:
            assert network.walk(start, host_mac(999)) is None
        pairs = permutations(fabric.hosts, 2)
        return {(a, b): network.walk(a, fabric.hosts[b].mac) for a, b in pairs}

    network.after_each_change = walk_all
    for share in (0.3, 0.0):
        down = {link for link in range(len(fabric.links)) if network.random.random() < share}
        network.book.avoid(down)
        graph = nx.empty_graph(len(fabric.ids))
        graph.add_edges_from(pair for link, pair in enumerate(fabric.links) if link not in down)
        for (a, b), path in walk_all().items():
            arrives = path is not None and nx.is_path(graph, path)  # No frame crosses a dead link.
            assert arrives == nx.has_path(graph, a, b)
            assert path is None or path[-1] == b


def test_host_rules_grow_with_depth_not_with_switches():
    tree = nx.balanced_tree(4, 4)
    hosts = [node for node in tree if tree.degree[node] == 1]
    fabric = Fabric(list(tree), list(tree.edges), hosts, set(tree) - set(hosts))
    assert len(compile_connectivity(fabric)) <= 4 * len(hosts) + len(fabric.switches)
