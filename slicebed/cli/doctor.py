"""`slicebed doctor`."""

import dataclasses
import json
from typing import Annotated

import typer

from slicebed.cli.options import AsJson
lazy from slicebed.api.doctor import findings


def command(
    quick: Annotated[bool, typer.Option("--quick", help="Do not start a testbed.")] = False,
    as_json: AsJson = False,
) -> None:
    """Say what is present, what is missing, and how many packets a second this machine carries."""
    found = []
    for finding in findings(measure=not quick):
        found.append(finding)
        if not as_json:
            print(f"{finding.state:8} {finding.subject:14} {finding.detail}", flush=True)
    if as_json:
        print(json.dumps([dataclasses.asdict(finding) for finding in found], indent=1))
    if any(finding.state in ("missing", "failed") for finding in found):
        raise typer.Exit(1)
