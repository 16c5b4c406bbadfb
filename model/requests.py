"""The two kinds of request: a chain of VNFs, and a virtual network."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from slicebed.model import limits
from slicebed.model.schema import (
    Amount,
    Floats,
    Id,
    Ints,
    Many,
    Name,
    PacketBits,
    Percentile,
    Positive,
    Record,
    absent,
    positions,
)
from slicebed.model.substrate import Link, link_ends


class _Timed(Record):
    id: Id
    arrival: Amount = 0.0
    lifetime: Amount | None = None

    @property
    def departure(self) -> float:
        """When the request leaves; infinite if it never does."""
        return float("inf") if self.lifetime is None else self.arrival + self.lifetime


class Vnf(Record):
    """A function, with the packets/s it would carry on a whole server's CPU and on its link."""

    name: Name
    cpu_pps: Positive
    link_pps: Positive
    servers: Annotated[Many[Id], Field(min_length=1)] | None = Field(
        default=None, exclude_if=absent
    )


class ChainRequest(_Timed):
    """Poisson traffic of `rate` packets/s through `vnfs`, from the gateway and back.

    `deadline`, in seconds, bounds the mean delay or, if given, that `percentile` of it.
    """

    type: Name = ""
    rate: Positive
    packet_bits: PacketBits
    deadline: Positive
    percentile: Percentile | None = Field(default=None, exclude_if=absent)
    priority: Amount = 1.0
    vnfs: Many[Vnf] = Field(min_length=1, max_length=limits.CHAIN_LENGTH)


class VirtualNode(Record):
    """A node of a virtual network, which needs a host of its own."""

    id: Id
    cpu: Amount


class Resize(Record):
    """New demands from time `at` on: one for each node and each link, in the request's order."""

    at: Amount
    cpu: Many[Amount]
    bw: Many[Amount]


@dataclass(frozen=True, eq=False)
class Demand:
    """A virtual network as arrays: `cpu` (nodes,), `ends` (links, 2) and `bw` (links,)."""

    cpu: Floats
    ends: Ints
    bw: Floats


class NetworkRequest(_Timed):
    """A virtual network, which need not be connected."""

    nodes: Many[VirtualNode] = Field(min_length=1, max_length=limits.REQUEST_NODES)
    links: Many[Link] = Field(default=(), max_length=limits.REQUEST_LINKS)
    resizes: Many[Resize] = Field(default=(), exclude_if=absent)

    @model_validator(mode="after")
    def _check(self) -> Self:
        _ = self.demand  # Building the arrays checks the ids.
        earlier = self.arrival
        for resize in self.resizes:
            if not earlier < resize.at < self.departure:
                raise ValueError(
                    f"the resize at {resize.at:g} must come after the arrival and any earlier "
                    "resize, and before the departure"
                )
            if (len(resize.cpu), len(resize.bw)) != (len(self.nodes), len(self.links)):
                raise ValueError(
                    f"the resize at {resize.at:g} needs {len(self.nodes)} cpu and "
                    f"{len(self.links)} bw values, one for each node and link"
                )
            earlier = resize.at
        return self

    @cached_property
    def demand(self) -> Demand:
        return Demand(
            np.array([node.cpu for node in self.nodes], dtype=np.float64),
            link_ends(self.links, positions((node.id for node in self.nodes), "node")),
            np.array([link.bw for link in self.links], dtype=np.float64),
        )

    def resized(self, resize: Resize) -> NetworkRequest:
        """Return the request as it stands from `resize` on, with the lifetime it has left."""
        return NetworkRequest(
            id=self.id,
            arrival=resize.at,
            lifetime=None if self.lifetime is None else self.departure - resize.at,
            nodes=tuple(n.replace(cpu=cpu) for n, cpu in zip(self.nodes, resize.cpu, strict=True)),
            links=tuple(e.replace(bw=bw) for e, bw in zip(self.links, resize.bw, strict=True)),
        )


Request = ChainRequest | NetworkRequest
