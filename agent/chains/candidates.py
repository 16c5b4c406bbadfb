"""The placements among which the network chooses: the cheapest one under each of four tariffs."""

from typing import NamedTuple

import numpy as np

from slicebed.agent.chains.features import MOST_CANDIDATES
from slicebed.agent.chains.pools import CPU, IN, NIC, OUT, ROWS, Pools, add_use
from slicebed.agent.chains.search import search, tightest_fit
from slicebed.model.jit import inner, kernel, subroutine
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
_PACKED, _SPREAD, _CHEAP, _THRIFTY = range(MOST_CANDIDATES)  # Only the last counts power.


class Candidates(NamedTuple):
    """Placements of one chain, with what each would take and cost. Each has a row in each array."""

    hosts: Ints
    rates: Floats  # booked
    uses: Floats  # of each row of the pools
    bills: Floats  # the strain, the cost of resources, and the cost of power
    prices: Floats  # (candidates, 4, nodes)
    tolls: Floats  # (candidates, channels)

    def tariff(self, number: int) -> Tariff:
        """The tariff under which one was found, and is to be sized."""
        cpu, nic, hop, power = self.prices[number]
        return Tariff(cpu, nic, hop, power, self.tolls[number])


@inner
def _heat(free: float, filled: float) -> float:
    """About 1 for a resource as full as the fullest pool, and soon 0 for an emptier one."""
    return min((1.0 - free) / (0.2 + 0.8 * filled), 1.3) ** 4


@subroutine
def _scarcity_tariff(
    network: Network, members: Flags, cuts: Flags, prices: Floats, filled: float, spreading: float
) -> Tariff:
    """Turn prices of rows into a tariff that packs chains on full servers (0) or spreads (1)."""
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
        empty = (1.0 - spreading) * _EMPTY_SERVER * min(free_cpu, free_nic)
        factor = network.speeds[server] * (1.0 + empty)
        cpu[server] = factor * (cpu[server] + skew + hot * _heat(free_cpu, filled))
        nic[server] = factor * (nic[server] - skew + hot * _heat(free_nic, filled))
    nothing = np.zeros(nodes)
    return Tariff(cpu, nic, nothing, nothing, tolls)


@subroutine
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


@inner
def _keep(tariff: Tariff, prices: Floats, tolls: Floats) -> None:
    for part, values in enumerate((tariff.cpu, tariff.nic, tariff.hop, tariff.power)):
        for node in range(len(values)):
            prices[part, node] = values[node]
    for channel in range(len(tolls)):
        tolls[channel] = tariff.tolls[channel]


@kernel
def _find(
    network: Network,
    money: Tariff,
    members: Flags,
    cuts: Flags,
    overlapping: bool,
    scarcity: Floats,
    capacity: Floats,
    chain: Chain,
    calm: bool,
) -> tuple[Ints, Floats, Floats, Floats, Floats, Floats]:
    filled = 0.0
    for row in range(len(scarcity)):
        filled = max(filled, 1.0 - (capacity[1, row] + 1e-9) / (capacity[0, row] + 1e-9))
    most, length, nodes = MOST_CANDIDATES, len(chain.cpu), members.shape[1]
    hosts, rates = np.zeros((most, length), np.int64), np.empty((most, length))
    uses, bills = np.zeros((most, len(scarcity))), np.ones((most, 3))
    prices, tolls = np.empty((most, 4, nodes)), np.empty((most, cuts.shape[1]))
    spread = _scarcity_tariff(network, members, cuts, scarcity, filled, 1.0)
    cheap, n, wakes = tightest_fit(network, money), 0, False
    for aim in range(_CHEAP if calm else _PACKED, _THRIFTY + 1):
        if aim == _PACKED:
            tariff = _scarcity_tariff(network, members, cuts, scarcity, filled, 0.0)
        elif aim == _SPREAD:
            tariff = spread
        elif aim == _CHEAP:
            tariff = Tariff(cheap.cpu, cheap.nic, cheap.hop, spread.power, cheap.tolls)
        elif wakes:
            tariff = cheap
        else:
            break
        fits, hops = search(network, chain, tariff, hosts[n], rates[n])
        if fits:
            placed = chain, hosts[n], rates[n], Routes(*hops)
            add_use(members, cuts, network.speeds, *placed, uses[n])
            if overlapping:
                bills[n, 0] = _bill(spread, network.tenants, *placed)[0]
            bills[n, 1], bills[n, 2] = _bill(money, network.tenants, *placed)
            _keep(tariff, prices[n], tolls[n])
            n, wakes = n + 1, wakes or bills[n, 2] > 0.0
        elif aim == _SPREAD and n == 0:
            break
    return hosts[:n], rates[:n], uses[:n], bills[:n], prices[:n], tolls[:n]


def candidates(
    sizer: Sizer, pools: Pools, scarcity: Floats, capacity: Floats, chain: Chain, *, calm: bool
) -> Candidates:
    """Return up to four placements of `chain`, or none if it fits nowhere.

    They take the least scarce capacity, on full servers or on empty ones, or cost the least money,
    with power or without. `scarcity` prices the rows of `pools`; while it is `calm`, only money
    counts. Where named sets overlap, a candidate's strain is its cost under the tariff that spreads
    chains, and otherwise 1.
    """
    layout = pools.members, pools.cuts, pools.overlapping
    return Candidates(*_find(sizer.network, sizer.money, *layout, scarcity, capacity, chain, calm))
