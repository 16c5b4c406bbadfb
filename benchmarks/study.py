"""Comparisons on one core and on all, resuming one, and writing a report."""

import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.harness import Row, command_row, processor_time
from slicebed.agent.training import CurvePoint
from slicebed.api.compare import compare
from slicebed.model.generate import preset
from slicebed.model.topology.fattree import fat_tree_for
from slicebed.model.workload import save_workload
from slicebed.study.emulation_report import write_emulation_report
from slicebed.study.pool import usable_cores
from slicebed.study.training_report import write_training_report
from tests.study.simulated import simulated_run

PLACERS = "beam,dpga,nrm"


def run(scale: int) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        yield from _comparisons(Path(name), scale)
        yield from _reports(Path(name, "report.html"), scale)


def _reports(path: Path, scale: int) -> Iterator[Row]:
    chains = preset("saddqn").on(fat_tree_for(8 * scale)).with_requests(count=150 * scale).draw()
    networks = preset("inds").with_requests(count=50 * scale).draw()
    for workload, placer in ((chains, "bestfit"), (networks, "beam")):
        result, summary, recording = simulated_run(workload, placer, seconds=3)
        write = partial(write_emulation_report, path, workload, result, summary, recording)
        title = f"report of a testbed run, {workload.kind}"
        yield Row(title, processor_time(write, 2), len(summary.flows), "flow")
    curve = [CurvePoint(step, step, "analytic", step % 7) for step in range(2000 * scale)]
    seconds = processor_time(partial(write_training_report, path, "saddqn", curve), 2)
    yield Row("report of training", seconds, len(curve), "record")


def _comparisons(folder: Path, scale: int) -> Iterator[Row]:
    seeds = 8 * scale
    cells = seeds * len(PLACERS.split(","))
    workload = preset("virne").with_requests(count=400).draw()
    save_workload(workload, path := folder / "workload.json")
    compare(workload.replace(requests=workload.requests[:5]), PLACERS, out=folder / "warm-up")

    def command(title: str, jobs: int) -> Row:
        options = ["--placers", PLACERS, "--seeds", str(seeds), "--redraw", "--jobs", str(jobs)]
        out = folder / f"jobs-{jobs}"
        return command_row(title, "compare", path, *options, "--out", out, count=cells, unit="cell")

    yield (alone := command("compare, one job", 1))
    if (cores := usable_cores()) > 1:
        yield replace(command(f"compare, {cores} jobs", cores), against=alone.name)
    yield replace(command("compare, resumed when finished", cores), against=alone.name)

    started = time.perf_counter()
    compare(workload, PLACERS, out=folder / "api", seeds=seeds, redraw=True)
    yield Row("compare(), all cores", time.perf_counter() - started, cells, "cell", alone.name)
