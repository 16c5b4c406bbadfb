"""Running a command on a node of a running testbed."""

from collections.abc import Sequence

from slicebed.emulation.live.door import find_door
from slicebed.emulation.prerequisites import check_machine


def node_command(node: str | int, command: Sequence[str], *, run: int | None = None) -> list[str]:
    """Return the command line, for `subprocess`, that runs `command` on a host or a switch.

    Where several testbeds run, `run` is the id of the process that started one, or `Emulator.pid`.
    """
    check_machine()
    return find_door(run).command_line(str(node), command)
