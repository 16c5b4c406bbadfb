"""However a run ends, it says why and leaves the machine as it was."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from slicebed.emulation.emulator import Emulator
from slicebed.emulation.measurement import Traffic
from slicebed.emulation.settings import Settings
from slicebed.model.errors import SlicebedError
from slicebed.model.workload import save_workload
from tests.testbed import sabotage
from tests.testbed.scenes import H1, H2, chain, chains, figures, line_of_four

pytestmark = pytest.mark.testbed

SLICES = [chain(0, [H1, H2])]
WORKLOAD, RESULT = chains(*SLICES)


def descendants(pid):
    found = [pid]
    for parent in found:
        for listing in Path(f"/proc/{parent}/task").glob("*/children"):
            with suppress(OSError):
                found += map(int, listing.read_text().split())
    return found


def alive(pids):
    """Those of `pids` that are neither gone nor waiting to be reaped."""
    return [pid for pid in pids if Path(f"/proc/{pid}/exe").exists()]


def machine():
    """Interfaces, mounts, Open vSwitch's folder and the sysctls that Mininet would raise."""
    sysctls = ["fs/file-max", "kernel/pty/max", "net/core/wmem_max", "net/core/rmem_max"]
    sysctls += ["net/ipv4/neigh/default/gc_thresh3", "net/ipv6/conf/all/disable_ipv6"]
    files = [Path("/proc/mounts"), *(Path("/proc/sys", name) for name in sysctls)]
    listed = [*Path("/sys/class/net").iterdir(), *Path("/run/openvswitch").glob("*")]
    return sorted(listed), [file.read_text() for file in files if file.exists()]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_nothing_outlives_a_signal(tmp_path, number):
    save_workload(WORKLOAD, tmp_path / "w.json")
    RESULT.save(tmp_path / "r.json")
    before = machine()
    options = ["w.json", "--placement", "r.json", "--seconds", "100", "--out", "o"]
    with subprocess.Popen(
        [sys.executable, "-m", "slicebed", "emulate", *options],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as run:
        assert any("Sending packets" in line for line in run.stderr)
        family = descendants(run.pid)
        # A terminal sends Ctrl-C to the whole group.
        (os.killpg if number == signal.SIGINT else os.kill)(run.pid, number)
        assert "Traceback" not in run.stderr.read()
    deadline = time.monotonic() + 20
    while alive(family) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert len(family) > 10
    assert alive(family) == []
    assert machine() == before
    assert list((tmp_path / "o").glob("*")) == []


def test_ctrl_c_does_not_reach_the_interpreter_that_is_starting_inside(monkeypatch, capfd):
    early = "import signal; signal.raise_signal(signal.SIGINT); print('unmoved')"
    monkeypatch.setattr("slicebed.emulation.emulator._INSIDE", early)
    with pytest.raises(SlicebedError, match="could not start"), Emulator(Settings.of(WORKLOAD)):
        pass
    assert capfd.readouterr() == ("unmoved\n", "")


@pytest.mark.parametrize(
    ("victim", "said"),
    [("ovs-vswitchd", "the switch daemon ovs-vswitchd died"), ("h2", "the VNF host on h2 died")],
)
def test_a_dead_process_ends_the_run_at_once(victim, said):
    with Emulator(Settings.of(WORKLOAD)) as emulator:
        family, started = descendants(emulator.pid), time.monotonic()
        with pytest.raises(SlicebedError, match=said):
            emulator.call(sabotage.measure_and_signal, SLICES, Traffic(seconds=600), victim)
    assert time.monotonic() - started < 60
    assert alive(family) == []


@pytest.mark.parametrize(
    ("program", "said"),
    [
        ("tc", "tc failed: Specified qdisc kind"),
        ("ovs-vswitchd", "the switch daemon ovs-vswitchd died"),
        ("mnexec", "the shell of n0 died"),
    ],
)
def test_a_program_that_fails_at_the_start_is_named(monkeypatch, tmp_path, program, said):
    (tmp_path / program).write_text("#!/bin/sh\necho 'Specified qdisc kind is unknown' >&2; exit 2")
    (tmp_path / program).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    emulator = Emulator(Settings.of(line_of_four()))
    with pytest.raises(SlicebedError, match=said), emulator:
        pass
    assert alive([emulator.pid]) == []


def test_two_runs_work_side_by_side_on_a_busy_machine_and_open_nothing_outside():
    before, home = machine(), Path("/proc/self/ns/net").readlink()
    with ExitStack() as stack:
        emulators = [stack.enter_context(Emulator(Settings.of(WORKLOAD))) for _ in range(2)]
        family = [pid for emulator in emulators for pid in descendants(emulator.pid)]
        assert home not in {Path(f"/proc/{pid}/ns/net").readlink() for pid in alive(family)}
        assert machine() == before
        for _ in os.sched_getaffinity(0):
            hog = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
            stack.callback(hog.kill)
        with ThreadPoolExecutor() as pool:
            runs = list(pool.map(lambda each: each.run(SLICES, Traffic(seconds=1)), emulators))
    assert [figures(run.recording)[0].verdict for run in runs] == ["met", "met"]
    assert alive(family) == []
