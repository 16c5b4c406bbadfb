"""`python -m benchmarks.quality.chains TABLE`: how well chains are placed, on unseen seeds."""

import argparse
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from slicebed.agent.chains.scenarios import Family, draw_scenario
from slicebed.api.place import place
from slicebed.model.generate import PAPER_TYPES, preset
from slicebed.model.metrics import metrics
from slicebed.model.workload import Workload
from slicebed.study.intervals import estimate

FIRST_SEED = 1_000
Table = Iterator[Sequence[str]]

PAPER: dict[str, Callable[[int], Workload]] = {
    "150 on 8 servers": preset("saddqn").draw,
    "200 on 8": preset("saddqn").with_requests(count=200).draw,
    "300 on 16": preset("saddqn-16").draw,
    "200 on 16, named servers": preset("saddqn-pinned").draw,
    "150 on 8, no horizon": lambda seed: preset("saddqn").draw(seed).replace(horizon=None),
    "30 on 16": preset("saddqn-16").with_requests(count=30).draw,
}
_STAYING = Family(pinning="none", departures=False, horizon=True, slow_servers=False)
FAMILIES = {
    "any server": _STAYING,
    "any server, no horizon": replace(_STAYING, horizon=False),
    "any server, departures": replace(_STAYING, departures=True, horizon=None),
    "servers in groups": replace(_STAYING, pinning="groups"),
    "groups, no horizon": replace(_STAYING, pinning="groups", horizon=False),
    "groups, departures": replace(_STAYING, pinning="groups", departures=True, horizon=None),
    "servers for each VNF type": replace(_STAYING, pinning="names"),
    "servers for each request": replace(_STAYING, pinning="requests"),
}


def _runs(
    workloads: Sequence[Workload], placer: str, weights: Path | None = None
) -> list[dict[str, Any]]:
    own = weights if placer.startswith("saddqn") and "paper" not in placer else None
    return [
        metrics(workload, place(workload, placer, weights=own, seed=seed))
        for seed, workload in enumerate(workloads)
    ]


def _mean(runs: Sequence[dict[str, Any]], key: str) -> str:
    return f"{estimate(run[key] for run in runs):.1f}"


def _gain(ours: Sequence[dict[str, Any]], theirs: Sequence[dict[str, Any]], key: str) -> str:
    pairs = zip(ours, theirs, strict=True)
    return f"{estimate(a[key] / b[key] - 1 for a, b in pairs if b[key]):+.1%}"


def paper(seeds: range, weights: Path | None) -> Table:
    """The paper's three types of chain."""
    yield "Requests", "Accepted", "Priority sum", "Of the bound", "Over `bestfit`", "Cost over its"
    for name, draw in PAPER.items():
        workloads = [draw(seed) for seed in seeds]
        ours, theirs = _runs(workloads, "saddqn", weights), _runs(workloads, "bestfit")
        share = estimate(run["priority_sum"] / run["priority_bound"] for run in ours)
        gains = [_gain(ours, theirs, key) for key in ("priority_sum", "total_cost")]
        yield name, _mean(ours, "accepted"), _mean(ours, "priority_sum"), f"{share:.1%}", *gains


def baselines(seeds: range, weights: Path | None) -> Table:
    """The paper's Fig. 5: 150 requests on 8 servers."""
    workloads = [preset("saddqn").draw(seed) for seed in seeds]
    yield "Placer", *(kind.name for kind in PAPER_TYPES), "Priority sum"
    for placer in ("saddqn", "saddqn@design=paper", "bestfit", "holu", "ddqn2", "ddqn1"):
        runs = _runs(workloads, placer, weights)
        counts = [estimate(run["by_type"].get(t.name, 0) for run in runs) for t in PAPER_TYPES]
        yield f"`{placer}`", *(f"{count.mean:.1f}" for count in counts), _mean(runs, "priority_sum")


def families(seeds: range, weights: Path | None) -> Table:
    """Random types, substrates and loads."""
    placers = ("bestfit", "saddqn@network=untrained", "saddqn@network=none")
    yield "Family", *(f"Over `{placer.removeprefix('saddqn@')}`" for placer in placers)
    for name, family in FAMILIES.items():
        workloads = [draw_scenario(seed, family)[0] for seed in seeds]
        ours = _runs(workloads, "saddqn", weights)
        rivals = [_runs(workloads, placer) for placer in placers]
        yield name, *(_gain(ours, theirs, "priority_sum") for theirs in rivals)


def ablation(seeds: range, weights: Path | None) -> Table:
    """Priority sums with and without each part."""
    cases = {name: PAPER[name] for name in ("150 on 8 servers", "200 on 16, named servers")}
    columns = [(name, allocator) for name in cases for allocator in ("exact", "bsagd")]
    yield "Placer", *(f"{name}; {allocator}" for name, allocator in columns)
    drawn = {name: [draw(seed) for seed in seeds] for name, draw in cases.items()}
    for placer in ("saddqn@network=untrained", "bestfit", "saddqn@network=none", "saddqn"):
        runs = [_runs(drawn[name], f"{placer}@allocator={how}", weights) for name, how in columns]
        yield f"`{placer}`", *(_mean(each, "priority_sum") for each in runs)


def main() -> None:
    tables = {table.__name__: table for table in (paper, baselines, families, ablation)}
    parser = argparse.ArgumentParser(prog="python -m benchmarks.quality.chains")
    parser.add_argument("table", choices=tables)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--weights", type=Path, help="for saddqn, in place of the shipped ones")
    arguments = parser.parse_args()
    seeds = range(FIRST_SEED, FIRST_SEED + arguments.seeds)
    for number, row in enumerate(tables[arguments.table](seeds, arguments.weights)):
        print("|", " | ".join(row), "|", flush=True)
        if number == 0:
            print("|" + " --- |" * len(row))


if __name__ == "__main__":
    main()
