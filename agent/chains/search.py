"""The cheapest hosts for a chain under a tariff: a shortest path through one layer for each VNF.

A link costs what the traffic pays on it, plus the faster rates that make up for the delay of the
switch behind it. Each layer keeps one way to each server, so the time is linear in the substrate.
"""

import math

import numpy as np

from slicebed.model.jit import inner, kernel, leaf, subroutine
from slicebed.model.schema import Floats, Ints
from slicebed.model.sizing_flavours import flavoured_rates
from slicebed.model.sizing_relaxed import Problem, unlimited_optimum
from slicebed.model.sizing_routes import Chain, Network, PlainRoutes, Tariff, fit_chain
from slicebed.model.sizing_whole import QUICK

_ATTEMPTS = 4
# The least price of a server's CPU, as a share of that of its traffic over one link. Where CPU is
# almost free, the cheapest rates take whole servers to save a little traffic.
_LEAST_CPU_PRICE = 0.25


@kernel
def estimate_rates(network: Network, chain: Chain, tariff: Tariff, rates: Floats) -> float:
    """Fill in the rates of a chain that moves only where it must; return the price of delay."""
    count = len(rates)
    stages, weights = np.full(count, 4.0), np.full(count, math.inf)
    for j in range(count):
        for server in network.servers:
            if chain.allowed[j, server]:
                price = tariff.cpu[server] * chain.cpu[j] + tariff.nic[server] * chain.nic[j]
                weights[j] = min(weights[j], price / network.speeds[server])
                if j + 1 < count and chain.allowed[j + 1, server]:
                    stages[j] = 2.0
    no_limits = np.empty((0, count)), np.empty(0)
    problem = Problem(
        chain.rate, chain.deadline, chain.share, stages, np.ones(count), weights, *no_limits
    )
    price = unlimited_optimum(problem, weights, rates)
    if network.flavour:
        flavoured_rates(problem, chain.cpu, network.flavour, rates)
    return price


@inner
def _spread(
    network: Network,
    tolls: Floats,
    mbit: float,
    per_link: Floats,
    per_switch: float,
    leaving: Floats,
    arriving: Floats,
    origins: Ints,
) -> None:
    """Fill in the least cost of `arriving` at each node from another, and from which of `origins`.

    `leaving` is the cost so far at each node, and `per_link` what a hop costs traffic from there.
    """
    first, neighbours, channels = network.first, network.neighbours, network.channels
    forwards, free_bw = network.forwards, network.free_bw
    nodes = len(leaving)
    queue, queued = np.empty(nodes + 1, np.int64), np.zeros(nodes, np.bool_)
    head = tail = 0
    for node in range(nodes):
        arriving[node] = math.inf
        if leaving[node] < math.inf:
            queue[tail] = node
            tail += 1
    while head != tail:
        node = queue[head]
        head = head + 1 if head < nodes else 0
        queued[node] = False
        origin = origins[node] if forwards[node] else node
        cost = (arriving[node] + per_switch if forwards[node] else leaving[node]) + per_link[origin]
        for entry in range(first[node], first[node + 1]):
            other, channel = neighbours[entry], channels[entry]
            total = cost + tolls[channel] * mbit
            if total < arriving[other] and other != origin and free_bw[channel] >= mbit:
                arriving[other], origins[other] = total, origin
                if forwards[other] and not queued[other]:
                    queue[tail], queued[other] = other, True
                    tail = tail + 1 if tail < nodes else 0


@leaf
def _hosting(
    network: Network,
    chain: Chain,
    tariff: Tariff,
    rates: Floats,
    before: Ints,
    j: int,
    server: int,
    previous: int,
) -> float:
    """The cost of VNF j on `server`, after the way that led to `previous`; infinite if no room."""
    slowness = 1.0 / network.speeds[server]
    cpu, nic = rates[j] * chain.cpu[j] * slowness, rates[j] * chain.nic[j] * slowness
    cost = tariff.cpu[server] * cpu + tariff.nic[server] * nic
    asleep = network.tenants[server] == 0
    for i in range(j - 1, -1, -1):
        if previous == server:
            cpu += rates[i] * chain.cpu[i] * slowness
            nic += rates[i] * chain.nic[i] * slowness
            asleep = False
        previous = before[i, previous]
    if cpu > network.free_cpu[server] + 1e-9 or nic > network.free_nic[server] + 1e-9:
        return math.inf
    return float(cost + tariff.power[server] * asleep)


@inner
def cheapest_hosts(
    network: Network,
    chain: Chain,
    tariff: Tariff,
    rates: Floats,
    delay_price: float,
    hosts: Ints,
) -> bool:
    """Fill in hosts with room for `rates`; False if none are found."""
    count, nodes = chain.allowed.shape
    tolls = tariff.tolls
    before, origins = np.empty((count, nodes), np.int64), np.empty(nodes, np.int64)
    leaving, arriving, per_link = np.full(nodes, math.inf), np.empty(nodes), np.empty(nodes)
    leaving[network.gateway] = 0.0
    per_link[network.gateway] = overhead = delay_price * network.hop_overhead
    _spread(network, tolls, chain.mbit * chain.rate, per_link, 0.0, leaving, arriving, origins)
    leaving[network.gateway] = math.inf
    for j in range(count):
        for server in network.servers:
            stayed, leaving[server] = leaving[server], math.inf
            if not chain.allowed[j, server]:
                continue
            for cost, previous in ((stayed, server), (arriving[server], origins[server])):
                if cost < leaving[server]:
                    cost += _hosting(network, chain, tariff, rates, before, j, server, previous)
                    if cost < leaving[server]:
                        leaving[server], before[j, server] = cost, previous
            per_link[server] = tariff.hop[server] * rates[j] * chain.nic[j] + overhead
        per_switch = 2.0 * delay_price / rates[j]
        mbit = chain.mbit * rates[j]
        _spread(network, tolls, mbit, per_link, per_switch, leaving, arriving, origins)
    if math.isinf(arriving[network.gateway]):
        return False
    server = origins[network.gateway]
    for j in range(count - 1, -1, -1):
        hosts[j], server = server, before[j, server]
    return True


@kernel
def search(
    network: Network, chain: Chain, tariff: Tariff, hosts: Ints, rates: Floats
) -> tuple[bool, PlainRoutes]:
    """Fill in cheap hosts and their rates. Returns whether they fit, and their routes.

    The rates depend on the hosts, so it starts from low estimates and raises them where the
    hosts found prove too small.
    """
    estimates = np.empty(len(hosts))
    delay_price = estimate_rates(network, chain, tariff, estimates)
    fits, routes = False, (hosts[:0], hosts[:0], hosts[:0])
    for _ in range(_ATTEMPTS if estimates[0] > 0.0 else 0):
        if not cheapest_hosts(network, chain, tariff, estimates, delay_price, hosts):
            break
        fits, routes = fit_chain(network, chain, tariff, hosts, QUICK, rates)
        if fits:
            break
        for j in range(len(hosts)):
            estimates[j] = max(1.005 * estimates[j], rates[j] * network.speeds[hosts[j]])
    return fits, routes


@subroutine
def tightest_fit(network: Network, money: Tariff) -> Tariff:
    """Return the tariff `money`, with ties settled for the server that has least room."""
    nudge = 1.0 + 1e-4 * np.minimum(network.free_cpu, network.free_nic)
    cpu = np.maximum(money.cpu, _LEAST_CPU_PRICE * money.hop)
    return Tariff(cpu * nudge, money.nic * nudge, money.hop, money.power, money.tolls)
