"""Cells are repeatable, survive one another, and are never run twice."""

import csv
import json
import os
import resource
import signal
import subprocess
import sys

import pytest

from slicebed.agent.weights import SHIPPED
from slicebed.model.errors import InputError
from slicebed.model.workload import save_workload
from slicebed.study.comparison.trials import make_trials
from slicebed.study.runs.entrant import enter
from slicebed.study.runs.runner import Workers, run_study
from slicebed.study.summaries import warnings
from tests.study.processes import DICE, is_running, started, wait_for


@pytest.fixture
def study(networks, tmp_path):
    def run(*specs, seeds=3, jobs=2, folder="out"):
        trials = make_trials([networks], range(seeds), None, redraw=False)
        entrants = [enter(spec, networks) for spec in specs]
        return run_study(trials, entrants, tmp_path / folder, Workers(jobs))

    return run


def test_decisions_depend_on_the_seed_and_not_on_the_jobs(study):
    alone, together = (study(DICE, jobs=jobs, folder=f"{jobs}") for jobs in (1, 3))
    digests = [run.decisions_digest for run in alone.runs]
    assert digests == [run.decisions_digest for run in together.runs]
    assert len(set(digests)) == 3


def test_a_failing_or_crashing_cell_loses_no_other_and_is_tried_again(study, tmp_path):
    spec = f"{DICE}@raises=0@crashes=1@log={tmp_path / 'log'}"
    results = study(spec, "nrm")
    assert [run.error for run in results.failed] == [
        "RuntimeError: bad luck",
        "its process died (Killed)",
    ]
    with (tmp_path / "out/results.csv").open(newline="") as file:
        assert [row["status"] for row in csv.DictReader(file)].count("ok") == 4
    assert any("own_placers.py" in p.read_text() for p in tmp_path.glob("out/cells/*.error.txt"))
    study(spec, "nrm")
    assert sorted(seed for _, seed in started(tmp_path / "log")) == [0, 0, 1, 1, 2]


def test_only_new_or_damaged_cells_run(study, tmp_path):
    spec = f"{DICE}@log={tmp_path / 'log'}"
    first = study(spec, seeds=2)
    (tmp_path / "out" / first.runs[0].result_file.replace(".result", "")).write_text("{")
    assert study(spec, seeds=3).runs[1] == first.runs[1]
    assert sorted(seed for _, seed in started(tmp_path / "log")) == [0, 0, 1, 2]


def test_an_edited_placer_is_another_placer(networks, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    source = tmp_path / "edited_placer.py"
    source.write_text("from slicebed import Placer\nclass Mine(Placer):\n    place = None\n")
    before = enter("edited_placer:Mine", networks).fingerprint
    assert enter("edited_placer:Mine", networks).fingerprint == before
    source.write_text(source.read_text() + "    limit = 2\n")
    assert enter("edited_placer:Mine", networks).fingerprint != before


@pytest.mark.parametrize(
    ("name", "line", "helper"),
    [
        ("late_a", "lazy import tuning_a", "tuning_a.py"),
        ("late_b", "def tune():\n    from tuning_b import LIMIT", "tuning_b.py"),
        ("late_c.placer", "lazy from . import tuning", "late_c/tuning.py"),
    ],
)
def test_a_file_that_is_imported_late_is_part_of_the_placer(
    name, line, helper, networks, tmp_path, monkeypatch
):
    (tmp_path / helper).parent.mkdir(exist_ok=True)
    (tmp_path / helper).write_text("LIMIT = 1\n")
    (tmp_path / f"{name.replace('.', '/')}.py").write_text(
        f"{line}\nfrom slicebed import Placer\nclass Mine(Placer):\n    place = None\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    before = enter(f"{name}:Mine", networks).fingerprint
    assert enter(f"{name}:Mine", networks).fingerprint == before
    (tmp_path / helper).write_text("LIMIT = 2\n")
    assert enter(f"{name}:Mine", networks).fingerprint != before


def test_weights_travel_with_their_placer(study, networks):
    shipped, given = study("inds", f"inds@weights={SHIPPED}/inds.safetensors", seeds=1).runs
    assert shipped.decisions_digest == given.decisions_digest != ""
    with pytest.raises(InputError, match="weights for a3c-gcn"):
        enter(f"inds@weights={SHIPPED}/a3c-gcn.safetensors", networks)


def test_a_cheat_gains_nothing_and_is_named(study):
    results = study(DICE.replace("Dice", "Cheat"), seeds=1)
    assert results.runs[0].values["accepted"] == 0
    assert "The ledger refused 25 placements" in warnings(results)[0]


@pytest.fixture
def launch(networks, tmp_path):
    """Start `slicebed compare` on four seeds, of which the third waits for the file log.go."""
    save_workload(networks, tmp_path / "w.json")
    placer = f"{DICE}@waits=2@log={tmp_path / 'log'}"
    command = [sys.executable, "-m", "slicebed", "compare", "w.json", "--placers", placer]
    command += ["--seeds", "4", "--jobs", "2", "--out", "out"]
    running = []

    def start(**options):
        options |= {"cwd": tmp_path, "stderr": subprocess.PIPE, "text": True}
        running.append(subprocess.Popen(command, start_new_session=True, **options))
        return running[-1]

    yield start
    for process in running:
        process.kill()
        process.communicate()


def assert_tidy(tmp_path):
    wait_for(lambda: not any(is_running(pid) for pid, _ in started(tmp_path / "log")))
    assert not list(tmp_path.glob("out/**/.*"))
    for path in tmp_path.glob("out/cells/*.json"):
        json.loads(path.read_text())


@pytest.mark.parametrize("ending", ["Ctrl-C", "SIGKILL"])
def test_an_interrupted_study_leaves_nothing_behind_and_resumes(ending, launch, study, tmp_path):
    process = launch()
    wait_for(lambda: len(list(tmp_path.glob("out/cells/[!.]*.json"))) == 6)
    wait_for(lambda: len(started(tmp_path / "log")) == 4)
    if ending == "Ctrl-C":
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(60) == 130
        assert process.stderr.read().endswith("the same command resumes.\n")
    else:
        process.kill()
    assert_tidy(tmp_path)

    (tmp_path / "log.go").touch()
    placer = f"{DICE}@waits=2@log={tmp_path / 'log'}"
    trials = make_trials([tmp_path / "w.json"], range(4), None, redraw=False)
    entrant = enter(placer, trials[0].requests.unpack())
    assert not run_study(trials, [entrant], tmp_path / "out", Workers()).failed
    assert sorted(seed for _, seed in started(tmp_path / "log")) == [0, 1, 2, 2, 3]


def test_a_write_that_fails_ends_the_study_cleanly(launch, networks, tmp_path):
    (trial,) = make_trials([tmp_path / "w.json"], range(1), None, redraw=False)
    (tmp_path / "out/workloads").mkdir(parents=True)
    (tmp_path / "out" / trial.file).write_bytes(trial.requests.content)
    process = launch(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)))
    assert process.wait() == 1
    assert process.stderr.read().endswith(".result.json: could not be written: File too large\n")
    assert_tidy(tmp_path)
