"""Routing and sizing: what turns a chain's hosts into a placement."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Literal

import numpy as np

from slicebed.model.bsagd import LONGEST, bsagd_rates
from slicebed.model.calibration import Calibration
from slicebed.model.errors import InputError
from slicebed.model.ledger import Resources
from slicebed.model.placement import Outcome, Placement, Rejection
from slicebed.model.requests import ChainRequest
from slicebed.model.schema import Flags, Floats, Id, Ints
from slicebed.model.sizing_routes import (
    Chain,
    Network,
    Routes,
    Tariff,
    fit_chain,
    sizing_problem,
)
from slicebed.model.sizing_whole import EXACT
from slicebed.model.workload import Prices

type Allocator = Literal["exact", "bsagd"]


class Sizer:
    """Routes and sizes chains within the live `resources` of one ledger.

    It books more on a server that `calibration` knows to be slow. With a `flavour`, each VNF gets
    that share of a server's CPU times a power of two.
    """

    def __init__(
        self,
        resources: Resources,
        prices: Prices | None = None,
        calibration: Calibration | None = None,
        allocator: Allocator = "exact",
        flavour: float = 0.0,
    ) -> None:
        prices, calibration = prices or Prices(), calibration or Calibration()
        substrate, graph = resources.substrate, resources.substrate.graph
        self.resources, self.allocator = resources, allocator
        self.network = Network(
            graph.first,
            graph.neighbours,
            resources.channels,
            resources.forwards,
            graph.servers,
            substrate.gateway,
            resources.free_cpu,
            resources.free_nic,
            resources.free_bw,
            resources.total_bw,
            resources.tenants,
            calibration.speeds(substrate),
            float(calibration.hop_overhead),
            float(flavour),
        )
        cpu, hop = prices.mips * graph.cpu, prices.mbps * graph.nic
        # Where nothing has a price, the cheapest rates should still be the smallest.
        token = np.full(len(cpu), 1e-9 * (max(cpu.max(), hop.max()) or 1.0))
        no_tolls = np.zeros(len(resources.free_bw))
        self.money = Tariff(cpu + token, token, hop, prices.watt * graph.watts, no_tolls)
        """The costs of Eq. 9–12."""
        self._allowed = lru_cache(maxsize=64)(self._allowed_anew)

    @cached_property
    def reachable(self) -> Flags:
        """The nodes to which links of any capacity lead from the gateway."""
        network = self.network
        reached, queue = np.zeros(len(network.forwards), dtype=np.bool_), [network.gateway]
        for node in queue:
            entries = slice(network.first[node], network.first[node + 1])
            others = network.neighbours[entries][network.total_bw[network.channels[entries]] > 0]
            queue += others[network.forwards[others] & ~reached[others]].tolist()
            reached[others] = True
        return reached

    def chain(self, request: ChainRequest) -> Chain:
        """Return `request` as the kernels take it."""
        vnfs = request.vnfs
        return Chain(
            float(request.rate),
            float(request.deadline),
            (request.percentile or 0.0) / 100,
            request.packet_bits / 1e6,
            np.array([1 / vnf.cpu_pps for vnf in vnfs]),
            np.array([1 / vnf.link_pps for vnf in vnfs]),
            self._allowed(tuple([vnf.servers for vnf in vnfs])),
        )

    def fit(
        self, chain: Chain, hosts: Ints, tariff: Tariff | None = None, effort: int = EXACT
    ) -> Outcome:
        """Route `chain` over `hosts`, with the whole rates of least cost under `tariff`.

        The search for whole rates settles for the best found after `effort` nodes.
        """
        tariff = self.money if tariff is None else tariff
        rates = np.empty(len(hosts))
        fits, hops = fit_chain(self.network, chain, tariff, hosts, effort, rates)
        routes = Routes(*hops)
        if not fits:
            return Rejection(self._shortage(chain, hosts, routes, rates))
        if self.allocator == "bsagd":
            if len(hosts) > LONGEST:
                return Rejection(f"BSAGD sizes chains of up to {LONGEST} VNFs, not {len(hosts)}")
            problem = sizing_problem(self.network, chain, tariff, hosts, routes)
            if not bsagd_rates(problem, rates):
                return Rejection("BSAGD found no rates that meet the deadline in the room left")
        walk = (self.network.gateway, *routes.heads.tolist())
        paths = [walk[start : end + 1] for start, end in pairwise(routes.starts.tolist())]
        return Placement(tuple(hosts.tolist()), tuple(paths), tuple(map(int, rates.tolist())))

    def _allowed_anew(self, named: tuple[tuple[Id, ...] | None, ...]) -> Flags:
        graph = self.resources.substrate.graph
        allowed = np.zeros((len(named), len(graph.is_server)), dtype=np.bool_)
        for row, names in zip(allowed, named, strict=True):
            row[graph.servers if names is None else [graph.position[name] for name in names]] = True
        return allowed

    def _shortage(self, chain: Chain, hosts: Ints, routes: Routes, rates: Floats) -> str:
        """Say why `chain` does not fit on `hosts`, given the `rates` that it would need."""
        deadline = f"the deadline of {chain.deadline * 1e3:g} ms"
        if not rates.all() or (rates * np.maximum(chain.cpu, chain.nic)).max() > 1:
            return f"{deadline} cannot be met at {chain.rate:g} packets/s, even on an empty server"
        if len(routes.starts) == 0:
            return f"no path through its servers has room for the rates that {deadline} needs"
        parts = (
            ("CPU", chain.cpu, self.network.free_cpu),
            ("interface", chain.nic, self.network.free_nic),
        )
        for host in hosts.tolist():
            for part, use, free in parts:
                if (need := (rates * use)[hosts == host].sum()) > free[host]:
                    name = self.resources.substrate.ids[host]
                    left = f"{free[host]:.1%} is free"
                    return f"{deadline} needs {need:.1%} of the {part} of {name}, and {left}"
        return f"the links between its servers have no room for the rates that {deadline} needs"


def place_on(
    hosts: Sequence[int],
    request: ChainRequest,
    resources: Resources,
    prices: Prices | None = None,
    calibration: Calibration | None = None,
) -> Outcome:
    """Route `request` over `hosts`, one for each VNF, and give it the whole rates of least cost.

    Hosts are positions in the substrate. If the chain does not fit there, the `Rejection` says why.
    """
    if len(hosts) != len(request.vnfs):
        raise InputError(f"{len(request.vnfs)} VNFs need as many hosts, not {len(hosts)}")
    sizer = Sizer(resources, prices, calibration)
    chain, ids = sizer.chain(request), resources.substrate.ids
    for vnf, host, allowed in zip(request.vnfs, hosts, chain.allowed, strict=True):
        if host not in range(len(ids)):
            raise InputError(f"the host {host!r} is not the position of a node")
        if not allowed[host]:
            return Rejection(f"{vnf.name} may not run on {ids[host]}")
    return sizer.fit(chain, np.array(hosts, dtype=np.int64))
