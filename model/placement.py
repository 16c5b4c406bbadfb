"""What a placer answers: a placement or a rejection."""

from dataclasses import dataclass
from typing import TypeAlias

from slicebed.model.requests import Request

Path: TypeAlias = tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Placement:
    """Where a request runs. Nodes are positions in the substrate.

    A chain of K VNFs has K hosts, K whole rates in packets/s, and K + 1 paths from the gateway
    through the hosts and back; a leg within one server is `(host,)`. A virtual network has a host
    for each node and a path for each link, in the request's order, and no rates.
    """

    hosts: tuple[int, ...]
    paths: tuple[Path, ...]
    rates: tuple[int, ...] = ()


@dataclass(frozen=True, slots=True)
class Rejection:
    """A request was turned away, for a reason that users read."""

    reason: str


Outcome: TypeAlias = Placement | Rejection


@dataclass(frozen=True, slots=True)
class Slice:
    """An accepted request with its placement."""

    request: Request
    placement: Placement
