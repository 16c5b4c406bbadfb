import gzip
import json
from contextlib import suppress

import networkx as nx
import pytest

from slicebed.api.topology import describe_topology
from slicebed.model.errors import InputError
from slicebed.model.topology.formats.speeds import mbps_in
from slicebed.model.topology.load import load_topology

FORMATS = ["GML", "GraphML", "SNDlib XML", "SNDlib native", "node-link JSON", "BRITE"]
SAVED_AS = {
    "plain": str.encode,
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "Windows": lambda text: text.replace("\n", "\r\n").encode(),
    "empty lines around": lambda text: f"\n\n{text}\n\n".encode(),
    "gzipped": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("saved", SAVED_AS)
@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_graph(topology_texts, write, name, saved):
    graph = load_topology(write("graph.txt", SAVED_AS[saved](topology_texts[name])))
    assert graph.format == name
    assert [str(site.id) for site in graph.sites] == ["0", "1", "2", "3"]
    assert graph.sites[0].position == (8.5, 47.4)
    assert graph.sites[0].label == (None if name.startswith(("SND", "BRITE")) else "Zürich")
    assert [(str(u), str(v), bw) for u, v, bw in graph.spans] == [
        ("0", "1", 1500),
        ("1", "2", 10 if name == "BRITE" else None),
    ]
    assert (graph.merged_links, len(graph.components())) == (1, 2)


@pytest.mark.parametrize("name", FORMATS)
def test_a_file_cut_anywhere_is_refused_or_whole(topology_texts, write, name):
    text = topology_texts[name]
    whole = load_topology(write("graph", text))
    for length in range(len(text)):
        with suppress(InputError):
            assert load_topology(write("graph", text[:length])) == whole


@pytest.mark.parametrize("name", FORMATS)
def test_a_cut_is_named_as_the_cause(topology_texts, refusal, name):
    assert "cut short" in refusal("graph", topology_texts[name][:-25], load_topology)


def test_shared_files_have_their_counts(shared):
    expected = json.loads((shared / "topologies/expected.json").read_text())
    assert expected
    for name, counts in expected.items():
        facts = describe_topology(shared / "topologies" / name)
        found = [facts[key] for key in ("nodes", "links_listed", "links", "components")]
        assert found == [counts[k] for k in ("nodes", "links_listed", "node_pairs", "components")]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "save",
    [
        nx.write_gml,
        nx.write_graphml,
        lambda graph, path: path.write_text(json.dumps(nx.node_link_data(graph, edges="links"))),
    ],
)
def test_what_networkx_writes_is_read_back(tmp_path, save, seed):
    graph = nx.gnm_random_graph(20, 25, seed=seed)
    for u, v in graph.edges:
        graph.edges[u, v]["bw"] = u * 1.5 + v
    save(graph, tmp_path / "graph")
    read = load_topology(tmp_path / "graph")
    assert {(int(u), int(v), bw) for u, v, bw in read.spans} == set(graph.edges(data="bw"))
    assert len(read.components()) == nx.number_connected_components(graph)


def test_two_directions_are_one_link_and_loops_are_dropped(write):
    arcs = [(0, 1, 10), (1, 0, 30), (0, 1, 5), (1, 1, 7)]
    edges = " ".join(f"edge [ source {u} target {v} bw {bw} ]" for u, v, bw in arcs)
    graph = load_topology(write("a", f"graph [ directed 1 node [ id 0 ] node [ id 1 ] {edges} ]"))
    assert (graph.spans, graph.merged_links, graph.self_loops) == (((0, 1, 30),), 2, 1)


def test_node_link_ends_may_be_positions_or_lists(write):
    d3 = {"nodes": [{"name": "a"}, {"name": "b"}], "links": [{"source": 1, "target": 0}]}
    assert load_topology(write("d3.json", d3)).spans == (("b", "a", None),)
    grid = load_topology(
        write("grid.json", nx.node_link_data(nx.grid_2d_graph(2, 3), edges="edges"))
    )
    assert len(grid.spans) == 7


