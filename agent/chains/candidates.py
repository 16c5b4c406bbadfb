"""The placements among which the network chooses: the cheapest one under each of four tariffs."""

import os
from typing import NamedTuple

import numpy as np

from slicebed.agent.chains.pools import CPU, IN, NIC, OUT, ROWS, Pools, add_use
from slicebed.agent.chains.search import search, tightest_fit
from slicebed.model.jit import kernel
from slicebed.model.schema import Flags, Floats, Ints
from slicebed.model.sizing import Sizer
from slicebed.model.sizing_routes import Chain, Network, Routes, Tariff

TUNE = np.array([float(x) for x in os.environ.get("TUNE", "0.03,0.02,0.3,0.1,0.3").split(",")])


class Candidate(NamedTuple):
    """Hosts on which a chain fits, with what it would take and cost there."""

    hosts: Ints
    tariff: Tariff  # under which it is sized
    rates: Floats  # booked
    use: Floats  # of each row of the pools
    resource_cost: float
    power_cost: float
    strain: float  # its cost under the tariff that avoids full servers and links


@kernel
def _scarcity_tariff(
    network: Network,
    members: Flags,
    cuts: Flags,
    prices: Floats,
    packing: float,
    spreading: float,
    tune: Floats,
) -> Tariff:
    """Turn prices of rows, about 1 for a server in all, into a tariff.

    `packing` is the surcharge on an empty server, and `spreading` that on a full CPU or interface.
    """
    nodes, channels = members.shape[1], cuts.shape[1]
    cpu, nic, tolls = np.full(nodes, tune[0]), np.full(nodes, tune[0]), np.empty(channels)
    for channel in range(channels):
        total = max(network.total_bw[channel], 1e-9)
        tolls[channel] = (0.002 + tune[3] * (1.0 - network.free_bw[channel] / total) ** 4) / total
    for pool in range(len(members)):
        for server in network.servers:
            cpu[server] += members[pool, server] * prices[ROWS * pool + CPU]
            nic[server] += members[pool, server] * prices[ROWS * pool + NIC]
        for channel in range(channels):
            tolls[channel] += cuts[pool, channel] * prices[ROWS * pool + OUT]
            tolls[channel] += cuts[pool, channel ^ 1] * prices[ROWS * pool + IN]
    for server in network.servers:
        free_cpu, free_nic = network.free_cpu[server], network.free_nic[server]
        level = max(cpu[server], nic[server])
        # Taking the scarcer of a server's two resources strands the other.
        skew = tune[4] * (free_nic - free_cpu) * min(cpu[server], nic[server])
        factor = network.speeds[server] * (1.0 + packing * min(free_cpu, free_nic))
        cpu[server] = factor * (cpu[server] + skew + spreading * level * (1.0 - free_cpu) ** 4)
        nic[server] = factor * (nic[server] - skew + spreading * level * (1.0 - free_nic) ** 4)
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
    sizer: Sizer, pools: Pools, prices: Floats, chain: Chain, *, calm: bool
) -> list[Candidate]:
    """Return up to four placements of `chain`; `prices` say which rows of `pools` are scarce.

    They take the least scarce capacity, on full servers or on empty ones, or cost the least money,
    with power or without. While it is `calm`, only money counts. The list is empty if the chain
    fits nowhere.
    """
    network, members, cuts = sizer.network, pools.members, pools.cuts
    spread = _scarcity_tariff(network, members, cuts, prices, 0.0, TUNE[2], TUNE)
    cheap = tightest_fit(network, sizer.money)
    tariffs = [cheap._replace(power=spread.power)]
    if not calm:
        tariffs[:0] = _scarcity_tariff(network, members, cuts, prices, TUNE[1], 0.0, TUNE), spread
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
            strain, _ = _bill(spread, network.tenants, *placed)
            found.append(Candidate(hosts, tariff, rates, use, *money, strain))
        elif tariff is spread and not found:
            break
    return found
