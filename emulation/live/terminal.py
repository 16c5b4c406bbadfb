"""Handing the terminal to a testbed's CLI, and getting it back as it was."""

import sys
import termios
from collections.abc import Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING

from slicebed.emulation.emulator import Emulator
from slicebed.emulation.live.desk import Decide
from slicebed.model.calibration import Calibration
from slicebed.model.placement import Slice
from slicebed.model.workload import Workload

if TYPE_CHECKING:  # That module needs Mininet.
    from slicebed.emulation.testbed import Testbed

_Session = tuple[Workload, Sequence[Slice], Decide, Calibration]


def interact(
    emulator: Emulator,
    workload: Workload,
    slices: Sequence[Slice],
    decide: Decide,
    known: Calibration,
) -> None:
    """Run `slices` and the CLI until `exit`. `decide` must be importable inside the testbed."""
    sys.stdout.flush()
    with emulator.interactive(), ExitStack() as undo:
        if sys.stdin.isatty():
            modes = termios.tcgetattr(sys.stdin)
            undo.callback(termios.tcsetattr, sys.stdin, termios.TCSADRAIN, modes)
        emulator.call(_run_console, (workload, slices, decide, known))


def _run_console(testbed: "Testbed", session: _Session) -> None:
    from slicebed.emulation.live.console import run_console

    run_console(testbed, *session)
