"""A user's placer is timed as the built-in ones are, and its mistakes are shown."""

import subprocess
import sys

import numpy as np
import pytest

import slicebed
from slicebed.study.comparison.trials import make_trials
from slicebed.study.runs.entrant import enter
from slicebed.study.runs.runner import Workers, run_study
from tests.study.processes import DICE

SCRIPT = """
import sys
import slicebed
from slicebed.model.routing import shortest_path
from slicebed.model.sizing import fit_chain

class Mine(slicebed.Placer):
    def place(self, request, resources):
        kernel = fit_chain if isinstance(request, slicebed.ChainRequest) else shortest_path
        assert kernel.signatures
        return slicebed.Rejection("no")

workload = slicebed.draw_workload("fattree:4", preset=sys.argv[1], requests={"count": 1})
"""


@pytest.mark.parametrize(
    ("preset", "call"),
    [
        ("saddqn", "slicebed.place(workload, Mine)"),
        ("virne", "assert not slicebed.compare(workload, [Mine], seeds=1, out='out').failed"),
    ],
)
def test_the_helpers_are_loaded_before_the_first_request(preset, call, tmp_path):
    subprocess.run([sys.executable, "-c", SCRIPT + call, preset], cwd=tmp_path, check=True)


def test_a_seed_from_numpy_is_saved(chains, tmp_path):
    slicebed.place(chains, "bestfit", seed=np.int64(2)).save(tmp_path / "result.json")
    assert '"seed": 2' in (tmp_path / "result.json").read_text()


def test_place_says_why_the_ledger_refused(networks, tmp_path):
    slicebed.save_workload(networks, tmp_path / "w.json")
    command = [sys.executable, "-m", "slicebed", "place", "w.json", "--out", "r.json"]
    command += ["--placer", DICE.replace("Dice", "Cheat")]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "The ledger refused 25 of the placements" in done.stderr
    assert "The first was for request 0: " in done.stderr


def test_a_placer_defined_in_a_function_runs_in_a_study(networks, tmp_path):
    class Local(slicebed.Placer):
        def place(self, request, resources):
            return slicebed.Rejection("no")

    trials = make_trials([networks], range(1), None, redraw=False)
    (run,) = run_study(trials, [enter(Local, networks)], tmp_path, Workers(1)).runs
    assert (run.status, run.values["accepted"]) == ("ok", 0)
