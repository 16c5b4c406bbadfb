"""Showing how far a long command has come."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

lazy from rich.console import Console
lazy from rich.markup import escape
lazy from rich.progress import Progress


@contextmanager
def progress(stages: bool = False) -> Iterator[Callable[[float, str], None]]:
    """Yield `show(share, text)`: a bar on a terminal, and elsewhere a line for each twentieth.

    With `stages`, each text names a stage of the work, so a new one is shown at once.
    """
    console = Console(stderr=True)
    bar = Progress(console=console, auto_refresh=False)
    task = bar.add_task("", total=1.0)
    shown: tuple[int, str] | None = None

    def show(share: float, text: str) -> None:
        nonlocal shown
        mark = int(share * (500 if console.is_terminal else 20)), text if stages else ""
        if mark != shown and console.is_terminal:
            bar.update(task, completed=share, description=escape(text), refresh=True)
            bar.start()
        elif mark != shown:
            print(f"{share:4.0%} {text}", file=sys.stderr)
        shown = mark

    try:
        yield show
    finally:
        if bar.live.is_started:
            bar.stop()