def test_yed_keeps_labels_and_places_among_its_graphics(write):
    graphml = """<graphml xmlns:y="http://www.yworks.com/xml/graphml"><key id="d0" for="node"/>
    <graph><node id="n0"><data key="d0"><y:ShapeNode><y:Geometry x="3" y="4"/>
    <y:NodeLabel>Lab</y:NodeLabel></y:ShapeNode></data></node></graph></graphml>"""
    gml = 'graph\n[\nnode\n[\nid "n0"\nlabel "Lab"\ngraphics\n[\nx 3.0\ny 4.0\n]\n]\n]'
    for text in (graphml, gml):
        assert load_topology(write("drawn", text)).sites[0][:3] == ("n0", "Lab", (3, 4))


def test_a_label_in_an_old_encoding_costs_a_warning_and_not_the_graph(write, caplog):
    path = write("old.gml", 'graph [\nnode [ id 0 label "Genève" ] ]'.encode("latin-1"))
    assert len(load_topology(path).sites) == 1
    assert "line 2: not UTF-8" in caplog.text


@pytest.mark.parametrize(
    ("label", "mbps"),
    [
        ("10 Gbps", 10_000),
        ("2x10 Gbps", 20_000),
        ("DTP-Ring 2.5 Gbit/s", 2_500),
        ("OC-192c", 9_953.28),
        ("OC48/STM16", 2_488.32),
        ("155 Mbps OC-3", 155),
        ("64 Kbps", 0.064),
        ("10GE", 10_000),
        ("T1", 1.544),
        ("< 2.5 Gbps", None),
        ("100-155 Mbit/s", None),
        ("OC3 and below/STM1", None),
        ("Dark Blue", None),
    ],
)
def test_speeds_in_labels(label, mbps):
    assert mbps_in(label) == mbps


TWO = "graph [ node [ id 0 ] node [ id 1 ] %s ]"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "the file is empty"),
        ("Dear all,\nthe network is down.", "not a topology"),
        (b"\x89PNG\r\n\x1a\n\0\0", "not a topology"),
        ("<html><body>404</body></html>", "<html> is neither GraphML nor"),
        ("<!DOCTYPE html>\n<html><meta charset=utf-8></html>", "not a topology"),
        ('{"name": "x"}', "not a topology"),
        ("NODES (\na\n)\nLINKS (\n)\nDEMANDS (\nd ( a a ) 1 2 3\n)", "demands and no links"),
        ("graph [ ]", "lists no nodes"),
        (TWO % "node [ id 1 ]", "two nodes have the id 1"),
        (TWO % "node [ label 1 ]", "a node has no id"),
        (TWO % "edge [ source 0 target 7 ]", "there is no node 7"),
        (TWO % "edge [ source 0 target 1 bw -5 ]", "link 0 to 1: a capacity is a finite"),
        (TWO % "edge [ source 0 target 1 bw NAN ]", "a capacity is a finite"),
        (TWO % "node [ id 2 cpu +INF ]", "node 2: a capacity is a finite"),
        (TWO % "\n= ]", "line 2: expected a GML key"),
        ('<!DOCTYPE g [<!ENTITY a "aa">]><graphml>&a;</graphml>', "XML entities"),
        ('<!DOCTYPE g [<!ENTITY a SYSTEM "a.txt">]><graphml>&a;</graphml>', "XML entities"),
    ],
)
def test_what_is_no_topology_is_refused_with_the_cause(refusal, content, cause):
    assert cause in refusal("file", content, load_topology)


def test_sndlib_paths_may_close_their_brackets_on_any_line(write):
    network = "NODES (\na\nb\n)\nLINKS (\nL ( a b ) 5 0 0 0 ( )\n)\n"
    paths = "ADMISSIBLE_PATHS (\nD1 (\nP0 ( L ) )\nD2 ( P0 ( L )\n)\nD3 (\nP0 ( L ) )\n)\n"
    assert load_topology(write("paths", network + paths)).spans == (("a", "b", 5),)
