"""The one question that an agent asks of a network: what happens to these slices' packets?"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from slicebed.model.placement import Slice
from slicebed.model.schema import Floats, Id

VIRTUAL_LINK_LOAD = 0.9
"""A virtual link sends at this share of its bandwidth. At all of it, Poisson traffic would
overflow any queue on a link that is fully booked."""


@dataclass(frozen=True, eq=False)
class Trace:
    """The packets of one flow: a chain, or the virtual link at position `link` of a network.

    Times are in seconds of model time. `sent` ascends, and `received` is NaN for a lost packet.
    """

    request: Id
    link: int | None
    sent: Floats
    received: Floats

    @property
    def lost(self) -> int:
        return int(np.isnan(self.received).sum())


class Probe(Protocol):
    """A network that carries traffic: the testbed, or the analytic model."""

    @property
    def packets_per_unit(self) -> float:
        """The packets/s that stand for one unit of a virtual link's bandwidth."""
        ...

    def measure(self, slices: Sequence[Slice], seconds: float, seed: int) -> list[Trace]:
        """Run the traffic of `slices` together for `seconds` of model time, and remove them.

        Raises `Overloaded` if the timings are the machine's own and not the slices'.
        """
        ...
