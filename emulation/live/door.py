"""The way into a running testbed from another terminal.

A testbed leaves no file and opens no socket outside its namespaces. It is found in /proc, by a
note in its private folder that only root can read.
"""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from slicebed.emulation.inside import FOLDER
from slicebed.model.errors import InputError, SlicebedError, suggestion

if TYPE_CHECKING:  # That module needs Mininet.
    from slicebed.emulation.testbed import Testbed

_NOTE = FOLDER / "nodes.json"
_PROC = Path("/proc")


@dataclass(frozen=True)
class Door:
    """A running testbed. `nodes` gives, for each name, a process inside that is on that node."""

    pid: int
    """The testbed's first process."""
    callers: tuple[int, ...]
    """The processes above it, nearest first: `unshare`, then the run."""
    nodes: dict[str, int]

    def command_line(self, node: str, command: Sequence[str]) -> list[str]:
        """Return what runs `command` on a node, in the present folder."""
        if node not in self.nodes:
            raise InputError(f"the testbed has no node {node!r}.{suggestion(node, self.nodes)}")
        network = f"{_PROC}/{self.pid}/root/proc/{self.nodes[node]}/ns/net"
        enter = ["nsenter", f"--target={self.pid}", "--mount", "--pid", f"--net={network}"]
        return [*enter, "env", f"--chdir={Path.cwd()}", f"OVS_RUNDIR={FOLDER}", *command]


def announce(testbed: Testbed) -> None:
    """Leave the note. Nodes go by their ids and by their names in Mininet."""
    fabric = testbed.fabric
    pids = {node: interface.pid for node, interface in testbed.interfaces.items()}
    nodes = {switch.name: os.getpid() for switch in fabric.switches.values()}
    for names in (fabric.names, fabric.ids):
        nodes |= {str(name): pids.get(node, os.getpid()) for node, name in enumerate(names)}
    _NOTE.write_text(json.dumps(nodes))


def find_door(run: int | None = None) -> Door:
    """Return the only running testbed, or the one that belongs to the process `run`."""
    doors = [door for process in _PROC.glob("[0-9]*") if (door := _door_of(process))]
    if run is not None:
        doors = [door for door in doors if run in (door.pid, *door.callers)]
    if len(doors) == 1:
        return doors[0]
    if not doors:
        where = "" if run is None else f" under process {run}"
        raise SlicebedError(
            f"no testbed is running{where}; `slicebed emulate --cli` keeps one open"
        )
    choices = "".join(f"\n  --run {door.pid}  {_describe(door)}" for door in doors)
    raise InputError(f"{len(doors)} testbeds are running. Choose one:{choices}")


def _door_of(process: Path) -> Door | None:
    with suppress(OSError, ValueError):  # The process has ended, or is no testbed that is ready.
        # Any user can imitate a testbed in a user namespace, and root must not enter that.
        trusted = (process / "ns/user").samefile(_PROC / "self/ns/user")
        if trusted and _status(process, "Uid")[0] == "0" and _status(process, "NSpid")[1:] == ["1"]:
            nodes = json.loads((process / "root" / _NOTE.relative_to("/")).read_text())
            return Door(int(process.name), _ancestors(process), nodes)
    return None


def _status(process: Path, key: str) -> list[str]:
    lines = (process / "status").read_text(errors="replace").splitlines()
    return next((line.split()[1:] for line in lines if line.startswith(f"{key}:")), [])


def _ancestors(process: Path) -> tuple[int, ...]:
    parent = _status(process, "PPid")[0]
    return () if parent == "0" else (int(parent), *_ancestors(_PROC / parent))


def _describe(door: Door) -> str:
    with suppress(OSError, IndexError):
        words = (_PROC / str(door.callers[1]) / "cmdline").read_text(errors="replace").split("\0")
        return " ".join(words).strip()
    return ""
