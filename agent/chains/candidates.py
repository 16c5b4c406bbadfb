"""The placements among which the network chooses: the cheapest one under each of four tariffs."""

from typing import NamedTuple

import numpy as np

from slicebed.agent.chains.pools import CPU, IN, NIC, OUT, ROWS, Pools, add_use
from slicebed.agent.chains.search import search, tightest_fit
from slicebed.model.jit import inner, kernel
from slicebed.model.schema import Flags, Floats, Ints
from slicebed.model.sizing import Sizer
from slicebed.model.sizing_routes import Chain, Network, Routes, Tariff

# Prices of a whole CPU, interface or link, where the scarcest part of a server costs about 1. With
# less, sizing would spend plentiful capacity so freely that it became the bottleneck.
_BASE = 0.1
_HOT_LINK = 0.5  # more for a link that fills as fast as the fullest pool
_HOT_SERVER = 0.15  # likewise for a server, as a share of its price, when spreading
_EMPTY_SERVER = 0.02  # more for an empty server, as a share of its price, when packing
_STRANDING = 0.3  # shifts the price to the scarcer of a server's CPU and interface


class Candidate(NamedTuple):
    """Hosts on which a chain fits, with what it would take and cost there."""

    hosts: Ints
    tariff: Tariff  # under which it is sized
    rates: Floats  # booked
    use: Floats  # of each row of the pools
    resource_cost: float
    power_cost: float
    strain: float  # where named sets overlap, its cost under the tariff that spreads chains


@inner
def _heat(free: float, filled: float) -> float:
    """About 1 for a resource as full as the fullest pool, and soon 0 for an emptier one."""
    return min((1.0 - free) / (0.2 + 0.8 * filled), 1.3) ** 4


@kernel
def _scarcity_tariff(
    network: Network, members: Flags, cuts: Flags, prices: Floats, filled: float, spreading: bool
) -> Tariff:
    """Turn prices of rows into a tariff that packs chains on full servers, or spreads them."""
    nodes, channels = members.shape[1], cuts.shape[1]
    cpu, nic, tolls = np.full(nodes, _BASE), np.full(nodes, _BASE), np.empty(channels)
    for channel in range(channels):
        total = max(network.total_bw[channel], 1e-9)
        heat = _heat(network.free_bw[channel] / total, filled)
        tolls[channel] = (_BASE + _HOT_LINK * heat) / total
    for pool in range(len(members)):
        for server in network.servers:
            cpu[server] += members[pool, server] * prices[ROWS * pool + CPU]
            nic[server] += members[pool, server] * prices[ROWS * pool + NIC]
        for channel in range(channels):
            tolls[channel] += cuts[pool, channel] * prices[ROWS * pool + OUT]
            tolls[channel] += cuts[pool, channel ^ 1] * prices[ROWS * pool + IN]
    for server in network.servers:
        free_cpu, free_nic = network.free_cpu[server], network.free_nic[server]
        hot = spreading * _HOT_SERVER * max(cpu[server], nic[server])
        skew = _STRANDING * (free_nic - free_cpu) * min(cpu[server], nic[server])
        empty = (not spreading) * _EMPTY_SERVER * min(free_cpu, free_nic)
        factor = network.speeds[server] * (1.0 + empty)
        cpu[server] = factor * (cpu[server] + skew + hot * _heat(free_cpu, filled))
        nic[server] = factor * (nic[server] - skew + hot * _heat(free_nic, filled))
    nothing = np.zeros(nodes)
    return Tariff(cpu, nic, nothing, nothing, tolls)


@kernel
def _bill(
    tariff: Tariff, tenants: Ints, chain: Chain, hosts: Ints, rates: Floats, routes: Routes
) -> tuple[float, float]:
    """Return what a placed chain pays for resources, and for switching servers on."""
    resources = power = 0.0
    for hop in range(routes.starts[1]):
        resources += tariff.tolls[routes.channels[hop]] * chain.mbit * chain.rate
    for j, host in enumerate(hosts):
        each = tariff.cpu[host] * chain.cpu[j] + tariff.nic[host] * chain.nic[j]
        for hop in range(routes.starts[j + 1], routes.starts[j + 2]):
            each += (
                tariff.hop[host] * chain.nic[j] + tariff.tolls[routes.channels[hop]] * chain.mbit
            )
        resources += each * rates[j]
        asleep = tenants[host] == 0
        for i in range(j):
            asleep &= hosts[i] != host
        power += asleep * tariff.power[host]
    return resources, power


def candidates(
    sizer: Sizer, pools: Pools, prices: Floats, filled: float, chain: Chain, *, calm: bool
) -> list[Candidate]:
    """Return up to four placements of `chain`; `prices` say which rows of `pools` are scarce.

    `filled` is the share that is taken of the fullest row.

    They take the least scarce capacity, on full servers or on empty ones, or cost the least money,
    with power or without. While it is `calm`, only money counts. The list is empty if the chain
    fits nowhere.
    """
    network, members, cuts = sizer.network, pools.members, pools.cuts
    spread = _scarcity_tariff(network, members, cuts, prices, filled, True)
    cheap = tightest_fit(network, sizer.money)
    tariffs = [cheap._replace(power=spread.power)]
    if not calm:
        tariffs[:0] = _scarcity_tariff(network, members, cuts, prices, filled, False), spread
    found: list[Candidate] = []
    for tariff in (*tariffs, cheap):
        if tariff is cheap and not any(each.power_cost for each in found):
            break
        hosts, rates = np.zeros(len(chain.cpu), np.int64), np.empty(len(chain.cpu))
        fits, routes = search(network, chain, tariff, hosts, rates)
        if fits:
            placed, use = (chain, hosts, rates, routes), np.zeros(len(prices))
            add_use(members, cuts, network.speeds, *placed, use)
            money = _bill(sizer.money, network.tenants, *placed)
            strain = _bill(spread, network.tenants, *placed)[0] if pools.overlapping else 1.0
            found.append(Candidate(hosts, tariff, rates, use, *money, strain))
        elif tariff is spread and not found:
            break
    return found
