"""The physical network, as written in a workload and as arrays.

Ids appear only in files and messages. Everywhere else a node is its position in
`Substrate.nodes`, and a link its position in `Substrate.links`.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from slicebed.model import limits
from slicebed.model.errors import InputError, suggestion
from slicebed.model.schema import (
    Amount,
    Flags,
    Floats,
    Id,
    Ints,
    Many,
    Name,
    Real,
    Record,
    Role,
    absent,
    id_suggestion,
    positions,
)


class Node(Record):
    """A server, switch or gateway. For chains, `cpu` is in MIPS and `bw` in Mbit/s."""

    id: Id
    role: Role = "server"
    cpu: Amount | None = Field(default=None, exclude_if=absent)
    bw: Amount | None = Field(default=None, exclude_if=absent)
    watts: Amount | None = Field(default=None, exclude_if=absent)
    label: Name | None = Field(default=None, exclude_if=absent)
    x: Real | None = Field(default=None, exclude_if=absent)
    y: Real | None = Field(default=None, exclude_if=absent)


class Link(Record):
    """A link between two nodes, with its capacity or, in a request, its demand."""

    u: Id
    v: Id
    bw: Amount


def link_ends(links: Sequence[Link], position: Mapping[Id, int]) -> Ints:
    """Return the positions of each link's two nodes, shape (links, 2)."""
    try:
        ends = [(position[link.u], position[link.v]) for link in links]
    except KeyError as missing:
        name = missing.args[0]
        link = next(link for link in links if name in (link.u, link.v))
        hint = id_suggestion(name, position)
        raise ValueError(
            f"the link from {link.u!r} to {link.v!r} names the unknown node {name!r}.{hint}"
        ) from None
    for link in links:
        if link.u == link.v:
            raise ValueError(f"a link joins the node {link.u!r} to itself")
    return np.array(ends, dtype=np.int64).reshape(-1, 2)


class Graph:
    """A substrate as arrays.

    The neighbours of node n are `neighbours[first[n]:first[n + 1]]`, in the order of their links.
    The same slice of `arcs` holds the arc to each: 2·link from `u` to `v`, and 2·link + 1 back.
    """

    def __init__(self, nodes: Sequence[Node], links: Sequence[Link]) -> None:
        self.position = positions((node.id for node in nodes), "node")
        self.ends: Ints = link_ends(links, self.position)
        self.link_bw: Floats = np.array([link.bw for link in links], dtype=np.float64)
        self.is_server: Flags = np.array([node.role == "server" for node in nodes])
        self.is_switch: Flags = np.array([node.role == "switch" for node in nodes])
        self.servers: Ints = np.flatnonzero(self.is_server)
        self.cpu: Floats = np.array([node.cpu or 0.0 for node in nodes]) * self.is_server
        self.nic: Floats = np.array([node.bw or 0.0 for node in nodes]) * self.is_server
        self.watts: Floats = np.array([node.watts or 0.0 for node in nodes]) * self.is_server

        tails, heads = self.ends.ravel(), self.ends[:, ::-1].ravel()
        self.arcs: Ints = np.argsort(tails, kind="stable")
        self.neighbours: Ints = heads[self.arcs]
        self.first: Ints = np.searchsorted(tails[self.arcs], np.arange(len(nodes) + 1))
        self.arc_between: dict[tuple[int, int], int] = {}
        for arc, (tail, head) in enumerate(zip(tails.tolist(), heads.tolist(), strict=True)):
            if self.arc_between.setdefault((tail, head), arc) != arc:
                raise ValueError(
                    f"two links join {nodes[tail].id!r} and {nodes[head].id!r}; list one, "
                    "which serves both directions"
                )


class Substrate(Record):
    """The nodes and links on which requests are placed."""

    nodes: Many[Node] = Field(min_length=1, max_length=limits.NODES)
    links: Many[Link] = Field(max_length=limits.LINKS)

    @model_validator(mode="after")
    def _check(self) -> Self:
        _ = self.graph  # Building the arrays checks the ids.
        return self

    @cached_property
    def graph(self) -> Graph:
        return Graph(self.nodes, self.links)

    @cached_property
    def ids(self) -> tuple[Id, ...]:
        return tuple(node.id for node in self.nodes)

    @cached_property
    def by_name(self) -> dict[str, int]:
        """Each node's position, by its id as typed on a command line."""
        return {str(node.id): position for position, node in enumerate(self.nodes)}

    @cached_property
    def gateway(self) -> int:
        """The node where chains start and end."""
        return [node.role for node in self.nodes].index("gateway")

    def node_named(self, name: str) -> int:
        """Return the position of the node typed as `name`."""
        if name not in self.by_name:
            raise InputError(f"the substrate has no node {name!r}.{suggestion(name, self.by_name)}")
        return self.by_name[name]

    def link_name(self, link: int) -> str:
        """Return "U,V"."""
        return f"{self.links[link].u},{self.links[link].v}"

    def link_named(self, name: str) -> int:
        """Return the position of the link typed as "U,V", either way round."""
        for comma in (at for at, letter in enumerate(name) if letter == ","):  # Ids may hold some.
            pair = self.by_name.get(name[:comma], -1), self.by_name.get(name[comma + 1 :], -1)
            if pair in self.graph.arc_between:
                return self.graph.arc_between[pair] // 2
        hint = suggestion(name, map(self.link_name, range(len(self.links))))
        raise InputError(f"the substrate has no link {name!r}.{hint}")
