"""`slicebed validate`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from slicebed.cli.options import AsJson, WorkloadFile
from slicebed.model.errors import InvalidPlacement
lazy from slicebed.model.reading import load_result, load_workload
lazy from slicebed.model.validate import validate
lazy from slicebed.model.workload import counts, summary


def command(
    path: WorkloadFile,
    result_path: Annotated[
        Path | None, typer.Argument(metavar="RESULT", help="A result to replay against it.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Check a workload, and a result against it. A broken constraint exits 1."""
    workload = load_workload(path)
    figures = counts(workload)
    lines = [f"{path} is valid: {summary(workload)}"]
    if result_path is not None:
        try:
            figures |= validate(workload, load_result(result_path, workload))
        except InvalidPlacement as fault:
            raise InvalidPlacement(f"{result_path}: {fault}") from None
        lines.append(
            f"{result_path} is valid: it accepts {figures['accepted']:,} of "
            f"{figures['requests']:,} requests and breaks no constraint."
        )
    print(json.dumps(figures, indent=2) if as_json else "\n".join(lines))
