"""Drawing chains from a mix of service types."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from pydantic import Field, model_validator

from slicebed.model import limits
from slicebed.model.generate.ranges import PositiveRange, stream, uniform
from slicebed.model.generate.timing import Timing
from slicebed.model.requests import ChainRequest, Vnf
from slicebed.model.schema import (
    Amount,
    Count,
    Ints,
    Many,
    Name,
    PacketBits,
    Percentile,
    Positive,
    Record,
)
from slicebed.model.substrate import Substrate


class ChainType(Record):
    """A service: all that its requests share, the range of their rates, and its part of the mix."""

    name: Name
    rate: PositiveRange
    packet_bits: PacketBits
    deadline: Positive
    percentile: Percentile | None = None
    priority: Amount = 1.0
    share: Amount = 1.0
    vnfs: Many[Vnf] = Field(min_length=1, max_length=limits.CHAIN_LENGTH)

    def request_fields(self) -> dict[str, Any]:
        """Return what a request takes from its type: everything but id, times and rate."""
        shared = ("packet_bits", "deadline", "percentile", "priority", "vnfs")
        return {"type": self.name} | {key: getattr(self, key) for key in shared}


def _vnfs(numbers: Sequence[int], cpu_pps: float, link_pps: float) -> tuple[Vnf, ...]:
    return tuple(Vnf(name=f"VNF{n}", cpu_pps=cpu_pps, link_pps=link_pps) for n in numbers)


PAPER_TYPES = (
    ChainType(
        name="SFC1",
        rate=(100, 900),
        packet_bits=4_000,
        deadline=0.02,
        priority=3,
        vnfs=_vnfs([1, 2, 3], 125_000, 250_000),
    ),
    ChainType(
        name="SFC2",
        rate=(100, 200),
        packet_bits=16_000,
        deadline=0.03,
        priority=2,
        vnfs=_vnfs([1, 2, 4, 6], 125_000, 62_500),
    ),
    ChainType(
        name="SFC3",
        rate=(1_000, 2_000),
        packet_bits=20_000,
        deadline=0.04,
        priority=1,
        vnfs=_vnfs([1, 2, 5, 2, 1], 80_000, 50_000),
    ),
)
"""Tables 2 and 3 of the SADDQN paper. It gives no priorities; these favour short deadlines."""


class ChainTraffic(Timing):
    """A stream of chains. By default, the SADDQN paper's: 150 that never leave, a third each."""

    types: Many[ChainType] = Field(default=PAPER_TYPES, min_length=1)
    exact_mix: bool = True
    """Whether the types have exactly their shares, in random order, or are drawn one by one."""
    percentile: Percentile | None = None
    """The percentile that deadlines bound, for the types that name none."""
    pinned: Count | None = None
    """Deal the servers into so many groups, and let each VNF run on one group only."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not any(service.share for service in self.types):
            raise ValueError("at least one type needs a share above 0")
        return self


def draw_chains(traffic: ChainTraffic, substrate: Substrate, seed: int) -> tuple[ChainRequest, ...]:
    """Return `traffic.count` chains in order of arrival. `substrate` has the servers to pin to."""
    rng = stream(seed, "requests")
    types = _pin(traffic.types, substrate, traffic.pinned) if traffic.pinned else traffic.types
    mix = _draw_mix(rng, traffic)
    rates = [
        iter(uniform(rng, service.rate, int(count)))
        for service, count in zip(types, np.bincount(mix, minlength=len(types)), strict=True)
    ]
    fields = [
        service.request_fields() | {"percentile": service.percentile or traffic.percentile}
        for service in types
    ]
    drawn = zip(mix.tolist(), traffic.draw_times(rng), strict=True)
    return tuple(
        ChainRequest(id=n, arrival=arrival, lifetime=life, rate=next(rates[each]), **fields[each])
        for n, (each, (arrival, life)) in enumerate(drawn)
    )


def _draw_mix(rng: np.random.Generator, traffic: ChainTraffic) -> Ints:
    """Return the position of each request's type."""
    shares = np.array([service.share for service in traffic.types])
    shares /= shares.sum()
    if not traffic.exact_mix:
        return rng.choice(len(shares), traffic.count, p=shares)
    counts, remainders = np.divmod(shares * traffic.count, 1)
    counts[np.argsort(-remainders, kind="stable")[: traffic.count - int(counts.sum())]] += 1
    return rng.permutation(np.repeat(np.arange(len(shares)), counts.astype(int)))


def _pin(types: Sequence[ChainType], substrate: Substrate, groups: int) -> tuple[ChainType, ...]:
    """Give each VNF that names no servers every `groups`-th one; the n-th by name starts at n."""
    servers = [node.id for node in substrate.nodes if node.role == "server"]
    groups = min(groups, len(servers)) or 1
    names = sorted({vnf.name for service in types for vnf in service.vnfs})
    allowed = {name: servers[n % groups :: groups] or None for n, name in enumerate(names, start=1)}
    return tuple(
        service.replace(
            vnfs=[vnf.replace(servers=vnf.servers or allowed[vnf.name]) for vnf in service.vnfs]
        )
        for service in types
    )
