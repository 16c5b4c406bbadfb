"""What the benchmark modules share.

A benchmark module has a function `run(scale)` that yields a `Row` for each thing it times. `scale`
is 1 for the usual size and 10 for ten times that. A module that needs root sets `TESTBED = True`.
"""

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


# A child starts with its parent's peak memory, so a small process stands between the two.
_TIMER = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def command_row(name: str, *arguments: str | Path, count: int = 1, unit: str = "run") -> Row:
    """Time `slicebed ARGUMENTS` from start to exit, by the wall clock."""
    command = [sys.executable, "-c", _TIMER, sys.executable, "-m", "slicebed", *arguments]
    seconds, kilobytes = map(float, subprocess.check_output(command).split())
    return Row(name, seconds, count, unit, peak_mb=kilobytes / 1024)
