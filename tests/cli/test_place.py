import json
import subprocess
import sys
from pathlib import Path

import pytest

import slicebed
from slicebed.cli import COMMANDS
from slicebed.model.generate import preset
from slicebed.model.workload import save_workload


@pytest.fixture
def workload(tmp_path):
    save_workload(preset("saddqn").draw(5), tmp_path / "w.json")
    return tmp_path / "w.json"


def imports(*arguments):
    """Run `slicebed`, and return its output with the packages that it imported."""
    command = [sys.executable, "-X", "importtime", "-m", "slicebed", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return done.stdout, {line.split("|")[-1].strip() for line in done.stderr.splitlines()}


def test_help_lists_every_command_and_imports_nothing_heavy():
    text, modules = imports("--help")
    assert all(f"  {name} " in text for name in COMMANDS)
    assert "typer" in modules
    assert not modules & {"numpy", "pydantic", "torch", "matplotlib"}


def test_place_writes_a_result_without_torch_or_mininet(workload):
    out = workload.with_name("r.json")
    text, modules = imports("place", workload, "--out", out, "--json")
    decisions = json.loads(out.read_text())["decisions"]
    assert json.loads(text)["accepted"] == sum(d["accepted"] for d in decisions) > 130
    assert not modules & {"torch", "mininet", "matplotlib"}


def test_place_never_overwrites_its_workload(cli, workload):
    before = workload.read_bytes()
    assert "overwrite an input" in cli("place", workload, "--out", "w.json", status=2).stderr
    assert workload.read_bytes() == before


def test_the_api_takes_files_for_workloads_and_results(tmp_path):
    workload, path = preset("saddqn").with_requests(count=3).draw(5), tmp_path / "w.json"
    save_workload(workload, path)
    result, saved = slicebed.place(str(path), "bestfit"), tmp_path / "r.json"
    result.save(saved)
    found = slicebed.metrics(workload, result)
    assert slicebed.validate(path, saved) == slicebed.metrics(str(path), str(saved)) == found
    assert slicebed.load_result(saved, path).decisions == result.decisions
    assert slicebed.priority_bound(path) == found["priority_bound"]
    assert slicebed.draw_like(path, 1).requests == slicebed.draw_like(workload, 1).requests
    with pytest.raises(slicebed.InputError, match="this workload holds chains"):
        slicebed.train("inds", path, out=tmp_path / "weights")
    with pytest.raises(slicebed.InputError, match="this is a workload, and a result is needed"):
        slicebed.emulate(path, placement=path)


def test_a_full_disk_under_redirected_output_is_one_line_of_error():
    command = [sys.executable, "-E", "-m", "slicebed", "topology", "fattree:4", "--json"]
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (1, "error: [Errno 28] No space left on device\n")
