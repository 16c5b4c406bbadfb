"""A study on a real Dask scheduler and two workers, all on loopback."""

import json
import os
import shutil
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from slicebed.model.errors import InputError, SlicebedError
from slicebed.model.workload import save_workload
from slicebed.study.comparison.trials import make_trials
from slicebed.study.runs import cluster
from slicebed.study.runs.cell import Cell
from slicebed.study.runs.entrant import enter
from slicebed.study.runs.runner import Workers, run_study
from tests.study.processes import DICE, is_running, parent_of, started, wait_for

pytest.importorskip("distributed")


def dask_has_a_thread():
    return any(thread.name == "IO loop" for thread in threading.enumerate())


@pytest.fixture
def dask(tmp_path):
    """Return a scheduler's address, and its process followed by those of two workers."""
    processes = []

    def start(*arguments):
        home = tmp_path / f"machine{len(processes)}"
        home.mkdir()
        command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1"]
        command += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        environment = os.environ | {"DASK_TEMPORARY_DIRECTORY": str(home)}
        processes.append(subprocess.Popen(command, cwd=home, env=environment))

    try:
        notice = tmp_path / "scheduler.json"
        start("scheduler", "--port", "0", "--scheduler-file", str(notice))
        wait_for(lambda: notice.exists() and notice.read_text().endswith("}"))
        address = json.loads(notice.read_text())["address"]
        for _ in range(2):
            start("worker", address, "--nthreads", "1", "--no-nanny")
        yield address, processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_dask_decides_alike_though_a_worker_dies(dask, networks, tmp_path, monkeypatch):
    address, (scheduler, *workers) = dask
    log, desk = tmp_path / "log", tmp_path / "desk"
    desk.mkdir()
    shutil.copy(DICE.removesuffix(":Dice"), desk / "travelling.py")
    monkeypatch.syspath_prepend(desk)
    trials = make_trials([networks], range(6), None, redraw=True)
    entrants = [enter(spec, networks) for spec in (f"travelling:Dice@waits=2@log={log}", "nrm")]
    shutil.rmtree(desk)  # Only this process has the placer now, as only it has the requests.

    def remote(entered):
        return run_study(trials, entered, tmp_path / "remote", Workers(scheduler=address))

    with ThreadPoolExecutor() as thread:
        running = thread.submit(remote, entrants)
        try:
            (stuck,) = wait_for(lambda: [pid for pid, seed in started(log) if seed == 2])
            {worker.pid: worker for worker in workers}[parent_of(stuck)].kill()
            wait_for(lambda: not is_running(stuck))
        finally:
            (tmp_path / "log.go").touch()
    assert len({pid for pid, seed in started(log) if seed == 2}) == 2
    local = run_study(trials, entrants, tmp_path / "local", Workers())
    assert not local.failed
    assert [run.decisions_digest for run in running.result().runs] == [
        run.decisions_digest for run in local.runs
    ]

    other = tmp_path / "other"
    with ThreadPoolExecutor() as thread:
        running = thread.submit(remote, [enter(f"{DICE}@waits=0@log={other}", networks)])
        try:
            wait_for(lambda: any(seed == 0 for _, seed in started(other)))
        finally:
            scheduler.terminate()
    with pytest.raises(SlicebedError, match="lost the Dask scheduler"):
        running.result()
    assert not dask_has_a_thread()


def test_a_scheduler_that_does_not_answer_leaves_no_thread(networks, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    trials = make_trials([networks], range(1), None, redraw=False)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        workers = Workers(scheduler=f"tcp://127.0.0.1:{closed.getsockname()[1]}")
        with pytest.raises(InputError, match="no Dask scheduler answers"):
            run_study(trials, [enter("nrm", networks)], tmp_path, workers)
    assert not dask_has_a_thread()


def test_an_address_of_the_wrong_kind_gets_one_message(cli, networks, tmp_path):
    save_workload(networks, tmp_path / "networks.json")
    options = "--placers", "nrm", "--scheduler", "http://127.0.0.1:1", "--out", "study"
    done = cli("compare", "networks.json", *options, status=2)
    assert "unknown address scheme 'http'" in done.stderr.splitlines()[-1]


def test_lazy_imports_travel_with_a_placer(networks, tmp_path, monkeypatch):
    (tmp_path / "far_words.py").write_text("WHY = 'no'\n")
    (tmp_path / "far_helper.py").write_text(
        "lazy from far_words import WHY\ndef why(): return WHY\n"
    )
    (tmp_path / "far_placer.py").write_text(
        "lazy from far_helper import why\n"
        "from slicebed import Placer, Rejection\n"
        "class Mine(Placer):\n"
        "    def place(self, request, resources): return Rejection(why())\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    (trial,) = make_trials([networks], range(1), None, redraw=False)
    packed = cluster._pack(Cell(trial, enter("far_placer:Mine", networks)))
    script = "import pickle, sys; print(pickle.load(sys.stdin.buffer).entrant.own.place(0, 0, 0))"
    assert b"'no'" in subprocess.check_output([sys.executable, "-c", script], input=packed)
