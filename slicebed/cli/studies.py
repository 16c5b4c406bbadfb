"""What `slicebed compare` and `slicebed reproduce` share."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from slicebed.cli.printing import print_table
from slicebed.cli.progress import progress
from slicebed.model.errors import SlicebedError
lazy from slicebed.study.results import Results
lazy from slicebed.study.summaries import warnings
lazy from slicebed.study.tables import Table

Folder = Annotated[
    Path, typer.Option("--out", metavar="DIR", help="The folder to write, or to resume in.")
]
Jobs = Annotated[
    int | None,
    typer.Option(
        "--jobs", metavar="N", min=1, help="Local processes; by default one for each core."
    ),
]
Scheduler = Annotated[
    str | None,
    typer.Option("--scheduler", metavar="ADDRESS", help="Run the cells on this Dask scheduler."),
]


@contextmanager
def counting_cells() -> Iterator[Callable[[int, int], None]]:
    """Show the finished cells, and say after Ctrl-C that they are kept."""
    try:
        with progress() as show:
            yield lambda done, total: show(done / total, f"{done:,} of {total:,} cells")
    except KeyboardInterrupt:
        print("Interrupted. Finished cells are kept; the same command resumes.", file=sys.stderr)
        raise typer.Exit(130) from None


def conclude(table: Table, results: Results, folder: Path) -> None:
    """Print a study's main table and warnings, and fail if any of its cells did."""
    print_table(table)
    print(f"\nReport: {folder / 'report.html'}")
    for text in warnings(results):
        print(text, file=sys.stderr)
    if results.failed:
        raise SlicebedError(
            f"{len(results.failed)} of {len(results.runs)} cells failed; see "
            f"{folder / 'cells'}/*.error.txt. The same command runs only those again."
        )
