"""What a placer answers: a placement or a rejection."""

from dataclasses import dataclass
from typing import NamedTuple

from slicebed.model.requests import Request

type Path = tuple[int, ...]


class Instance(NamedTuple):
    """A VNF that several chains share. It holds `cpu`, a share of its server, full or not."""

    number: int
    cpu: float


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
    instances: tuple[Instance, ...] = ()
    """Where VNFs are shared, the instance within which each of the chain's rates is reserved."""

    def __post_init__(self) -> None:
        # Lists and arrays are welcome, but must not change once the ledger has checked them.
        object.__setattr__(self, "hosts", tuple(self.hosts))
        object.__setattr__(self, "paths", tuple(map(tuple, self.paths)))
        object.__setattr__(self, "rates", tuple(self.rates))
        object.__setattr__(self, "instances", tuple(map(Instance._make, self.instances)))


@dataclass(frozen=True, slots=True)
class Rejection:
    """A request was turned away, for a reason that users read."""

    reason: str


Outcome = Placement | Rejection


@dataclass(frozen=True, slots=True)
class Slice:
    """An accepted request with its placement."""

    request: Request
    placement: Placement
