"""Workload and result files, as programs and people write them."""

from slicebed.model.reading.results import ResultSource, as_result, load_result
from slicebed.model.reading.workloads import (
    WorkloadSource,
    as_workload,
    draws_requests,
    load_workload,
)

__all__ = [
    "ResultSource",
    "WorkloadSource",
    "as_result",
    "as_workload",
    "draws_requests",
    "load_result",
    "load_workload",
]
