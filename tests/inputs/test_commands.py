import json
import runpy

import pytest

from slicebed.model.errors import InputError, InvalidPlacement
from slicebed.model.reading import load_result, load_workload
from slicebed.model.validate import validate


@pytest.fixture
def result():
    """Valid for the `chains` fixture, and as terse as another program might write it."""
    paths = [["gw", "s1", "h1"], ["h1", "s1", "gw"]]
    accepted = {"id": "first", "accepted": True, "hosts": ["h1"], "paths": paths, "rates": [1200]}
    return {"decisions": [{"id": 2, "accepted": False}, accepted], "solver": "mine"}


def test_topology_describes_and_draws_and_keeps_an_earlier_picture(cli, root, tmp_path):
    campus = root / "examples/own_topology/campus.gml"
    said = cli("topology", campus, "--seed", 2).stdout
    assert "7 read (622.08 to 20,000), 1 drawn from 622.08 to 20,000, seed 2" in said
    assert (tmp_path / "campus.png").read_bytes().startswith(b"\x89PNG")
    assert "campus.png is left as it is" in cli("topology", campus).stdout
    facts = json.loads(cli("topology", campus, "--json").stdout)
    assert (facts["nodes"], facts["links"], facts["components"]) == (6, 8, 1)


def test_workload_takes_options_and_writes_out_a_file(cli, write, tmp_path):
    options = ["--requests", 12, "--nodes", "3-3", "--lifetime", "never", "--bw", "7", "--seed", 5]
    cli("workload", "waxman:9", "--preset", "virne", *options, "--out", "a.json")
    drawn = load_workload(tmp_path / "a.json")
    assert [(len(each.nodes), each.lifetime) for each in drawn.requests] == [(3, None)] * 12
    assert set(drawn.substrate.graph.link_bw) == {7}
    written = write("b.yaml", "preset: saddqn")
    cli("workload", "--from", written, "--seed", 3, "--out", "b.json.gz")
    assert load_workload(tmp_path / "b.json.gz") == load_workload(written, 3)
    assert (
        "overwrite an input"
        in cli("workload", "--from", written, "--out", written, status=2).stderr
    )


def test_validate_exits_0_1_or_2(cli, write, chains, result):
    workload = write("a.json", chains)
    assert "accepts 1 of 2" in cli("validate", workload, write("r.json", result)).stdout
    result["decisions"][1]["rates"] = [501]
    fault = cli("validate", workload, write("r.json", result), status=1).stderr
    assert "r.json: request 'first': a delay of" in fault
    del chains["requests"][1]["rate"]
    fault = cli("validate", write("a.json", chains), status=2).stderr
    assert fault == f"error: {workload}: requests[1]: 'rate' is missing\n"


@pytest.mark.parametrize(
    ("change", "error", "cause"),
    [
        (lambda d: d.pop(0), InvalidPlacement, "request 2 has 0 decisions"),
        (lambda d: d.append(d[0]), InvalidPlacement, "request 2 has 2 decisions"),
        (lambda d: d[0].update(d[1], id=2), InvalidPlacement, "request 2: .*h1"),
        (lambda d: d[1].update(paths=[["gw", "h1"]] * 2), InvalidPlacement, "no link joins"),
        (lambda d: d[1].update(hosts=["h2"]), InputError, "has no node 'h2'"),
        (lambda d: d[1].pop("paths"), InputError, "needs 'hosts' and 'paths'"),
        (lambda d: d[0].update(id=3), InputError, "no request 3"),
        (lambda d: d[1].update(resizes=[{"accepted": False}]), InputError, "more resizes"),
    ],
)
def test_a_wrong_result_is_caught(write, chains, result, change, error, cause):
    workload = load_workload(write("a.json", chains))
    change(result["decisions"])
    with pytest.raises(error, match=cause):
        validate(workload, load_result(write("r.json", result), workload))


def test_a_resize_is_checked_with_its_new_demands(write, networks):
    placed = {"accepted": True, "hosts": [0, 2], "paths": [[0, 1, 2]]}
    path = write("r.json", {"decisions": [{"id": 0, **placed, "resizes": [placed]}]})
    workload = load_workload(write("a.json", networks))
    assert validate(workload, load_result(path, workload))["resizes_met"] == 1
    networks["requests"][0]["resizes"][0]["bw"] = [11]
    workload = load_workload(write("a.json", networks))
    with pytest.raises(InvalidPlacement, match="request 0"):
        validate(workload, load_result(path, workload))


def test_the_own_topology_example(root, capsys):
    runpy.run_path(root / "examples/own_topology/run.py")
    campus, chains, networks = capsys.readouterr().out.splitlines()
    assert campus == "campus: 6 nodes and 8 links"
    assert chains == "chains.yaml: accepted 5 of 5"
    assert int(networks.split()[2]) > 150
