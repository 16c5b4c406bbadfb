"""What the benchmark modules share.

A benchmark module has a function `run(scale)` that yields a `Row` for each thing it times. `scale`
is 1 for the usual size and 10 for ten times that. A module that needs root sets `TESTBED = True`.
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Row:
    """One timing. `count` things of `unit` took `seconds`; `against` names a row to compare to."""

    name: str
    seconds: float
    count: int = 1
    unit: str = "run"
    against: str | None = None
    peak_mb: float | None = None
    """The peak memory of a command. For other rows, that of the benchmark's process is shown."""


def processor_time(work: Callable[[], object], repeats: int = 3) -> float:
    """The least processor time of `work` over `repeats` calls, so that warming up is left out."""
    best = float("inf")
    for _ in range(repeats):
        started = time.process_time()
        work()
        best = min(best, time.process_time() - started)
    return best


def command_row(name: str, *arguments: str | Path, count: int = 1, unit: str = "run") -> Row:
    """Time `slicebed ARGUMENTS` from start to exit, by the wall clock."""
    started = time.perf_counter()
    command = [sys.executable, "-m", "slicebed", *arguments]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Row(name, time.perf_counter() - started, count, unit, peak_mb=usage.ru_maxrss / 1024)
