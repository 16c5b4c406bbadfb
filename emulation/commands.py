"""Running the system's network tools."""

import subprocess
from collections.abc import Iterable

from slicebed.model.errors import SlicebedError

_SECONDS = 300.0


def run(*command: str, pid: int | None = None, lines: Iterable[str] = ()) -> str:
    """Run a command, in the network namespace of `pid` if given, and return what it printed.

    `lines` go to its standard input. Any failure is an error that quotes the tool.
    """
    prefix = () if pid is None else ("nsenter", "--target", str(pid), "--net")
    try:
        done = subprocess.run(
            (*prefix, *command),
            input="".join(f"{line}\n" for line in lines),
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_SECONDS,
            start_new_session=True,  # Ctrl-C is for the run to handle.
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise SlicebedError(f"{command[0]} could not be run: {error}") from None
    if done.returncode:
        said = "; ".join(done.stderr.strip().splitlines()[-3:]) or f"status {done.returncode}"
        raise SlicebedError(f"{command[0]} failed: {said}")
    return done.stdout


def batch(tool: str, lines: list[str], pid: int | None = None) -> None:
    """Give `ip` or `tc` many commands in one call."""
    if lines:
        run(tool, "-batch", "-", pid=pid, lines=lines)


def load_module(name: str, *parameters: str) -> None:
    """Load a kernel module if there is one. If it is needed and missing, its first use says so."""
    try:
        run("modprobe", name, *parameters)
    except SlicebedError:
        return
