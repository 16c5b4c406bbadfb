"""`slicebed exec`."""

import os
import signal
from typing import Annotated

import typer

lazy from slicebed.api.exec import node_command


def command(
    node: Annotated[str, typer.Argument(metavar="NODE", help="A host or a switch.")],
    words: Annotated[
        list[str], typer.Argument(metavar="-- COMMAND", help="The program and its arguments.")
    ],
    run: Annotated[
        int | None,
        typer.Option(metavar="PID", help="Where several testbeds run, the process id of one run."),
    ] = None,
) -> None:
    """Run a command on a node of a running testbed."""
    line = node_command(node, words, run=run)
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Or it inherits Python's SIG_IGN.
        signal.signal(number, signal.SIG_DFL)
    os.execvp(line[0], line)
