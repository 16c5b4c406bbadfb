"""The same app under the original Ryu 4.34."""

import json
import os
import subprocess

import pytest

from slicebed.emulation.emulator import Emulator
from slicebed.emulation.settings import Settings
from slicebed.model.errors import SlicebedError
from tests.controller import test_switches
from tests.live.harness import chain, workload_of


@pytest.fixture(scope="module")
def ryu_manager():
    if not (path := os.environ.get("RYU_MANAGER")):
        pytest.skip("set RYU_MANAGER to a ryu-manager; docs/controller.md says how to get one")
    assert "ryu-manager 4.34" in subprocess.check_output([path, "--version"], text=True)
    return path


@pytest.mark.optin
@pytest.mark.testbed
def test_ryu_carries_the_main_job(cli, tmp_path, ryu_manager):
    cli("emulate", "--ryu-manager", ryu_manager, "--seconds", 1, "--out", "run")
    summary = json.loads((tmp_path / "run/summary.json").read_text())
    assert summary["controller"] == "Ryu"
    assert summary["totals"]["sent"] == summary["totals"]["delivered"] > 1000


@pytest.mark.optin
@pytest.mark.testbed
def test_ryu_passes_the_tests_on_real_switches(ryu_manager):
    settings = Settings.of(workload_of(chain(1, "h1")), ryu_manager=ryu_manager)
    with Emulator(settings) as emulator:
        assert ryu_manager in emulator.call(_controllers_command)
        for test in vars(test_switches).values():
            if hasattr(test, "check"):
                test(emulator)


def _controllers_command(testbed):
    return subprocess.check_output(
        ["ps", "-ww", "-o", "args=", str(testbed.controller.pid)], text=True
    )


def test_a_manager_that_does_not_exist_is_bad_input(cli):
    assert "no program nowhere" in cli("emulate", "--ryu-manager", "nowhere", status=2).stderr


@pytest.mark.testbed
def test_a_manager_that_cannot_start_is_quoted(tmp_path):
    manager = tmp_path / "ryu-manager"
    manager.write_text(
        "#!/bin/sh\necho \"ImportError: cannot import name 'ALREADY_HANDLED'\" >&2\n"
    )
    manager.chmod(0o755)
    settings = Settings.of(workload_of(chain(1, "h1")), ryu_manager=manager)
    with pytest.raises(SlicebedError, match=r"did not start: ImportError.*ALREADY_HANDLED"):
        Emulator(settings).__enter__()
