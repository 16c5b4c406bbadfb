"""Handing the terminal to a testbed's CLI, and getting it back as it was."""

import sys
import termios
from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING

from slicebed.emulation.emulator import Emulator
from slicebed.emulation.live.desk import Session
from slicebed.emulation.settings import Settings

if TYPE_CHECKING:  # That module needs Mininet.
    from slicebed.emulation.testbed import Testbed


def interact(settings: Settings, session: Session) -> None:
    """Start a testbed whose every link can be captured and taken down, and run the CLI on it."""
    sys.stdout.flush()
    with ExitStack() as undo:
        if sys.stdin.isatty():
            modes = termios.tcgetattr(sys.stdin)
            undo.callback(termios.tcsetattr, sys.stdin, termios.TCSADRAIN, modes)
        with Emulator(replace(settings, veth=True)) as emulator, emulator.interactive():
            emulator.call(_run_console, session)


def _run_console(testbed: Testbed, session: Session) -> None:
    from slicebed.emulation.live.console import run_console

    run_console(testbed, session)
