"""`beam` and `inds-beam`, through the API and the command line."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Row, command_row
from slicebed.api.place import place
from slicebed.model.generate import preset
from slicebed.model.workload import save_workload

PRESETS = ("virne", "virne-geant", "virne-brain", "virne-wx500", "inds-test", "inds-table3")


def run(scale: int) -> Iterator[Row]:
    count = 1000 * scale
    for name in PRESETS if scale == 1 else ("virne", "virne-geant"):
        workload = preset(name).with_requests(count=count).draw(1)
        for placer, against in (("beam", None), ("inds-beam", f"beam, {name}")):
            seconds = place(workload, placer).decide_seconds
            yield Row(f"{placer}, {name}", seconds, count, "request", against)
    with tempfile.TemporaryDirectory() as folder:
        source, result = Path(folder, "workload.json"), Path(folder, "result.json")
        save_workload(preset("virne").with_requests(count=count).draw(1), source)
        command = "place", source, "--placer", "inds-beam", "--out", result
        yield command_row("slicebed place, inds-beam, virne", *command, count=count, unit="request")
