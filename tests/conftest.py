"""Fixtures for all tests, and the rules by which some are skipped."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

os.environ.setdefault("OMP_NUM_THREADS", "1")
# A shell's background job ignores Ctrl-C, and so would every command that a test interrupts.
signal.signal(signal.SIGINT, signal.default_int_handler)
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

ROOT = Path(__file__).resolve().parent.parent


def pytest_addoption(parser):
    parser.addoption("--optin", action="store_true", help="also run the slow, opt-in tests")


def why_no_testbed():
    if not (shutil.which("mnexec") and shutil.which("ovs-vsctl")):
        return "needs Mininet and Open vSwitch: run `sudo scripts/test`"
    if os.geteuid() != 0:
        return "needs root to send real packets: run `sudo scripts/test`"
    return None


def pytest_collection_modifyitems(config, items):
    reasons = {
        "testbed": why_no_testbed(),
        "optin": None if config.getoption("--optin") else "opt-in: add --optin",
    }
    for item in items:
        for marker, reason in reasons.items():
            if reason and item.get_closest_marker(marker):
                item.add_marker(pytest.mark.skip(reason=reason))


@pytest.fixture(scope="session")
def root():
    """The checkout."""
    return ROOT


@pytest.fixture(scope="session")
def shared():
    """The folder of outside workloads and topologies, where one lies beside the checkout."""
    folder = ROOT.parent / "shared"
    if not (folder / "workloads").is_dir():
        pytest.skip("needs the outside workloads in ../shared")
    return folder


@pytest.fixture(scope="session")
def referee(shared):
    """Call with the paths of a workload, a result and maybe packets; get an outside verdict."""

    def judge(*paths):
        command = [sys.executable, shared / "referee", *paths]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return judge


@pytest.fixture
def cli(tmp_path):
    """Run `slicebed` with the given arguments in `tmp_path`, and check its exit status."""

    def run(*arguments, status=0, **options):
        command = [sys.executable, "-m", "slicebed", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, **options)
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run
