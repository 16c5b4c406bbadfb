"""Holu, as the SADDQN paper uses it: shared VNFs of fixed size on central servers."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import shortest_path

from slicebed.agent.chains.larac import larac
from slicebed.agent.chains.placer import ChainPlacer
from slicebed.agent.placer import Context, read_options
from slicebed.model.claims import chain_legs
from slicebed.model.delay import bounded_delay
from slicebed.model.placement import Instance, Outcome, Path, Placement
from slicebed.model.requests import ChainRequest
from slicebed.model.routing import route
from slicebed.model.schema import Flags, Floats, Record
from slicebed.model.sharing import Shared
from slicebed.model.substrate import Graph

LARGE, SMALL = 1 / 4, 1 / 64
"""The shares of a server's CPU that an instance holds."""

_ATTEMPTS = 8
_MOST_DISTANCES = 4_000_000


class Options(Record):
    large: str = "VNF1,VNF2"
    """The VNFs whose instances are `LARGE`."""


def closeness(graph: Graph) -> Floats:
    """Each node's closeness centrality, up to 1; on a very large graph, to a sample of nodes."""
    nodes = len(graph.is_server)
    links = csr_array((np.ones(len(graph.neighbours)), graph.neighbours, graph.first), (nodes,) * 2)
    sources = np.arange(0, nodes, 1 + nodes**2 // _MOST_DISTANCES)
    far = shortest_path(links, unweighted=True, indices=sources).clip(max=nodes).sum(axis=0)
    return np.asarray(far.min() / far)


class Holu(ChainPlacer):
    """First come, first served. It keeps few servers and switches on, and ignores priorities.

    Each VNF goes to the server of highest rank that has room: one with an instance to share, else
    one that is on, else any; among those the most central, and then the previous VNF's. A chain
    reserves the same rate in each of its instances, the least that meets its deadline. A new
    instance too small for that rate is made a whole multiple of its size.
    """

    def __init__(self, context: Context) -> None:
        self._large = read_options(Options, context.options, "holu").large.split(",")
        super().__init__(context)
        self._centrality = closeness(context.substrate.graph).round(9)
        self.warm_up()

    def forget(self) -> None:
        self._numbered = 0
        self._switched_on = np.zeros(len(self._centrality), np.bool_)

    def decide(self, request: ChainRequest) -> Outcome:
        chain, resources = self.sizer.chain(request), self.sizer.resources
        rate = max(
            math.floor(request.rate) + 1,
            math.ceil(min(2 * len(chain.cpu) / request.deadline, 1e16)),
        )
        # Hosts depend on the rate and the rate on the paths, so it is raised until both agree.
        for _ in range(_ATTEMPTS):
            hosts, instances = self._rank(request, chain.allowed & self.empty.reachable, rate)
            legs = self._legs(request, hosts, rate)
            paths = route(resources, legs) if hosts else None
            if paths is None:
                break
            slack = partial(self._slack, request, hosts, paths)
            if slack(rate) >= 0:
                paths = self._save_power(request, hosts, paths, rate)
                self._switched_on[[node for path in paths for node in path]] = True
                self._numbered = max(self._numbered, *(each.number + 1 for each in instances))
                return Placement(hosts, paths, self._booked(hosts, rate), instances)
            rate += bisect_left(range(rate, math.ceil(1 / chain.cpu.max()) + 1), 0.0, key=slack)
        return self.no_room(chain)

    def _booked(self, hosts: Sequence[int], rate: int) -> tuple[int, ...]:
        return tuple(math.ceil(rate / self.sizer.network.speeds[host]) for host in hosts)

    def _legs(
        self, request: ChainRequest, hosts: Sequence[int], rate: int
    ) -> list[tuple[int, int, float]]:
        return chain_legs(request, hosts, self._booked(hosts, rate), self.context.substrate)

    def _slack(
        self, request: ChainRequest, hosts: tuple[int, ...], paths: Sequence[Path], rate: int
    ) -> float:
        """The seconds that are left of the deadline if every VNF really runs at `rate`."""
        overhead = self.sizer.network.hop_overhead * sum(len(path) - 1 for path in paths)
        real = Placement(hosts, tuple(paths), (rate,) * len(hosts))
        return request.deadline - bounded_delay(request, real) - overhead

    def _rank(
        self, request: ChainRequest, allowed: Flags, rate: int
    ) -> tuple[tuple[int, ...], tuple[Instance, ...]]:
        """Choose a server and an instance for each VNF; none at all if one has no room."""
        network, running = self.sizer.network, dict(self.sizer.resources.instances)
        free_cpu, free_nic = network.free_cpu.copy(), network.free_nic.copy()
        on, booked = network.tenants > 0, np.ceil(rate / network.speeds)
        hosts: list[int] = []
        instances = []
        for vnf, may in zip(request.vnfs, allowed, strict=True):
            cpu, nic = booked / vnf.cpu_pps, booked / vnf.link_pps
            unit = LARGE if vnf.name in self._large else SMALL
            size, shared = np.ceil(cpu / unit) * unit, np.full(len(cpu), -1)
            for number, each in running.items():
                if each.name == vnf.name and each.reserved + cpu[each.host] <= each.cpu:
                    shared[each.host] = number
            rank = 4.0 * (shared >= 0) + 2.0 * on + self._centrality
            rank[hosts[-1:]] += 1e-10
            rank[~may | (nic > free_nic) | ((shared < 0) & (size > free_cpu))] = -1.0
            host = int(rank.argmax())
            if rank[host] < 0:
                return (), ()
            number = int(shared[host])
            if number < 0:
                number = max(self._numbered, max(running, default=-1) + 1)
                running[number] = Shared(vnf.name, host, float(size[host]))
                free_cpu[host] -= size[host]
            old = running[number]
            running[number] = Shared(old.name, host, old.cpu, old.reserved + cpu[host])
            free_nic[host], on[host] = free_nic[host] - nic[host], True
            hosts.append(host)
            instances.append(Instance(number, old.cpu))
        return tuple(hosts), tuple(instances)

    def _save_power(
        self, request: ChainRequest, hosts: tuple[int, ...], shortest: tuple[Path, ...], rate: int
    ) -> tuple[Path, ...]:
        """Reroute each leg over as few unused switches as the delay that is left allows."""
        resources, paths = self.sizer.resources, list(shortest)
        legs, room = self._legs(request, hosts, rate), resources.free_bw.copy()
        asleep = (resources.forwards & ~self._switched_on).astype(np.float64)
        per_hop = 2 / rate + self.sizer.network.hop_overhead

        def book(leg: int, sign: int) -> None:
            for hop in pairwise(paths[leg]):
                room[resources.channel(*hop)] -= sign * legs[leg][2]

        for leg in range(len(legs)):
            book(leg, 1)
        for leg, path in enumerate(shortest):
            if asleep[list(path)].any():
                book(leg, -1)
                # The first leg has no modelled delay, and gets no detour.
                spare = self._slack(request, hosts, paths, rate) / per_hop if leg else 0
                most = len(path) - 1 + int(max(spare, 0))
                paths[leg] = larac(self.sizer.network, room, legs[leg], asleep, most) or path
                book(leg, 1)
                asleep[list(paths[leg])] = 0.0
        return tuple(paths)
