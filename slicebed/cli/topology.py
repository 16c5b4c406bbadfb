"""`slicebed topology`."""

import json
import os
from pathlib import Path
from typing import Annotated, Any

import typer

from slicebed.cli.options import AsJson
lazy from slicebed.api.topology import as_it_stands, facts, save_picture
lazy from slicebed.model.files import check_output

TOPOLOGY_HELP = (
    "A GML, GraphML, SNDlib, BRITE or node-link JSON file, or fattree:K[:SERVERS], "
    "waxman:NODES[:LINKS] or topohub:GROUP/NAME."
)


def command(
    source: Annotated[str, typer.Argument(metavar="TOPOLOGY", help=TOPOLOGY_HELP)],
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="PICTURE",
            help="The picture to write, as .png, .pdf or .svg. By default NAME.png, unless that "
            "exists or --json is given.",
        ),
    ] = None,
    as_json: AsJson = False,
    seed: Annotated[
        int, typer.Option(metavar="N", min=0, help="Draws a Waxman graph and missing capacities.")
    ] = 0,
) -> None:
    """Describe and draw a topology."""
    equipped = as_it_stands(source, seed)
    usual = Path(f"{equipped.topology.name}.png")
    if out is None and not as_json and not usual.exists() and os.access(".", os.W_OK):
        out = usual
    if out is not None:
        check_output(out, Path(source))
        save_picture(equipped, out)
    if as_json:
        print(json.dumps(facts(equipped), indent=2, ensure_ascii=False))
        return
    rows = _rows(facts(equipped)) | {"CPU": str(equipped.cpu), "Bandwidth": str(equipped.bw)}
    rows["Picture"] = str(out or f"{usual} is left as it is; name a file with --out")
    for name, text in rows.items():
        print(f"{name:<12}{text}")


def _rows(facts: dict[str, Any]) -> dict[str, str]:
    rows = {
        "Topology": "{name} ({format})",
        "Nodes": "{nodes:,} ({labelled_nodes:,} with a label, {placed_nodes:,} with coordinates)",
        "Links": "{links:,}",
        "Components": "{components:,}",
    }
    if facts["links_listed"] > facts["links"]:
        rows["Links"] += (
            " ({links_listed:,} listed; merged: {merged_links:,}; self-loops: {self_loops:,})"
        )
    if facts["components"] > 1:
        rows["Components"] += (
            " (nodes in the largest: {largest_component:,}; isolated: {isolated_nodes:,})"
        )
    return {name: template.format_map(facts) for name, template in rows.items()}
