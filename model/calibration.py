"""How a real network differs from its declared figures."""

from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from slicebed.model.errors import InputError
from slicebed.model.schema import Amount, Floats, Record, Share
from slicebed.model.substrate import Substrate


class Calibration(Record):
    """Real speeds and capacities as shares of the declared ones; whatever is not named is 1.

    It describes both the faults put into a testbed and what measured training finds out. A VNF
    booked at μ packets/s on a server of speed s runs at s·μ. Links are named "U,V".
    `hop_overhead` is the delay, in seconds of model time, that each link crossed adds.
    """

    server_speed: dict[str, Share] = {}  # noqa: RUF012 (pydantic copies defaults)
    link_capacity: dict[str, Share] = {}  # noqa: RUF012
    hop_overhead: Amount = 0.0

    def speeds(self, substrate: Substrate) -> Floats:
        """Each node's speed, shape (nodes,)."""
        return np.array([self.server_speed.get(name, 1.0) for name in substrate.by_name])

    def link_shares(self, substrate: Substrate) -> Floats:
        """Each link's share of its declared capacity, shape (links,)."""
        known = self.link_capacity
        return np.array(
            [known.get(f"{e.u},{e.v}") or known.get(f"{e.v},{e.u}", 1.0) for e in substrate.links]
        )

    def describe(self) -> str:
        """A few lines for a terminal."""
        lines = []
        for what, shares in (("server", self.server_speed), ("link", self.link_capacity)):
            slow = {name: share for name, share in shares.items() if share < 1}
            if shares:
                lines.append(f"{len(shares) - len(slow)} of {len(shares)} {what}s are as declared.")
            lines += [f"  {what} {name} gives {share:.1%} of that" for name, share in slow.items()]
        if self.hop_overhead:
            lines.append(f"Each hop adds {self.hop_overhead * 1e6:.3g} µs of model time.")
        return "\n".join(lines) or "Nothing was measured: servers and links count as declared."


def parse_faults(
    substrate: Substrate, slow: Iterable[str] = (), slow_link: Iterable[str] = ()
) -> Calibration:
    """Read faults typed as SERVER=FACTOR and U,V=FACTOR."""
    speeds = dict(_split(text, "--slow", "SERVER") for text in slow)
    shares = dict(_split(text, "--slow-link", "U,V") for text in slow_link)
    return checked_faults(Calibration(server_speed=speeds, link_capacity=shares), substrate)


def checked_faults(faults: Calibration, substrate: Substrate) -> Calibration:
    """Return `faults`, once every name in it is known to be a server or link of `substrate`."""
    for name in faults.server_speed:
        if not substrate.graph.is_server[substrate.node_named(name)]:
            raise InputError(f"only a server can be slow, and {name!r} is not one")
    for name in faults.link_capacity:
        substrate.link_named(name)
    return faults


def _split(text: str, option: str, form: str) -> tuple[str, float]:
    name, _, factor = text.rpartition("=")
    with suppress(ValueError):
        if name and 0 < float(factor) <= 1:
            return name, float(factor)
    raise InputError(f"{option} {text}: expected {form}=FACTOR, with a factor above 0 and up to 1")
