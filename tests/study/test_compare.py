"""`slicebed compare`, as users call it."""

import csv

import pytest

from slicebed.api.compare import compare
from slicebed.model.errors import InputError
from slicebed.model.generate import preset
from slicebed.model.metrics import metrics
from slicebed.model.reading import load_result, load_workload
from slicebed.model.validate import validate
from slicebed.model.workload import save_workload
from slicebed.study.comparison.sweeps import Sweep
from slicebed.study.comparison.trials import make_trials
from tests.study.processes import DICE

LABELS = ["<script>", "=1+1", "a_b & c", "$x^$"]


def test_the_command_writes_everything_and_labels_stay_text(cli, networks, tmp_path, read_page):
    files = [f"{label}.json" for label in LABELS]
    for name in files:
        save_workload(networks, tmp_path / name)
    placers = f"nrm,{DICE}@raises=1@label=_<i>ours</i>"
    done = cli("compare", *files, "--placers", placers, "--redraw", "--out", "out", status=1)
    assert "4 of 24 cells failed" in done.stderr
    assert "a_b & c" in done.stdout

    out = tmp_path / "out"
    with (out / "results.csv").open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert {row["workload"] for row in rows} == {"<script>", "'=1+1", "a_b & c", "$x^$"}
    assert rows[0]["workload_file"] == rows[1]["workload_file"] != rows[2]["workload_file"]
    assert all(rows[0][key] for key in ("seed", "placer_spec", "numpy_version", "code_digest"))
    workload = load_workload(out / rows[0]["workload_file"])
    result = load_result(out / rows[0]["result_file"], workload)
    validate(workload, result)
    assert float(rows[0]["r2c"]) == metrics(workload, result)["r2c"]

    page = read_page(out / "report.html")
    assert all(page.texts.count(label) > 2 for label in LABELS)  # In the figures too.
    assert "failed in 4 of its 12 cells, which its means omit: RuntimeError: bad luck" in page.text
    assert page.texts.count("_<i>ours</i>") > 15  # In each block of rows, and in each legend.
    tex = (out / "table.tex").read_text()
    assert all(text in tex for text in (r"a\_b \& c", r"\textless{}script", r"$\pm$"))
    assert (out / "figures/acceptance.pdf").read_bytes().startswith(b"%PDF")
    assert (out / "figures/acceptance_difference.png").read_bytes().startswith(b"\x89PNG")


def test_a_sweep_from_python(chains, tmp_path, read_page):
    results = compare(chains, "bestfit", out=tmp_path, seeds=1, sweep="requests=12,6")
    assert [(run.point, run.values["accepted"]) for run in results.runs] == [(6, 6), (12, 12)]
    assert "One seed gives no interval" in read_page(tmp_path / "report.html").text


def test_load_hastens_requests_that_leave_and_multiplies_others(chains, networks):
    twice = Sweep("load", [2])
    faster = twice.apply(networks, 2, seed=0)
    assert [(r.arrival * 2, r.lifetime) for r in faster.requests] == [
        (r.arrival, r.lifetime) for r in networks.requests
    ]
    more = twice.apply(chains, 2, seed=0)
    assert (len(more.requests), more.horizon) == (24, 24)


def test_a_sweep_of_servers_keeps_the_requests(chains, networks):
    for workload in (chains, networks):
        larger = Sweep("servers", [30]).apply(workload, 30, seed=0)
        assert (len(larger.substrate.graph.servers), larger.requests) == (30, workload.requests)
    pinned = preset("saddqn-pinned").with_requests(count=3).draw()
    with pytest.raises(InputError, match="name the servers"):
        make_trials([pinned], range(2), Sweep("servers", [30]), redraw=False, jobs=2)


def test_a_distribution_is_drawn_anew_for_each_seed(root):
    trials = make_trials([root / "examples/own_topology/networks.yaml"], range(2), None, False)
    assert trials[0].requests.fingerprint != trials[1].requests.fingerprint


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"placers": "nrn"}, "Did you mean 'nrm'"),
        ({"placers": "nrm, nrm"}, "given twice"),
        ({"placers": "bestfit"}, "places chains"),
        ({"placers": "inds@weights=absent"}, "no such weights file"),
        ({"seeds": 0}, "1 to 10,000 seeds"),
        ({"jobs": 0}, "at least one job"),
        ({"sweep": "lode=1,2"}, "Did you mean 'load'"),
        ({"sweep": "load=nan"}, "factors above 0"),
        ({"sweep": "requests=1.5"}, "whole numbers"),
        ({"sweep": "load"}, "as in load=0.5,1,2"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(options, message, networks, tmp_path):
    with pytest.raises(InputError, match=message):
        compare(networks, out=tmp_path / "out", **{"placers": "nrm"} | options)
    assert not (tmp_path / "out").exists()


def test_kinds_do_not_mix(chains, networks, tmp_path):
    with pytest.raises(InputError, match="one kind at a time"):
        compare([chains, networks], out=tmp_path)


def test_a_misspelt_placer_in_a_query_is_named(chains, tmp_path):
    results = compare(chains, "bestfit", out=tmp_path, seeds=1)
    with pytest.raises(InputError, match="Did you mean 'bestfit'"):
        results.mean("accepted", "best-fit")
