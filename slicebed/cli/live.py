"""The options of `slicebed emulate` that make the network change while it runs."""

from pathlib import Path
from typing import Annotated

import typer

Timeline = Annotated[
    bool,
    typer.Option(
        "--timeline",
        help="Play arrivals, resizes and departures at their times, in seconds. Requests that "
        "never leave run for --seconds after the last change.",
    ),
]
Until = Annotated[
    float | None, typer.Option("--until", metavar="T", help="End the timeline at this time.")
]
LinksDown = Annotated[
    list[str] | None,
    typer.Option(
        "--link-down",
        metavar="U,V@T",
        help="Take this link down at second T. Its slices are rerouted, or reported as lost.",
    ),
]
LinksUp = Annotated[
    list[str] | None,
    typer.Option("--link-up", metavar="U,V@T", help="Bring this link back at second T."),
]
OwnVnfs = Annotated[
    list[str] | None,
    typer.Option(
        "--vnf",
        metavar="NAME=FILE.py:FUNCTION",
        help="Run your function in each VNF of this name. It gets a frame as bytes, and returns "
        "a frame or None.",
    ),
]
RyuManager = Annotated[
    Path | None,
    typer.Option(
        "--ryu-manager",
        metavar="PATH",
        help="Run the controller under this ryu-manager of Ryu 4.34, and not under os-ken.",
    ),
]
OpenCli = Annotated[
    bool, typer.Option("--cli", help="After the report, open the Mininet CLI on the live network.")
]
