"""Watching the processes of a study from outside."""

import time
from pathlib import Path

DICE = f"{Path(__file__).with_name('own_placers.py')}:Dice"


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return found


def started(log):
    """The process and seed of each cell that `Dice` has begun."""
    lines = log.read_text().splitlines() if log.exists() else []
    return [tuple(map(int, line.split())) for line in lines]


def _status(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()


def parent_of(pid):
    return int(_status(pid)[1])


def is_running(pid):
    try:
        return _status(pid)[0] != "Z"
    except OSError:
        return False
