"""Showing how far a long command has come."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress() -> Iterator[Callable[[float, str], None]]:
    """Yield `show(share, text)`: a bar on a terminal, and elsewhere a line for each twentieth."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    console, shown = Console(stderr=True), -1
    with Progress(console=console, auto_refresh=False, disable=not console.is_terminal) as bar:
        task = bar.add_task("Preparing", total=1.0)

        def show(share: float, text: str) -> None:
            nonlocal shown
            mark = int(share * (500 if console.is_terminal else 20))
            if mark != shown and console.is_terminal:
                bar.update(task, completed=share, description=escape(text), refresh=True)
            elif mark != shown:
                print(f"{share:4.0%} {text}", file=sys.stderr)
            shown = mark

        yield show
