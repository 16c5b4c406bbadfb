"""Randomly drawn workloads of chains: what the shipped weights are trained and judged on."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from slicebed.model.calibration import Calibration
from slicebed.model.generate import (
    PAPER_TYPES,
    ChainTraffic,
    ChainType,
    build_substrate,
    draw_chains,
)
from slicebed.model.requests import ChainRequest, Vnf
from slicebed.model.substrate import Substrate
from slicebed.model.workload import ChainWorkload, Prices

MOST_REQUESTS = 300

type Pinning = Literal["none", "groups", "names", "requests"]
"""The servers that a VNF may use: all, one of a few groups, a set for its name, or its own."""
_PINNINGS: list[Pinning] = ["none", "none", "none", "none", "groups", "groups", "names", "requests"]


@dataclass(frozen=True)
class Family:
    """A kind of scenario. What is None is drawn at random."""

    paper_types: bool | None = None
    pinning: Pinning | None = None
    departures: bool | None = None
    horizon: bool | None = None
    fat_tree: bool | None = None
    tight_links: bool | None = None
    slow_servers: bool | None = None
    load: float | None = None
    """The demand as a multiple of the capacity, roughly."""
    flavour: float = 0.0
    """The least share of a CPU that a VNF will get, which the load allows for."""


def _between(rng: np.random.Generator, low: float, high: float) -> float:
    """Draw so that each doubling is equally likely."""
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def _settled(family: Family, rng: np.random.Generator) -> Family:
    drawn = Family(
        paper_types=rng.random() < 0.3,
        pinning=_PINNINGS[rng.integers(len(_PINNINGS))],
        departures=rng.random() < 0.3,
        horizon=rng.random() < 0.65,
        fat_tree=rng.random() < 0.7,
        tight_links=rng.random() < 0.2,
        slow_servers=rng.random() < 0.2,
    )
    family = replace(drawn, **{key: v for key, v in vars(family).items() if v is not None})
    light, loads = rng.random() < 0.1, (1.0, 2.6)
    if family.departures:
        loads = 1.2, 3.2  # The network starts empty, and fills only after some stays.
    elif not family.horizon:
        loads = 0.6, 1.6  # A policy that expected more would leave ordinary loads with idle room.
    load = _between(rng, *(0.15, 0.9) if light else loads)
    return replace(family, load=family.load or load)


def _substrate(family: Family, rng: np.random.Generator) -> Substrate:
    if family.fat_tree:
        topology = str(rng.choice(["fattree:4:4", "fattree:4:8", "fattree:4", "fattree:6:24"]))
    else:
        switches = int(rng.integers(6, 20))
        topology = f"waxman:{switches}:{int(switches * rng.uniform(1.3, 2.0))}"
    bw = _between(rng, 100, 400) if family.tight_links else 1_000
    return build_substrate(
        topology,
        "chains",
        int(rng.integers(2**31)),
        cpu=(3_000, 3_000) if rng.random() < 0.6 else (1_500, 6_000),
        bw=(bw, bw) if family.fat_tree else (bw, 3 * bw),
    )


def _types(rng: np.random.Generator) -> tuple[ChainType, ...]:
    """Draw two to six services over eight VNFs."""
    speeds = [_between(rng, 40_000, 200_000) for _ in range(8)]
    percentile = float(rng.choice([90, 99])) if rng.random() < 0.05 else None
    spread = float(rng.choice([1.01, 4, 4, 4, 10, 50]))
    types = []
    for number in range(rng.integers(2, 7)):
        bits, rate = int(_between(rng, 3_000, 20_000)), _between(rng, 80, 1_500)
        names = rng.integers(len(speeds), size=rng.integers(1, 8))
        types.append(
            ChainType(
                name=f"T{number}",
                rate=(rate, rate * _between(rng, 1.1, 4)),
                packet_bits=bits,
                deadline=_between(rng, 0.012, 0.08),
                percentile=percentile,
                priority=_between(rng, 1, spread),
                share=_between(rng, 1, 4),
                vnfs=tuple(
                    Vnf(name=f"VNF{n + 1}", cpu_pps=speeds[n], link_pps=1e9 / bits) for n in names
                ),
            )
        )
    return tuple(types)


def _pinned(
    requests: tuple[ChainRequest, ...],
    servers: list[int | str],
    by_name: bool,
    rng: np.random.Generator,
) -> list[ChainRequest]:
    """Give most VNFs a random part of the servers: the same for each name, or anew each time."""
    size = max(2, round(len(servers) * rng.uniform(0.15, 0.5)))
    known: dict[str, list[int | str] | None] = {}

    def pin(vnf: Vnf) -> Vnf:
        if not by_name or vnf.name not in known:
            chosen = [servers[n] for n in sorted(rng.permutation(len(servers))[:size])]
            known[vnf.name] = chosen if rng.random() < 0.8 else None
        return vnf.replace(servers=known[vnf.name])

    return [request.replace(vnfs=tuple(map(pin, request.vnfs))) for request in requests]


def _capacity(requests: list[ChainRequest], substrate: Substrate, flavour: float) -> float:
    """About how many such requests fit at once."""
    graph = substrate.graph
    taken, mbit = np.zeros((2, len(substrate.nodes))), 0.0
    for request in requests:
        moves = sum(vnf.servers is not None for vnf in request.vnfs)
        slots = 2 * len(request.vnfs) + 6 + 5 * moves
        rate = math.hypot(request.rate, 0.9 * slots / request.deadline)
        mbit += rate * request.packet_bits / 1e6
        for vnf in request.vnfs:
            hosts = [graph.position[name] for name in vnf.servers] if vnf.servers else graph.servers
            each = max(rate, flavour * vnf.cpu_pps) / len(hosts)
            taken[:, hosts] += np.array([[each / vnf.cpu_pps], [each / vnf.link_pps]])
    gateway = graph.link_bw[(graph.ends == substrate.gateway).any(axis=1)].sum()
    typical = np.quantile(taken.max(axis=0)[graph.servers], 0.75)
    return float(len(requests) / max(typical, mbit / gateway))


def draw_scenario(seed: int, family: Family | None = None) -> tuple[ChainWorkload, Calibration]:
    """Return a workload of at most `MOST_REQUESTS`, and its servers' speeds."""
    rng = np.random.default_rng([seed, 0xC4A1])
    family = _settled(family or Family(), rng)
    substrate = _substrate(family, rng)
    servers = [substrate.ids[server] for server in substrate.graph.servers]
    traffic = ChainTraffic(
        count=MOST_REQUESTS,
        types=PAPER_TYPES if family.paper_types else _types(rng),
        exact_mix=False,
        arrival_rate=_between(rng, 0.01, 100),
        pinned=int(rng.integers(2, 5)) if family.pinning == "groups" else None,
    )

    def draw(traffic: ChainTraffic) -> list[ChainRequest]:
        requests = draw_chains(traffic, substrate, seed)
        if family.pinning in ("names", "requests"):
            return _pinned(
                requests, servers, family.pinning == "names", np.random.default_rng(seed)
            )
        return list(requests)

    present = (family.load or 1.0) * _capacity(
        draw(traffic.replace(count=30)), substrate, family.flavour
    )
    count = present * rng.uniform(3, 6) if family.departures else present
    if count > MOST_REQUESTS:  # Less capacity keeps the load, in fewer requests.
        factor = count / MOST_REQUESTS
        traffic = traffic.replace(types=[_enlarged(each, factor) for each in traffic.types])
        substrate = substrate.replace(links=[e.replace(bw=e.bw / factor) for e in substrate.links])
        present, count = present * MOST_REQUESTS / count, MOST_REQUESTS
    requests = draw(
        traffic.replace(
            count=max(round(count), 8),
            exact_mix=bool(rng.random() < 0.5),
            lifetime=present / traffic.arrival_rate if family.departures else None,
        )
    )
    slow = [name for name in servers if family.slow_servers and rng.random() < 0.3]
    workload = ChainWorkload(
        name=f"random-s{seed}",
        substrate=substrate,
        prices=Prices(watt=_between(rng, 0.3, 3)),
        requests=tuple(requests),
        horizon=len(requests) if family.horizon else None,
    )
    return workload, Calibration(server_speed={str(name): rng.uniform(0.6, 1) for name in slow})


def _enlarged(service: ChainType, factor: float) -> ChainType:
    """Return `service` taking `factor` times as much of every server."""
    vnfs = [
        v.replace(cpu_pps=v.cpu_pps / factor, link_pps=v.link_pps / factor) for v in service.vnfs
    ]
    return service.replace(vnfs=vnfs)
