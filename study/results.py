"""The runs of a study: selected, averaged, paired and written as CSV."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from statistics import fmean

from slicebed.model.errors import InputError
from slicebed.model.parsing.records import unknown_word
from slicebed.study.intervals import Estimate, estimate
from slicebed.study.runs.cell import Run
from slicebed.study.tables import csv_text

_Samples = Mapping[tuple[str, float | None, int], float]
_RECORDS = (
    *("workload_file", "result_file", "decisions_digest"),
    *("placer_spec", "placer_digest", "code_digest", "machine"),
)
_OPTIONAL = (
    *("priority_bound", "bound_share", "cost_per_accepted"),
    *("path_length", "resizes", "resizes_met"),
)
"""The metrics that even a finished run may lack, besides the delays by type."""


@dataclass(frozen=True)
class Results:
    """One run for each cell. `sweep` names the setting that each run's `point` is a value of.

    Within one workload an interval is over the seeds. Across workloads it is over their means,
    since further seeds on the same workload say nothing about another one.
    """

    runs: tuple[Run, ...]
    sweep: str = ""

    def _distinct[Value](self, of: Callable[[Run], Value]) -> list[Value]:
        return list(dict.fromkeys(map(of, self.runs)))

    @property
    def placers(self) -> list[str]:
        return self._distinct(lambda run: run.placer)

    @property
    def workloads(self) -> list[str]:
        return self._distinct(lambda run: run.workload)

    @property
    def points(self) -> list[float]:
        return [point for point in self._distinct(lambda run: run.point) if point is not None]

    @property
    def seeds(self) -> list[int]:
        return self._distinct(lambda run: run.seed)

    @property
    def failed(self) -> list[Run]:
        return [run for run in self.runs if run.status == "failed"]

    @property
    def repeats_requests(self) -> bool:
        """Whether all runs had the very same requests, so that seeds varied the placers alone."""
        return len({run.workload_file for run in self.runs}) == 1

    def where(self, workload: str | None = None, point: float | None = None) -> Results:
        """Keep the runs of one workload, of one point of the sweep, or both."""
        kept = (
            run
            for run in self.runs
            if workload in (None, run.workload) and point in (None, run.point)
        )
        return Results(tuple(kept), self.sweep)

    def mean(self, metric: str, placer: str, scale: float = 1.0) -> Estimate:
        """Estimate a placer's mean of `metric`, times `scale`, over the runs that have it."""
        return self._estimate(self._samples(metric, placer), scale)

    def difference(self, metric: str, placer: str, baseline: str, scale: float = 1.0) -> Estimate:
        """Estimate `placer` minus `baseline`, from the pairs of runs on the same requests."""
        ours, theirs = self._samples(metric, placer), self._samples(metric, baseline)
        return self._estimate(
            {key: ours[key] - theirs[key] for key in ours if key in theirs}, scale
        )

    def _samples(self, metric: str, placer: str) -> _Samples:
        if self.runs and placer not in self.placers:
            raise InputError(unknown_word("placer", placer, self.placers))
        self._check_metric(metric)
        return {
            (run.workload, run.point, run.seed): run.values[metric]
            for run in self.runs
            if run.placer == placer and metric in run.values
        }

    def _check_metric(self, metric: str) -> None:
        if any(metric in run.values for run in self.runs):
            return
        found = _keys(run.values for run in self.runs)
        delays = [key.replace("accepted[", "mean_delay[") for key in found]
        known = list(dict.fromkeys([*found, *delays, *_OPTIONAL]))
        if found and metric not in known:
            raise InputError(unknown_word("metric", metric, known))

    def _estimate(self, samples: _Samples, scale: float) -> Estimate:
        several = len(self.workloads) > 1
        independent: dict[object, list[float]] = defaultdict(list)
        for (workload, _, seed), value in samples.items():
            independent[workload if several else seed].append(value * scale)
        return estimate(map(fmean, independent.values()))

    def csv(self) -> str:
        """Return a row for each run and a column for each variable."""
        metrics = _keys(run.values for run in self.runs)
        libraries = _keys(run.versions for run in self.runs)
        swept = [f"sweep_{self.sweep}"] if self.sweep else []
        columns = ["workload", *swept, "placer", "seed", "status", *metrics, "error", *_RECORDS]
        rows = (
            [
                run.workload,
                *([_plain(run.point)] if swept else []),
                *(run.placer, run.seed, run.status),
                *(run.values.get(name) for name in metrics),
                run.error,
                *(getattr(run, name) for name in _RECORDS),
                *(run.versions.get(name) for name in libraries),
            ]
            for run in self.runs
        )
        return csv_text([*columns, *(f"{name}_version" for name in libraries)], rows)


def _keys(mappings: Iterable[Mapping[str, object]]) -> list[str]:
    return list(dict.fromkeys(key for mapping in mappings for key in mapping))


def _plain(point: float | None) -> float | None:
    return int(point) if point is not None and point % 1 == 0 else point
