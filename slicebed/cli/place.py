"""`slicebed place`."""

from pathlib import Path
from typing import Annotated

import typer

from slicebed.cli.options import PlacerName, Seed, WeightsFile, WorkloadFile


def command(
    path: WorkloadFile,
    out: Annotated[Path, typer.Option(metavar="RESULT", help="The result file to write.")],
    placer: PlacerName = None,
    weights: WeightsFile = None,
    seed: Seed = 0,
) -> None:
    """Place a workload on the analytic model alone."""
    from slicebed.api.place import place
    from slicebed.model.files import check_output
    from slicebed.model.reading import load_workload

    workload = load_workload(path)
    check_output(out, path, weights)
    result = place(workload, placer, weights=weights, seed=seed)
    result.save(out)
    accepted = sum(decision.accepted for decision in result.decisions)
    print(f"{result.placer} accepted {accepted} of {len(result.decisions)} requests.")
