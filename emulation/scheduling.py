"""Putting the processes that carry packets ahead of the machine's other work."""

import os
from contextlib import suppress
from enum import IntEnum
from pathlib import Path


class Urgency(IntEnum):
    """Who goes first. A late source distorts the traffic itself, which nothing can make up for."""

    READER = 1
    SWITCH = 2
    VNF_HOST = 3
    SOURCE = 4


def prioritise(pid: int, urgency: Urgency) -> None:
    """Give a process's main thread real-time priority or, where that is refused, a large share."""
    try:
        os.sched_setscheduler(pid, os.SCHED_RR | os.SCHED_RESET_ON_FORK, os.sched_param(urgency))
    except OSError:
        favour(pid)


def favour(pid: int) -> None:
    """Give a process the largest share that the ordinary scheduler allows.

    This suits a process that never rests, which at real-time priority the kernel would halt for
    50 ms in every second.
    """
    with suppress(OSError):
        os.setpriority(os.PRIO_PROCESS, pid, -20)
    with suppress(OSError):  # By default the kernel may put a timer off by 50 µs.
        Path(f"/proc/{pid}/timerslack_ns").write_text("1")
    if os.getsid(pid) == pid:  # Time is shared among sessions first, and this one is its own.
        with suppress(OSError):
            Path(f"/proc/{pid}/autogroup").write_text("-20")
