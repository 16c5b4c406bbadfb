"""Workload and result files, as programs and people write them."""

from slicebed.model.reading.results import load_result
from slicebed.model.reading.workloads import draws_requests, load_workload

__all__ = ["draws_requests", "load_result", "load_workload"]
