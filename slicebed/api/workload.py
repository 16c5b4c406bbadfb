"""Drawing a workload."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from slicebed.model.generate import like
from slicebed.model.generate.presets import starting_point
from slicebed.model.reading import WorkloadSource, as_workload
from slicebed.model.schema import Kind
from slicebed.model.workload import Workload


def draw_workload(
    topology: Path | str | None = None,
    *,
    preset: str | None = None,
    kind: Kind | str | None = None,
    seed: int = 0,
    substrate: Mapping[str, Any] | None = None,
    requests: Mapping[str, Any] | None = None,
) -> Workload:
    """Return a seeded workload of a `preset` or, keeping the topology's capacities, of a `kind`.

    `substrate` changes `SubstrateSettings`, and `requests` those of `ChainTraffic` or
    `NetworkTraffic`, as in `draw_workload("fattree:8", preset="saddqn", requests={"count": 900})`.
    """
    scenario = starting_point(preset, kind).on(topology, **substrate or {})
    return scenario.with_requests(**requests or {}).draw(seed)


def draw_like(workload: WorkloadSource, seed: int, count: int | None = None) -> Workload:
    """Return `count` fresh requests of the same mix on the same substrate; by default as many."""
    return like.draw_like(as_workload(workload), seed, count)
