"""Describing and drawing a topology."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from slicebed.model.generate.substrates import Equipped, SubstrateSettings, equip_topology
from slicebed.model.parsing.records import checked
from slicebed.model.topology.load import load_topology
lazy from slicebed.study.drawing import save_drawing  # matplotlib is slow to import.


def describe_topology(source: Path | str, seed: int = 0) -> dict[str, Any]:
    """Return a topology's counts, and which of its capacities are read and which drawn.

    `source` is a file, "fattree:K[:SERVERS]", "waxman:NODES[:LINKS]" or "topohub:GROUP/NAME".
    """
    return facts(as_it_stands(source, seed))


def draw_topology(source: Path | str, path: Path | str, seed: int = 0) -> None:
    """Write a picture of a topology as PNG, PDF or SVG, by the ending of `path`."""
    save_picture(as_it_stands(source, seed), Path(path))


def as_it_stands(source: Path | str, seed: int) -> Equipped:
    """Equip a topology for the kind of workload that needs no node added or taken away."""
    settings = checked(SubstrateSettings, {"topology": str(source)})
    topology = load_topology(source, seed)
    return equip_topology(
        topology, settings, "chains" if topology.has_gateway else "networks", seed
    )


def facts(equipped: Equipped) -> dict[str, Any]:
    """Return what `slicebed topology --json` prints."""
    topology = equipped.topology
    sizes = [len(part) for part in topology.components()]
    return {
        "name": topology.name,
        "format": topology.format,
        "nodes": len(topology.sites),
        "links": len(topology.spans),
        "components": len(sizes),
        "largest_component": sizes[0],
        "isolated_nodes": sizes.count(1),
        "links_listed": len(topology.spans) + topology.merged_links + topology.self_loops,
        "merged_links": topology.merged_links,
        "self_loops": topology.self_loops,
        "labelled_nodes": sum(site.label is not None for site in topology.sites),
        "placed_nodes": sum(site.position is not None for site in topology.sites),
        "cpu": asdict(equipped.cpu),
        "bw": asdict(equipped.bw),
    }


def save_picture(equipped: Equipped, path: Path) -> None:
    save_drawing(equipped.substrate, path, title=equipped.topology.name)
