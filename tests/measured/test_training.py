"""`slicebed train`: its files, its refusals, interruptions, and the loop through real packets."""

import json
import re
import signal
import subprocess
import sys
import time

import pytest

import slicebed
from slicebed.model.delay import exact_delay, stage_slots
from slicebed.model.replay import still_present
from slicebed.model.simulation import real_rates

SLOW = slicebed.Calibration(server_speed={"h2": 0.8, "h5": 0.7})


def really_met(workload, weights):
    """For each chain that the weights accept, whether it meets its deadline on slow servers."""
    speeds = SLOW.speeds(workload.substrate)
    return [
        exact_delay(held.request.rate, real_rates(held, speeds), stage_slots(held.placement))
        <= held.request.deadline
        for held in still_present(workload, slicebed.place(workload, weights=weights))
    ]


def test_what_packets_taught_is_saved_shown_and_used(cli, tmp_path):
    seen, unseen = (slicebed.draw_workload(preset="saddqn", seed=seed) for seed in (1, 2))
    probe, out = slicebed.AnalyticProbe(seen.substrate, SLOW), tmp_path / "w.safetensors"
    done = slicebed.train("saddqn", seen, out=out, measured=True, probe=probe, minutes=0.03)
    assert {point.source for point in done.curve} == {"analytic", "measured"}
    assert {file.name for file in tmp_path.iterdir()} == {out.name, "w.curve.csv", "w.report.html"}

    speeds = json.loads(cli("weights", out, "--json").stdout)["server_speed"]
    assert speeds == pytest.approx(dict.fromkeys(speeds, 1) | SLOW.server_speed, rel=0.005)
    before, after = really_met(unseen, None), really_met(unseen, out)
    assert before.count(False) > 20
    assert all(after)
    assert len(after) > 130


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["bestfit"], "no agent 'bestfit' to train"),
        (["saddqn", "--slow", "h2=0.5"], "add --measured"),
        (["saddqn", "--measured", "--slow", "h99=0.5"], "no node 'h99'"),
        (["saddqn", "--measured", "--slow", "h2=50%"], "expected SERVER=FACTOR"),
        (["saddqn", "--minutes", "0"], "must be above 0"),
    ],
)
def test_a_wrong_request_is_refused_before_anything_starts(cli, tmp_path, arguments, cause):
    assert cause in cli("train", *arguments, "--out", "w", status=2).stderr
    assert not list(tmp_path.iterdir())


def test_ctrl_c_leaves_a_checkpoint_from_which_the_same_command_resumes(cli, tmp_path):
    arguments = ["train", "saddqn", "--out", "w"]
    with subprocess.Popen(
        [sys.executable, "-m", "slicebed", *arguments],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
    ) as training:
        while not (tmp_path / "w.checkpoint").exists() and training.poll() is None:
            time.sleep(0.05)
        training.send_signal(signal.SIGINT)
        said = training.stderr.read()
    assert (training.returncode, "Traceback" in said) == (130, False), said
    assert [file.name for file in tmp_path.iterdir()] == ["w.checkpoint"]

    assert "Resuming" in cli(*arguments, "--minutes", "0.01").stderr
    assert slicebed.load_weights(tmp_path / "w").agent == "saddqn"
    assert not (tmp_path / "w.checkpoint").exists()


@pytest.mark.testbed
def test_the_example_learns_a_slow_server_from_real_packets(root, tmp_path):
    command = [sys.executable, root / "examples" / "measured_training.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    found = slicebed.load_weights(tmp_path / "runs" / "measured.safetensors").calibration
    assert found.server_speed == pytest.approx({"h1": 0.7, "h2": 1, "h3": 1, "h4": 1}, rel=0.03)
    before, after = map(int, re.findall(r"(\d+) deadlines missed", done.stdout))
    assert before > after == 0
