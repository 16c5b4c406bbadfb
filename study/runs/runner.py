"""Run a study's cells, keeping each in its folder as soon as it is finished."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from pathlib import Path

from slicebed.model.errors import InputError
from slicebed.model.files import check_output, write_file
from slicebed.study.pool import Failure, run_locally, usable_cores
from slicebed.study.results import Results
from slicebed.study.runs.cell import Cell, Finished, Run, Trial, run_cell
from slicebed.study.runs.cluster import run_on_dask
from slicebed.study.runs.entrant import Entrant

Progress = Callable[[int, int], None]
"""Called with the number of finished cells and the number of all cells."""


class Workers:
    """Where cells run: in `jobs` local processes or, given its address, on a Dask scheduler."""

    def __init__(self, jobs: int | None = None, scheduler: str | None = None) -> None:
        self.jobs = usable_cores() if jobs is None else jobs
        self.scheduler = scheduler
        if self.jobs < 1:
            raise InputError(f"a study needs at least one job, not {jobs}")

    def run(self, cells: Sequence[Cell]) -> Generator[tuple[Cell, Finished | Failure]]:
        if self.scheduler and cells:
            return run_on_dask(cells, self.scheduler)
        return run_locally(run_cell, cells, self.jobs)


def run_study(
    trials: Sequence[Trial],
    entrants: Sequence[Entrant],
    folder: Path,
    workers: Workers,
    sweep: str = "",
    on_progress: Progress | None = None,
) -> Results:
    """Put every trial to every entrant, unless `folder` has the outcome, and write results.csv.

    A cell that fails gets a row that says why, and is tried again by the next call.
    """
    check_output(folder / "results.csv")
    for trial in trials:
        if not (folder / trial.file).exists():
            write_file(folder / trial.file, trial.requests.content)
    cells = [
        Cell(trial, entrant)
        for trial in trials
        for entrant in entrants
        if entrant.only_on in (None, trial.workload)
    ]
    runs = {cell.stem: run for cell in cells if (run := _recall(cell, folder))}
    report = on_progress or (lambda done, total: None)
    report(len(runs), len(cells))
    with closing(workers.run([cell for cell in cells if cell.stem not in runs])) as outcomes:
        for cell, outcome in outcomes:
            runs[cell.stem] = _keep(cell, outcome, folder)
            report(len(runs), len(cells))
    results = Results(tuple(runs[cell.stem] for cell in cells), sweep)
    write_file(folder / "results.csv", results.csv())
    return results


def _recall(cell: Cell, folder: Path) -> Run | None:
    try:
        run = Run.model_validate_json((folder / f"{cell.stem}.json").read_bytes())
    except OSError, ValueError:
        return None
    return run if (folder / run.result_file).is_file() else None


def _keep(cell: Cell, outcome: Finished | Failure, folder: Path) -> Run:
    log = folder / f"{cell.stem}.error.txt"
    if isinstance(outcome, Failure):
        write_file(log, (outcome.details or outcome.cause).encode(errors="replace"))
        return cell.blank(outcome.cause)
    run, result = outcome
    run = run.model_copy(update={"result_file": f"{cell.stem}.result.json"})
    write_file(folder / run.result_file, result)
    write_file(folder / f"{cell.stem}.json", run.model_dump_json(indent=1))  # Marks it finished.
    log.unlink(missing_ok=True)
    return run
