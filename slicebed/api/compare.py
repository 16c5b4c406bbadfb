"""Comparing placers on the same requests."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from slicebed.agent.registry import PLACERS, PlacerSpec, find_placer
from slicebed.model.errors import InputError
from slicebed.model.reading import WorkloadSource
from slicebed.study.comparison.report import write_report
from slicebed.study.comparison.sweeps import Sweep
from slicebed.study.comparison.trials import make_trials, seed_range
from slicebed.study.results import Results
from slicebed.study.runs.entrant import enter
from slicebed.study.runs.runner import Progress, Workers, run_study


def compare(
    workloads: WorkloadSource | Sequence[WorkloadSource],
    placers: str | Sequence[PlacerSpec] = (),
    *,
    out: Path | str,
    seeds: int = 3,
    sweep: Sweep | str | None = None,
    redraw: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    on_progress: Progress | None = None,
) -> Results:
    """Run placers × workloads × seeds, and write results.csv, table.tex, figures and a report.

    The first placer is the baseline of the paired differences; with none, every built-in one runs.
    With `redraw`, each seed gets fresh requests like the workload's. Cells that `out` holds already
    are not run again, and those that fail are listed in the results' `failed`.
    """
    folder, workers = Path(out), Workers(jobs, scheduler)
    sweep = Sweep.parse(sweep) if isinstance(sweep, str) else sweep
    sources = [workloads] if isinstance(workloads, WorkloadSource) else workloads
    trials = make_trials(sources, seed_range(seeds), sweep, redraw, workers.jobs)
    example = trials[0].requests.unpack()
    if isinstance(placers, str):
        placers = [name for name in placers.split(",") if name.strip()]
    chosen = placers or [name for name in PLACERS if find_placer(name).kind == example.kind]
    entrants = [enter(spec, example) for spec in chosen]
    for name, times in Counter(entrant.name for entrant in entrants).items():
        if times > 1:
            raise InputError(f"the placer {name} is given twice")

    results = run_study(
        trials, entrants, folder, workers, sweep.setting if sweep else "", on_progress
    )
    settings = [
        ("Placers", ", ".join(results.placers)),
        ("Workloads", ", ".join(results.workloads)),
        ("Sweep", str(sweep or "none")),
        ("Requests", "drawn anew for each seed" if redraw else "as the workloads give them"),
    ]
    write_report(folder, results, example.kind, settings, workers.jobs)
    return results
