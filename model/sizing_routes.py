"""From a chain's hosts to its routes and its sizing problem, in arrays."""

from typing import NamedTuple

import numpy as np

from slicebed.model.jit import inner, kernel, subroutine
from slicebed.model.routing import shortest_path
from slicebed.model.schema import Flags, Floats, Ints
from slicebed.model.sizing_flavours import flavoured_rates
from slicebed.model.sizing_relaxed import Problem, overdraft
from slicebed.model.sizing_whole import least_cost_rates

_ROUNDING = 1e-11  # well within the ledger's tolerance


class Network(NamedTuple):
    """A substrate with what is free on it; see `Resources` and `Graph`."""

    first: Ints
    neighbours: Ints
    channels: Ints
    forwards: Flags
    servers: Ints
    gateway: int
    free_cpu: Floats
    free_nic: Floats
    free_bw: Floats
    total_bw: Floats
    tenants: Ints
    speeds: Floats
    hop_overhead: float
    flavour: float  # the smallest share of a CPU that a VNF may get; 0 allows any rate


class Chain(NamedTuple):
    """A request of K VNFs."""

    rate: float
    deadline: float
    share: float  # of the packets that must be on time; 0 bounds the mean instead
    mbit: float  # in one packet
    cpu: Floats  # (K,) the share of a server's CPU that one packet/s takes
    nic: Floats  # (K,) likewise of its interface
    allowed: Flags  # (K, nodes)


class Tariff(NamedTuple):
    """Prices, in money or in priority. The first four have one entry for each node."""

    cpu: Floats  # of a whole server's CPU
    nic: Floats  # of its whole interface
    hop: Floats  # of carrying all that its interface can send over one link
    power: Floats  # of switching it on
    tolls: Floats  # of one Mbit/s on each channel


class Routes(NamedTuple):
    """The hops of a chain's K + 1 legs, end to end. Leg i is `[starts[i]:starts[i + 1]]`."""

    starts: Ints
    heads: Ints  # the node that each hop leads to
    channels: Ints


type PlainRoutes = tuple[Ints, Ints, Ints]
"""`Routes`, as a kernel may return them."""


@inner
def route_chain(network: Network, chain: Chain, hosts: Ints, rates: Floats) -> Routes:
    """Route each leg in the room that the earlier ones leave. `starts` is empty if one has none."""
    first, neighbours, channels = network.first, network.neighbours, network.channels
    room = network.free_bw.copy()
    starts, hops = np.zeros(len(hosts) + 2, np.int64), np.empty((2, 64), np.int64)
    count, start = 0, network.gateway
    for leg in range(len(hosts) + 1):
        end = hosts[leg] if leg < len(hosts) else network.gateway
        demand = chain.mbit * (rates[leg - 1] if leg else chain.rate)
        if end != start:
            path = shortest_path(
                first, neighbours, channels, network.forwards, room, start, end, demand
            )
            if len(path) == 0:
                return Routes(starts[:0], hops[0, :0], hops[1, :0])
            if count + len(path) > hops.shape[1]:
                longer = np.empty((2, 2 * (count + len(path))), np.int64)
                for hop in range(count):
                    longer[0, hop], longer[1, hop] = hops[0, hop], hops[1, hop]
                hops = longer
            for step in range(1, len(path)):
                entry = first[path[step - 1]]
                while neighbours[entry] != path[step]:
                    entry += 1
                room[channels[entry]] -= demand
                hops[0, count], hops[1, count] = path[step], channels[entry]
                count += 1
        starts[leg + 1], start = count, end
    return Routes(starts, hops[0, :count], hops[1, :count])


@inner
def _first(values: Ints, value: int) -> int:
    position = 0
    while values[position] != value:
        position += 1
    return position


@subroutine
def sizing_problem(
    network: Network, chain: Chain, tariff: Tariff, hosts: Ints, routes: Routes
) -> Problem:
    """Pose the sizing of a routed chain. A resource that it meets twice has one limit."""
    count, hops = len(hosts), len(routes.channels)
    stages, speeds, weights = np.empty(count), np.empty(count), np.empty(count)
    use, room = np.zeros((2 * count + hops, count)), np.ones(2 * count + hops)
    for j, host in enumerate(hosts):
        links = routes.starts[j + 2] - routes.starts[j + 1]
        stages[j], speeds[j] = 2.0 * max(links, 1), network.speeds[host]
        weights[j] = tariff.cpu[host] * chain.cpu[j]
        weights[j] += (tariff.nic[host] + links * tariff.hop[host]) * chain.nic[j]
        limit = 2 * _first(hosts, host)
        use[limit, j], room[limit] = chain.cpu[j], network.free_cpu[host] + _ROUNDING
        use[limit + 1, j], room[limit + 1] = chain.nic[j], network.free_nic[host] + _ROUNDING
    for leg in range(count + 1):
        for hop in range(routes.starts[leg], routes.starts[leg + 1]):
            channel = routes.channels[hop]
            limit = 2 * count + _first(routes.channels, channel)
            if limit == 2 * count + hop:
                room[limit] = network.free_bw[channel] + _ROUNDING
            if leg:
                use[limit, leg - 1] += chain.mbit
                weights[leg - 1] += tariff.tolls[channel] * chain.mbit
            else:
                room[limit] -= chain.mbit * chain.rate
    budget = chain.deadline - network.hop_overhead * hops
    return Problem(chain.rate, budget, chain.share, stages, speeds, weights, use, room)


@kernel
def fit_chain(
    network: Network, chain: Chain, tariff: Tariff, hosts: Ints, effort: int, rates: Floats
) -> tuple[bool, PlainRoutes]:
    """Route a chain over `hosts` and fill in its rates. Returns whether it fits, and the routes.

    After a failure `rates` holds those that it would have needed, or zeros if none would do.
    """
    rates[:] = np.floor(chain.rate) + 1.0
    fits, routes = False, route_chain(network, chain, hosts, rates)
    # Routing needs the rates, and sizing the routes: a second round avoids links too thin for them.
    for last in (False, True):
        if len(routes.starts) == 0:
            break
        problem = sizing_problem(network, chain, tariff, hosts, routes)
        if network.flavour:
            fits = flavoured_rates(problem, chain.cpu, network.flavour, rates)
        else:
            fits = least_cost_rates(problem, effort, rates)
        if fits or last or not _link_overdrawn(problem, rates):
            break
        routes = route_chain(network, chain, hosts, rates)
    return fits, (routes.starts, routes.heads, routes.channels)


@inner
def _link_overdrawn(problem: Problem, rates: Floats) -> bool:
    for limit in range(2 * len(rates), len(problem.room)):
        if overdraft(problem, limit, rates) > 0.0:
            return True
    return False
