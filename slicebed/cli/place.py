"""`slicebed place`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from slicebed.cli.options import AsJson, PlacerName, Seed, WeightsFile, WorkloadFile
lazy from slicebed.agent.online import refusals
lazy from slicebed.api.place import place
lazy from slicebed.model.files import check_output
lazy from slicebed.model.metrics import metrics
lazy from slicebed.model.reading import load_workload
lazy from slicebed.model.result import Result

HEADLINES = {
    "priority_sum": "Priority sum",
    "priority_bound": "No placer can pass",
    "total_cost": "Cost",
    "revenue": "Revenue",
    "long_term_r2c": "Long-term revenue to cost",
    "decide_seconds": "Seconds spent deciding",
}


def command(
    path: WorkloadFile,
    out: Annotated[Path, typer.Option(metavar="RESULT", help="The result file to write.")],
    placer: PlacerName = None,
    weights: WeightsFile = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Place a workload on the analytic model alone."""
    workload = load_workload(path)
    check_output(out, path, weights)
    result = place(workload, placer, weights=weights, seed=seed)
    result.save(out)
    _warn_of_refusals(result)
    found = metrics(workload, result)
    if as_json:
        print(json.dumps(found, indent=2, ensure_ascii=False))
        return
    print(f"{result.placer} accepted {found['accepted']:,} of {found['requests']:,} requests.")
    for key, label in HEADLINES.items():
        if key in found:
            print(f"  {label:<26}{found[key]:,.6g}")
    print(f"Result: {out}")


def _warn_of_refusals(result: Result) -> None:
    if causes := refusals(result):
        request, cause = next(iter(causes.items()))
        print(
            f"The ledger refused {len(causes):,} of the placements, which count as rejections. "
            f"The first was for request {request}: {cause}",
            file=sys.stderr,
        )
