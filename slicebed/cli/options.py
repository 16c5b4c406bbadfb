"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

WorkloadFile = Annotated[
    Path, typer.Argument(metavar="WORKLOAD", help="A workload, as JSON, gzipped JSON or YAML.")
]
PlacerName = Annotated[
    str | None,
    typer.Option(
        "--placer",
        metavar="NAME",
        help="For chains: saddqn (default), bestfit, ddqn1, ddqn2, holu. For networks: inds-beam "
        "(default), beam, inds, a3c-gcn, nrm, mwf, dpga. Or your own, as module:Class. "
        "Options follow the name, as in beam@width=16.",
    ),
]
WeightsFile = Annotated[
    Path | None,
    typer.Option("--weights", metavar="FILE", help="Weights to use in place of the shipped ones."),
]
Seed = Annotated[
    int, typer.Option("--seed", metavar="N", min=0, help="Equal seeds give equal decisions.")
]
SlowServers = Annotated[
    list[str] | None,
    typer.Option(
        "--slow",
        metavar="SERVER=FACTOR",
        help="Run this server's VNFs at that share of their rates. Only the testbed is told.",
    ),
]
SlowLinks = Annotated[
    list[str] | None,
    typer.Option(
        "--slow-link",
        metavar="U,V=FACTOR",
        help="Let this link carry that share of its capacity. Only the testbed is told.",
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
