"""The papers' metrics, worked by hand and set against an outside judge."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slicebed.api.place import place
from slicebed.model.bound import priority_bound
from slicebed.model.calibration import Calibration
from slicebed.model.errors import InputError, InvalidPlacement
from slicebed.model.generate import preset
from slicebed.model.metrics import metrics
from slicebed.model.placement import Instance, Placement, Rejection
from slicebed.model.reading import load_workload
from slicebed.model.result import Decision, Result
from slicebed.model.workload import ChainWorkload, NetworkWorkload


def result_of(workload, *outcomes):
    pairs = zip(workload.requests, outcomes, strict=True)
    return Result(workload.substrate, tuple(Decision(r.id, found) for r, found in pairs), 0.5)


@pytest.mark.parametrize(
    ("name", "placer"),
    [
        ("fattree8-150-s1", "bestfit"),
        ("fattree16-30-pinned-s1", "bestfit"),
        ("virne-geant-s0", "nrm"),
    ],
)
def test_the_outside_judge_agrees(name, placer, shared, referee, tmp_path):
    path = shared / "workloads" / f"{name}.json.gz"
    workload = load_workload(path)
    result = place(workload, placer)
    result.save(tmp_path / "result.json")
    ours, theirs = metrics(workload, result), referee(path, tmp_path / "result.json")
    for key, value in theirs.items():
        assert ours[key] == pytest.approx(value), key


def test_networks_by_hand():
    def pair(name, arrival, lifetime, cpu, bw):
        nodes = [{"id": "x", "cpu": cpu}, {"id": "y", "cpu": cpu}]
        links = [{"u": "x", "v": "y", "bw": bw}]
        times = {"arrival": arrival, "lifetime": lifetime}
        return {"id": name, "nodes": nodes, "links": links} | times

    line = {
        "nodes": [{"id": n, "cpu": 100} for n in range(4)],
        "links": [{"u": n, "v": n + 1, "bw": 50} for n in range(3)],
    }
    requests = [pair("gone", 0, 1, 10, 10), pair("far", 2, 9, 20, 10), pair("no", 3, 9, 1, 1)]
    workload = NetworkWorkload(substrate=line, requests=requests)
    near, far = Placement((2, 3), ((2, 3),)), Placement((0, 2), ((0, 1, 2),))
    found = metrics(workload, result_of(workload, near, far, Rejection("no")))
    expected = {
        "acceptance": 2 / 3,
        "revenue": 30 + 50,
        "r2c": 80 / 90,
        "long_term_r2c": (30 + 9 * 50) / (30 + 9 * 60),
        "path_length": 1.5,
        "active_servers": 2 / 4,
        "server_utilization": 40 / 400,
        "link_utilization": 20 / 150,
        "server_stress": 1,
        "link_stress": 1 / 3,
    }
    assert {key: found[key] for key in expected} == pytest.approx(expected)


@pytest.fixture
def two_chains():
    nodes = [
        {"id": "g", "role": "gateway"},
        {"id": "s", "role": "switch"},
        {"id": "h", "cpu": 3000, "bw": 1000, "watts": 200},
    ]
    links = [{"u": "g", "v": "s", "bw": 1000}, {"u": "s", "v": "h", "bw": 1000}]
    chain = {"rate": 500, "packet_bits": 4000, "deadline": 0.02, "priority": 3}
    chain["vnfs"] = [{"name": "f", "cpu_pps": 10_000, "link_pps": 20_000}]
    requests = [chain | {"id": 1, "type": "a"}, chain | {"id": 2, "type": "b"}]
    return ChainWorkload(substrate={"nodes": nodes, "links": links}, requests=requests)


PATHS = ((0, 1, 2), (2, 1, 0))


def test_chains_by_hand(two_chains):
    result = result_of(two_chains, Placement((2,), PATHS, (1000,)), Rejection("no"))
    found = metrics(two_chains, result)
    assert found["acceptance_by_type"] == {"a": 1, "b": 0}
    assert found["mean_delay_by_type"] == pytest.approx({"a": 4 / 1000 + 500 / (2 * 1000 * 500)})
    costs = [found[f"{name}_cost"] for name in ("server", "traffic", "power", "total")]
    assert costs == pytest.approx([0.1 * 300, 0.1 * 50 * 2, 200, 240])
    assert (found["priority_sum"], found["priority_bound"]) == (3, 6)


def test_a_shared_instance_is_paid_for_once_and_whole(two_chains):
    placement = Placement((2,), PATHS, (1000,), (Instance(0, 0.25),))
    found = metrics(two_chains, result_of(two_chains, placement, placement))
    assert found["server_cost"] == pytest.approx(0.1 * 750)


def test_nothing_accepted(chains, networks):
    for workload in (chains, networks):
        nothing = result_of(workload, *[Rejection("no")] * len(workload.requests))
        found = metrics(workload, nothing)
        assert found["acceptance"] == 0
        assert "path_length" not in found


@settings(max_examples=12)
@given(seed=st.integers(0, 1000), count=st.integers(1, 90), servers=st.sampled_from([2, 4]))
def test_no_placer_passes_the_bound(seed, count, servers):
    workload = preset("saddqn").on(f"fattree:4:{servers}").with_requests(count=count).draw(seed)
    reached = metrics(workload, place(workload, "bestfit"))["priority_sum"]
    assert reached <= priority_bound(workload) <= sum(r.priority for r in workload.requests)


def test_servers_at_half_speed_bound_like_half_as_many():
    eight = preset("saddqn").draw()
    four = preset("saddqn").on("fattree:4:4").draw()
    halved = Calibration(server_speed={f"h{number}": 0.5 for number in range(1, 9)})
    assert priority_bound(eight, halved) == priority_bound(four) < priority_bound(eight)


def test_a_result_of_another_workload_and_a_bound_on_networks_are_refused(networks):
    result = place(networks.replace(requests=networks.requests[:-1]), "nrm")
    with pytest.raises(InvalidPlacement, match="has 0 decisions"):
        metrics(networks, result)
    with pytest.raises(InputError, match="only chains have priorities"):
        priority_bound(networks)
