"""Placing a workload on the analytic model."""

import operator
from pathlib import Path

from slicebed.agent.online import run_online
from slicebed.agent.registry import DEFAULT, PlacerSpec, make_placer, spec_name
from slicebed.model.reading import WorkloadSource, as_workload
from slicebed.model.result import Result


def place(
    workload: WorkloadSource,
    placer: PlacerSpec | None = None,
    *,
    weights: Path | str | None = None,
    seed: int = 0,
    headroom: float = 0.0,
) -> Result:
    """Decide every request of `workload`, online.

    `placer` is a name such as "bestfit" or "beam@width=16", "module:Class", or a subclass of
    `Placer`. With `headroom`, chains are sized to beat their deadlines by that share.
    """
    workload = as_workload(workload)
    placer = placer or DEFAULT[workload.kind]
    seed = operator.index(seed)  # A result cannot be saved with one of NumPy's integers.
    chosen = make_placer(placer, workload, None if weights is None else Path(weights), seed)
    return run_online(workload, chosen, headroom, spec_name(placer))
