"""Judging a result, and what any placer could reach."""

from typing import cast

from slicebed.model import bound
from slicebed.model import metrics as measuring
from slicebed.model import validate as checking
from slicebed.model.calibration import Calibration
from slicebed.model.metrics import Metrics
from slicebed.model.reading import ResultSource, WorkloadSource, as_result, as_workload
from slicebed.model.workload import ChainWorkload
lazy from slicebed.agent.chains import optimum


def metrics(workload: WorkloadSource, result: ResultSource) -> Metrics:
    """Return the metrics of `result`, which docs/compare.md defines. Delays are in seconds."""
    workload = as_workload(workload)
    return measuring.metrics(workload, as_result(result, workload))


def validate(workload: WorkloadSource, result: ResultSource) -> Metrics:
    """Return the metrics of `result`, or raise `InvalidPlacement` at the first broken rule."""
    workload = as_workload(workload)
    return checking.validate(workload, as_result(result, workload))


def priority_bound(workload: WorkloadSource, real: Calibration | None = None) -> float:
    """Bound the priority sum of chains that never leave, on servers of these `real` speeds."""
    return bound.priority_bound(cast(ChainWorkload, as_workload(workload)), real)


def offline_optimum(workload: WorkloadSource, seconds: float = 60.0) -> optimum.Optimum:
    """Find the greatest priority sum of a few chains for a placer that knew every request.

    If links stand in the way, the sum is a bound and there is no result.
    """
    return optimum.offline_optimum(cast(ChainWorkload, as_workload(workload)), seconds)
