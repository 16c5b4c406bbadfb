"""Checking a result against its workload, whoever wrote it."""

from collections import deque

from slicebed.model.metrics import Metrics, metrics
from slicebed.model.replay import replay
from slicebed.model.result import Result
from slicebed.model.workload import Workload


def validate(workload: Workload, result: Result) -> Metrics:
    """Return the metrics of `result`, or raise `InvalidPlacement` at the first broken rule."""
    deque(replay(workload, result), maxlen=0)
    return metrics(workload, result)
