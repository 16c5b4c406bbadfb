"""The command line. Each command is the function `command` of the module with its name."""

import logging
import os
import signal
import sys
from importlib import import_module
from typing import Annotated
lazy from importlib.metadata import version

import typer

from slicebed.model.errors import SlicebedError

COMMANDS = [
    "emulate",
    "place",
    "train",
    "compare",
    "reproduce",
    "workload",
    "topology",
    "validate",
    "weights",
    "exec",
    "doctor",
]


def _print_version(asked: bool) -> None:
    if asked:
        print(f"slicebed {version('slicebed')}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Place network slices with reinforcement learning, and check them on real packets."""


def build_app() -> typer.Typer:
    app = typer.Typer(
        callback=_root,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in COMMANDS:
        app.command(name)(import_module(f"{__name__}.{name}").command)
    return app


def main() -> None:
    # The matrices are small, so further threads would only spin and disturb the testbed.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    log = logging.getLogger("slicebed")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) == signal.SIG_DFL:  # As an exit, it still removes drafts.
            signal.signal(ending, lambda number, frame: sys.exit(128 + number))
    try:
        try:
            build_app()(prog_name="slicebed")
        finally:
            print(end="", flush=True)
    except SlicebedError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
    except OSError as error:  # Such as a full disk under redirected output.
        print(f"error: {error}", file=sys.stderr)
        sys.stdout = None  # Python would try to flush it again.
        sys.exit(1)
