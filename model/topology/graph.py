"""A topology: a simple undirected graph with whatever labels and capacities its source gave."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from slicebed.model import limits
from slicebed.model.errors import InputError
from slicebed.model.schema import Role


class Site(NamedTuple):
    """A node. `position` is (longitude, latitude) or (x, y); None means that it is not stated."""

    id: int | str
    label: str | None = None
    position: tuple[float, float] | None = None
    cpu: float | None = None
    role: Role | None = None
    bw: float | None = None
    watts: float | None = None


class Span(NamedTuple):
    """A link. `bw` is in Mbit/s where the source names a unit, and as written otherwise."""

    u: int | str
    v: int | str
    bw: float | None = None


@dataclass
class Listing:
    """Nodes and links as a file lists them, with its parallel links and self-loops."""

    format: str
    sites: list[Site] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)
    directed: bool = False


@dataclass(frozen=True)
class Topology:
    """A graph with at most one link between two nodes, and a count of what was merged away."""

    name: str
    format: str
    sites: tuple[Site, ...]
    spans: tuple[Span, ...]
    merged_links: int = 0
    self_loops: int = 0

    @property
    def has_gateway(self) -> bool:
        return any(site.role == "gateway" for site in self.sites)

    def components(self) -> list[list[int | str]]:
        """Return the node ids of each connected part, largest part first."""
        return connected_parts((site.id for site in self.sites), (span[:2] for span in self.spans))


def connected_parts[Key](nodes: Iterable[Key], links: Iterable[tuple[Key, Key]]) -> list[list[Key]]:
    """Return the nodes of each connected part of a graph, largest part first."""
    unvisited: dict[Key, list[Key]] = {node: [] for node in nodes}
    for u, v in links:
        unvisited[u].append(v)
        unvisited[v].append(u)
    parts = []
    for start in list(unvisited):
        part, frontier = [], [start]
        while frontier:
            node = frontier.pop()
            if node in unvisited:
                part.append(node)
                frontier += unvisited.pop(node)
        if part:
            parts.append(part)
    return sorted(parts, key=len, reverse=True)


def check_size(nodes: int, links: int) -> None:
    """Refuse a graph past the stated limits."""
    if nodes > limits.NODES:
        raise InputError(f"{nodes:,} nodes are more than the limit of {limits.NODES:,}")
    if links > limits.LINKS:
        raise InputError(f"{links:,} links are more than the limit of {limits.LINKS:,}")


def merge(name: str, listing: Listing) -> Topology:
    """Check a listing, drop its self-loops and merge its parallel links.

    Parallel links add up. The two directions of a directed file are one link, as wide as the
    wider direction. Links that state no capacity add nothing to those that do.
    """
    check_size(len(listing.sites), len(listing.spans))
    ids = _ids_by_spelling(listing.sites)
    # For each linked pair, in the direction first listed: its capacity along and against that.
    widths: dict[tuple[int | str, int | str], dict[bool, float]] = {}
    self_loops = 0
    for span in listing.spans:
        for end in (span.u, span.v):
            if str(end) not in ids:
                raise InputError(f"link {span.u!r} to {span.v!r}: there is no node {end!r}")
        u, v = ids[str(span.u)], ids[str(span.v)]
        if u == v:
            self_loops += 1
            continue
        reverse = (v, u) in widths
        width = widths.setdefault((v, u) if reverse else (u, v), defaultdict(float))
        if span.bw is not None:
            width[reverse and listing.directed] += span.bw
    spans = tuple(Span(u, v, max(width.values(), default=None)) for (u, v), width in widths.items())
    merged = len(listing.spans) - self_loops - len(spans)
    return Topology(name, listing.format, tuple(listing.sites), spans, merged, self_loops)


def _ids_by_spelling(sites: list[Site]) -> dict[str, int | str]:
    """Index the node ids by their text, since files write the same id as both 7 and "7"."""
    if not sites:
        raise InputError("it lists no nodes")
    ids: dict[str, int | str] = {}
    for site in sites:
        if str(site.id) in ids:
            raise InputError(f"two nodes have the id {site.id!r}")
        ids[str(site.id)] = site.id
    return ids
