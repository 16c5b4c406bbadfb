from collections import Counter

import networkx as nx
import numpy as np
import pytest

from slicebed.api.workload import draw_workload
from slicebed.cli.workload import PRESET_HELP
from slicebed.model.errors import InputError
from slicebed.model.generate import PRESETS, draw_like, preset
from slicebed.model.reading import load_workload
from slicebed.model.workload import save_workload


def statistics(workload):
    """Means that a sample of 1,000 requests fixes to within a few per cent."""
    requests, graph = workload.requests, workload.substrate.graph
    gaps = np.diff([request.arrival for request in requests])
    return {
        "gap": gaps.mean(),
        "spread of gaps": gaps.std(),
        "lifetime": np.mean([request.lifetime or 0 for request in requests]),
        "nodes": np.mean([len(request.nodes) for request in requests]),
        "links": np.mean([len(request.links) for request in requests]),
        "cpu": np.mean([node.cpu for request in requests for node in request.nodes]),
        "bw": np.mean([link.bw for request in requests for link in request.links]),
        "most cpu": max(node.cpu for request in requests for node in request.nodes),
        "servers": len(graph.servers),
        "largest server": graph.cpu.max(),
        "cap": workload.max_link_utilization,
    }


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_is_seeded_and_survives_its_file(name, tmp_path):
    scenario = preset(name).with_requests(count=20)
    scenario = scenario.on("waxman:30") if name == "virne-wx500" else scenario
    workload = scenario.draw(1)
    assert workload == scenario.draw(1)
    assert workload.requests != scenario.draw(2).requests
    save_workload(workload, tmp_path / "drawn.json.gz")
    assert load_workload(tmp_path / "drawn.json.gz") == workload
    assert name in PRESET_HELP.replace(".", ",").replace(",", " ").split()


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("virne", "virne-wx100-s0"),
        ("virne-geant", "virne-geant-s0"),
        ("virne-brain", "virne-brain-s0"),
        ("inds-table3", "inds-table3-s1"),
        ("inds-test", "inds-test-s1"),
    ],
)
def test_network_presets_match_the_published_workloads(shared, name, file):
    theirs = load_workload(shared / f"workloads/{file}.json.gz")
    assert statistics(preset(name).draw(0)) == pytest.approx(statistics(theirs), rel=0.12)


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("saddqn", "fattree8-150-s1"),
        ("saddqn-16", "fattree16-300-s1"),
        ("saddqn-pinned", "fattree16-200-pinned-s1"),
    ],
)
def test_chain_presets_match_the_published_workloads(shared, name, file):
    def shape(workload):
        nodes = [node.replace(x=None, y=None) for node in workload.substrate.nodes]
        mix = Counter(each.replace(id=0, arrival=0, rate=1) for each in workload.requests)
        return nodes, workload.substrate.links, workload.prices, workload.horizon, mix

    ours, theirs = preset(name).draw(0), load_workload(shared / f"workloads/{file}.json.gz")
    assert shape(ours) == shape(theirs)
    rates = [np.mean([each.rate for each in workload.requests]) for workload in (ours, theirs)]
    assert rates[0] == pytest.approx(rates[1], rel=0.08)


def test_virnes_requests_are_connected_and_within_their_ranges():
    requests = draw_workload(preset="virne", requests={"count": 300}).requests
    assert {len(request.nodes) for request in requests} == set(range(2, 11))
    assert {node.cpu for request in requests for node in request.nodes} == set(range(21))
    for request in requests:
        graph = nx.Graph(request.demand.ends.tolist())
        assert len(graph) == len(request.nodes)
        assert nx.is_connected(graph)


def test_a_quarter_of_inds_requests_resize_and_the_rest_is_unchanged():
    resizing = draw_workload(preset="inds").requests
    assert np.mean([bool(request.resizes) for request in resizing]) == pytest.approx(0.25, abs=0.04)
    assert resizing[-1].arrival == pytest.approx(1_000 / 0.4, rel=0.1)
    steady = draw_workload(preset="inds", requests={"resized": 0}).requests
    assert tuple(request.replace(resizes=()) for request in resizing) == steady


@pytest.mark.parametrize("kind", ["chains", "networks"])
def test_either_kind_is_drawn_on_every_format(topology_texts, write, kind):
    for text in topology_texts.values():
        workload = draw_workload(write("graph", text), kind=kind, requests={"count": 3})
        assert (workload.kind, len(workload.requests)) == (kind, 3)
        assert workload.substrate.links[0].bw == 1_500
        assert "read (" in workload.description


def test_requests_drawn_like_others_are_fresh_and_alike():
    old = draw_workload(preset="virne")
    new = draw_like(old, seed=1)
    assert statistics(new) == pytest.approx(statistics(old), rel=0.12)
    assert new.substrate == old.substrate
    assert new.requests != old.requests
    chains = draw_like(draw_workload(preset="saddqn"), seed=1, count=300)
    assert Counter(each.type for each in chains.requests) == {"SFC1": 100, "SFC2": 100, "SFC3": 100}
    assert chains.horizon == 300


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "name a preset"),
        ({"preset": "sadqn"}, "Did you mean 'saddqn'"),
        ({"preset": "virne", "kind": "chains"}, "is for networks"),
        ({"preset": "virne", "requests": {"pinned": 2}}, "`pinned` is for chains"),
        ({"preset": "saddqn", "requests": {"nodes": 2}}, "`nodes` is for networks"),
        ({"preset": "virne", "substrate": {"cpu": "9-1"}}, "from low to high"),
        ({"preset": "virne", "requests": {"count": 0}}, "count: expected a number above 0"),
        ({"preset": "virne", "substrate": {"cpu": "5,9"}}, "a range as LOW-HIGH"),
        ({"preset": "virne", "seed": -1}, "seed"),
    ],
)
def test_wrong_settings_are_explained(options, cause):
    with pytest.raises(InputError, match=cause):
        draw_workload(**options)


def test_networks_that_never_leave_say_how_many_will_come():
    assert preset("inds").with_requests(count=40).draw().horizon == 40
    assert preset("virne").with_requests(count=40).draw().horizon is None
