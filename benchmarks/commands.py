"""What every command pays before it does any work."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import slicebed
from benchmarks.harness import Row, command_row


def run(scale: int) -> Iterator[Row]:
    if scale == 1:
        yield command_row("slicebed --help", "--help")
        yield command_row("slicebed weights", "weights", "saddqn")
    with tempfile.TemporaryDirectory() as folder:
        file, out = Path(folder, "workload.json"), Path(folder, "result.json")
        for preset, count in (("saddqn", 150 * scale), ("virne", 1000 * scale)):
            workload = slicebed.draw_workload(preset=preset, seed=77, requests={"count": count})
            slicebed.save_workload(workload, file)
            slicebed.place(workload.replace(requests=workload.requests[:5]))  # Fills the caches.
            name = f"slicebed place, {count:,} {workload.kind}"
            yield command_row(name, "place", file, "--out", out, count=count, unit="request")
