"""`python -m benchmarks [PART…] [--scale N]`: time every part, with its peak memory."""

import argparse
import os
import pkgutil
import resource
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path

from rich.console import Console
from rich.table import Table

from benchmarks.harness import Row

PARTS = [
    module.name
    for module in pkgutil.iter_modules([str(Path(__file__).parent)])
    if module.name not in ("__main__", "harness", "quality")
]


def run_part(part: str, scale: int) -> list[Row]:
    """Return a part's rows, or none if it needs root and has none. Runs in a fresh process."""
    module = import_module(f"benchmarks.{part}")
    if getattr(module, "TESTBED", False) and os.geteuid() != 0:
        return []
    return [replace(row, peak_mb=row.peak_mb or _peak_mb()) for row in module.run(scale)]


def _peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def table(title: str, rows: list[Row]) -> Table:
    shown = Table("What", "Seconds", "Each", "Speed", "Peak MB", title=title, box=None)
    each = {row.name: row.seconds / row.count for row in rows}
    for row in rows:
        ratio = f"{each[row.against] / each[row.name]:.3g} × {row.against}" if row.against else ""
        per_unit = f"{each[row.name] * 1e3:.4g} ms/{row.unit}" if row.count > 1 else ""
        shown.add_row(row.name, f"{row.seconds:.3f}", per_unit, ratio, f"{row.peak_mb:.0f}")
    return shown


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--scale", type=int, choices=(1, 10), help="one size only; 1 is usual")
    given = parser.parse_args()
    if unknown := set(given.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)}; choose from {', '.join(PARTS)}")

    os.environ.setdefault("OMP_NUM_THREADS", "1")
    console = Console(markup=False, width=None if os.isatty(1) else 150)
    for part in given.parts or PARTS:
        for scale in [given.scale] if given.scale else (1, 10):
            with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
                # A spawned process finds this module by its full name only.
                job = import_module("benchmarks.__main__").run_part
                rows = fresh.submit(job, part, scale).result()
            title = f"{part}, at {scale} × the usual size"
            console.print(table(title, rows) if rows else f"{title}: skipped, as it needs root", "")


if __name__ == "__main__":
    main()
