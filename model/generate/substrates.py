"""Turning a topology into a substrate: capacities for all, and for chains a gateway and servers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from slicebed.model.errors import InputError
from slicebed.model.generate.ranges import Range, Seed, stream, uniform
from slicebed.model.parsing.records import checked
from slicebed.model.parsing.source import naming
from slicebed.model.schema import Amount, Count, Id, Kind, Positive, Record
from slicebed.model.substrate import Substrate
from slicebed.model.topology.datacentre import attach_hosts
from slicebed.model.topology.graph import Site, Span, Topology
from slicebed.model.topology.load import load_topology

_USUAL_CPU = {"chains": (3_000, 3_000), "networks": (50, 100)}
_USUAL_BW = {"chains": (1_000, 1_000), "networks": (50, 100)}
_USUAL_SERVER = {"bw": 1_000.0, "watts": 250.0}


class SubstrateSettings(Record):
    """A topology, and how to equip it.

    Where `cpu` or `bw` is given, every capacity is drawn from it. Otherwise the topology's own are
    kept, and missing ones are drawn from between the least and greatest of those or, if it has
    none, as in the SADDQN paper for chains and in Virne for networks.
    """

    topology: str = Field(min_length=1)
    cpu: Range | None = None
    bw: Range | None = None
    seed: Seed | None = None
    """Keeps the substrate the same, whatever the workload's seed."""
    server_bw: Positive | None = None
    """For chains: a server's interface, in Mbit/s; 1,000 unless the topology says."""
    watts: Amount | None = None
    """For chains: the power of a server that is on; 250 unless the topology says."""
    servers: Count | None = None
    """For chains on a plain graph: how many servers to attach. By default, one to each node."""
    gateway: Id | None = None
    """For chains on a plain graph: the id or label of the node that the gateway is linked to."""


@dataclass(frozen=True)
class Origin:
    """Where capacities came from. `replaced` of the drawn ones had a value in the topology."""

    read: int
    read_range: tuple[float, float] | None
    drawn: int
    drawn_range: tuple[float, float] | None
    replaced: int
    seed: int

    def __str__(self) -> str:
        parts = []
        if self.read_range:
            parts.append(f"{self.read:,} read ({_spelt(self.read_range)})")
        if self.drawn_range and self.drawn_range[0] == self.drawn_range[1]:
            parts.append(f"{self.drawn:,} set to {_spelt(self.drawn_range)}")
        elif self.drawn_range:
            parts.append(f"{self.drawn:,} drawn from {_spelt(self.drawn_range)}, seed {self.seed}")
        replaced = f", in place of {self.replaced:,} in the file" if self.replaced else ""
        return ", ".join(parts) + replaced or "none"


@dataclass(frozen=True)
class Equipped:
    """A substrate, the topology that it was built on, and the origin of its capacities."""

    substrate: Substrate
    topology: Topology
    cpu: Origin
    bw: Origin

    def __str__(self) -> str:
        base = self.topology.name + self._gateway_note()
        return f"Built on {base}. CPU: {self.cpu}. Bandwidth: {self.bw}."

    def _gateway_note(self) -> str:
        nodes, graph = self.substrate.nodes, self.substrate.graph
        if self.topology.has_gateway or all(node.role != "gateway" for node in nodes):
            return ""
        entry = nodes[graph.neighbours[graph.first[self.substrate.gateway]]]
        return f", with servers attached and a gateway at {entry.label or entry.id}"


def build_substrate(topology: Path | str, kind: Kind, seed: int = 0, **settings: Any) -> Substrate:
    """Return a substrate for `kind` on a topology. `settings` are those of `SubstrateSettings`."""
    chosen = checked(SubstrateSettings, {"topology": str(topology)} | settings)
    return equip(chosen, kind, seed).substrate


def equip(settings: SubstrateSettings, kind: Kind, seed: int, folder: Path = Path()) -> Equipped:
    """Load the topology, from `folder` if it is a file, and equip it for `kind`."""
    seed = seed if settings.seed is None else settings.seed
    return equip_topology(load_topology(settings.topology, seed, folder), settings, kind, seed)


def equip_topology(
    loaded: Topology, settings: SubstrateSettings, kind: Kind, seed: int
) -> Equipped:
    """Equip a topology that is loaded already."""
    with naming(settings.topology):
        topology = _without_gateway(loaded) if kind == "networks" else loaded
        rng = stream(seed, "capacities")
        stated = [span.bw for span in topology.spans]
        widths, bw = _fill(rng, stated, settings.bw, _USUAL_BW[kind], seed)
        spans = [Span(u, v, each) for (u, v, _), each in zip(topology.spans, widths, strict=True)]
        topology = replace(topology, spans=tuple(spans))
        if kind == "chains" and not topology.has_gateway:
            access = settings.server_bw or _USUAL_SERVER["bw"]
            topology = attach_hosts(topology, access, settings.servers, settings.gateway)
        elif settings.servers is not None or settings.gateway is not None:
            raise InputError("`servers` and `gateway` are for chains on a graph with no gateway")

        nodes = {site.id: _node_fields(site) for site in topology.sites}
        servers = [site for site in topology.sites if site.role in (None, "server")]
        sizes, cpu = _fill(rng, [s.cpu for s in servers], settings.cpu, _USUAL_CPU[kind], seed)
        for site, size in zip(servers, sizes, strict=True):
            nodes[site.id] |= {"cpu": size} | (
                _for_chains(site, settings) if kind == "chains" else {}
            )
        fields = {"nodes": [*nodes.values()], "links": [span._asdict() for span in topology.spans]}
        return Equipped(checked(Substrate, fields), loaded, cpu, bw)


def _for_chains(server: Site, settings: SubstrateSettings) -> dict[str, float]:
    """Return a server's interface and power: as set, or else as in the file, or else as usual."""
    candidates = [("bw", server.bw), ("watts", server.watts)]
    candidates += [("bw", settings.server_bw), ("watts", settings.watts)]
    return _USUAL_SERVER | {key: value for key, value in candidates if value is not None}


def _fill(
    rng: np.random.Generator,
    stated: Sequence[float | None],
    wanted: tuple[float, float] | None,
    usual: tuple[float, float],
    seed: int,
) -> tuple[list[float], Origin]:
    """Return a capacity for each entry of `stated`, and where they came from."""
    known = [value for value in stated if value is not None]
    read = [] if wanted else known
    read_range = (min(read), max(read)) if read else None
    ends, missing = wanted or read_range or usual, len(stated) - len(read)
    drawn = iter(uniform(rng, ends, missing))
    values = [next(drawn) if wanted or value is None else value for value in stated]
    replaced = len(known) - len(read)
    return values, Origin(len(read), read_range, missing, ends if missing else None, replaced, seed)


def _without_gateway(topology: Topology) -> Topology:
    """Virtual networks start nowhere, and must not find a short cut through a gateway."""
    gateways = {site.id for site in topology.sites if site.role == "gateway"}
    return replace(
        topology,
        sites=tuple(site for site in topology.sites if site.id not in gateways),
        spans=tuple(span for span in topology.spans if gateways.isdisjoint(span[:2])),
    )


def _node_fields(site: Site) -> dict[str, Any]:
    x, y = site.position or (None, None)
    return {"id": site.id, "role": site.role or "server", "label": site.label, "x": x, "y": y}


def _spelt(ends: tuple[float, float]) -> str:
    low, high = (f"{end:,.0f}" if end >= 1e5 else f"{end:,.5g}" for end in ends)
    return low if low == high else f"{low} to {high}"
