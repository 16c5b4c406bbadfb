"""Turning workloads, seeds and a sweep into the requests that every placer will face."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from slicebed.model.errors import InputError
from slicebed.model.generate import draw_like
from slicebed.model.parsing.source import naming
from slicebed.model.reading import WorkloadSource, as_workload, draws_requests, load_workload
from slicebed.model.workload import Workload
from slicebed.study.comparison.sweeps import Sweep
from slicebed.study.pool import map_locally
from slicebed.study.runs.cell import Requests, Trial

MOST_SEEDS = 10_000


def seed_range(seeds: int) -> range:
    """Return the seeds of a study with so many."""
    if not 1 <= seeds <= MOST_SEEDS:
        raise InputError(f"a study has 1 to {MOST_SEEDS:,} seeds, not {seeds:,}")
    return range(seeds)


def make_trials(
    sources: Sequence[WorkloadSource],
    seeds: range,
    sweep: Sweep | None,
    redraw: bool,
    jobs: int = 1,
) -> list[Trial]:
    """Return a trial for each workload, point of the sweep and seed, in that order."""
    if not sources:
        raise InputError("a comparison needs at least one workload")
    trials: list[Trial] = []
    for name, source in zip(_names(sources), sources, strict=True):
        found = _trials(name, source, seeds, sweep, redraw, jobs)
        if trials and found[0].requests.kind != trials[0].requests.kind:
            raise InputError(
                f"{name} holds {found[0].requests.kind} and {trials[0].workload} holds "
                f"{trials[0].requests.kind}; compare one kind at a time"
            )
        trials += found
    return trials


def _names(sources: Sequence[WorkloadSource]) -> list[str]:
    """Call a file by its name without endings or, where two share that, by its whole path."""
    paths = [Path(source).resolve() for source in sources if isinstance(source, Path | str)]
    for path, times in Counter(paths).items():
        if times > 1:
            raise InputError(f"{path}: this workload is given twice")
    short = [
        Path(Path(source).name.removesuffix(".gz")).stem
        if isinstance(source, Path | str)
        else source.name
        for source in sources
    ]
    names = []
    for index, (name, source) in enumerate(zip(short, sources, strict=True)):
        longer = str(source) if isinstance(source, Path | str) else f"{name} ({index + 1})"
        names.append(longer if short.count(name) > 1 else name)
    return names


def _trials(
    name: str, source: WorkloadSource, seeds: range, sweep: Sweep | None, redraw: bool, jobs: int
) -> list[Trial]:
    given = as_workload(source)
    path = source if isinstance(source, Path | str) and draws_requests(source) else None
    if not (path or redraw or sweep):
        packed = Requests.of(given)
        return [Trial(name, None, seed, packed) for seed in seeds]
    drawn = map_locally(partial(_of_seed, name, given, path, sweep, redraw), seeds, jobs)
    return [trial for at_one_point in zip(*drawn, strict=True) for trial in at_one_point]


def _of_seed(
    name: str,
    workload: Workload,
    path: Path | str | None,
    sweep: Sweep | None,
    redraw: bool,
    seed: int,
) -> list[Trial]:
    """Return a seed's trial at each point. The file at `path`, if any, draws its own requests."""
    if path is not None:
        workload = load_workload(path, seed)
    elif redraw:
        workload = draw_like(workload, seed)
    if sweep is None:
        return [Trial(name, None, seed, Requests.of(workload))]
    with naming(name):
        return [
            Trial(name, point, seed, Requests.of(sweep.apply(workload, point, seed)))
            for point in sweep.points
        ]
