"""`slicebed weights`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from slicebed.cli.options import AsJson
lazy from slicebed.agent.registry import TRAINERS
lazy from slicebed.agent.weights import load_weights


def command(
    path: Annotated[
        Path, typer.Argument(metavar="FILE", help="A weights file, or an agent's name for its own.")
    ],
    as_json: AsJson = False,
) -> None:
    """Show whose weights a file holds, and what measured training found out."""
    shipped = str(path) in TRAINERS and not path.is_file()
    weights = load_weights(None, str(path)) if shipped else load_weights(path)
    known, parameters = weights.calibration, sum(a.size for a in weights.arrays.values())
    if as_json:
        about = {"agent": weights.agent, "parameters": parameters, "details": weights.details}
        print(json.dumps(about | known.model_dump(), indent=2, ensure_ascii=False))
        return
    print(f"Weights for {weights.agent}, with {parameters:,} parameters.")
    print(known.describe())
