"""The bottlenecks of a substrate, in few enough rows to price them at every decision.

A pool is a set of servers: all of them, those that some VNF names, or a union of such sets that
overlap. Each pool has four rows: its CPU and its interfaces, both in servers of full speed, and
the Mbit/s out of it and into it, across the narrowest cut between it and the other hosts.
"""

import numpy as np

from slicebed.model.jit import kernel, subroutine
from slicebed.model.schema import Flags, Floats, Ints
from slicebed.model.sizing_routes import Chain, Network, Routes

MOST_POOLS = 24
ROWS = 4
CPU, NIC, OUT, IN = range(ROWS)


@kernel
def _narrowest_cut(network: Network, pool: Flags, cut: Flags) -> None:
    """Mark the channels of a minimum cut out of `pool`, by augmenting along shortest paths."""
    first, neighbours, channels = network.first, network.neighbours, network.channels
    room, nodes = network.total_bw.copy(), len(pool)
    before, through = np.empty(nodes, np.int64), np.empty(nodes, np.int64)
    queue, pushed = np.empty(nodes, np.int64), True
    while pushed:
        head = tail = 0
        for node in range(nodes):
            before[node] = node if pool[node] else -1
            queue[tail] = node
            tail += pool[node]
        pushed = False
        while head < tail:
            node = queue[head]
            head += 1
            for entry in range(first[node], first[node + 1]):
                other, flow = neighbours[entry], room[channels[entry]]
                if before[other] >= 0 or flow <= 1e-9:
                    continue
                if network.forwards[other]:
                    before[other], through[other], queue[tail] = node, channels[entry], other
                    tail += 1
                    continue
                pushed, step = True, node
                while not pool[step]:
                    flow, step = min(flow, room[through[step]]), before[step]
                room[channels[entry]] -= flow
                step = node
                while not pool[step]:
                    room[through[step]] -= flow
                    room[through[step] ^ 1] += flow
                    step = before[step]
    for node in range(nodes):
        for entry in range(first[node], first[node + 1]):
            cut[channels[entry]] = before[node] >= 0 and before[neighbours[entry]] < 0


@kernel
def _capacity(network: Network, members: Flags, cuts: Flags, skew: Floats) -> Floats:
    """Return the rows' total, what is free, and what is free on servers that are on: (3, rows)."""
    found = np.zeros((3, ROWS * len(members)))
    for pool in range(len(members)):
        for server in network.servers:
            if members[pool, server]:
                cpu, nic = network.free_cpu[server], network.free_nic[server]
                speed, on = network.speeds[server], network.tenants[server] > 0
                for part, usable in enumerate((min(cpu, nic * skew[0]), min(nic, cpu * skew[1]))):
                    found[0, ROWS * pool + part] += speed
                    found[1, ROWS * pool + part] += speed * usable
                    found[2, ROWS * pool + part] += speed * usable * on
        for channel in range(cuts.shape[1]):
            if cuts[pool, channel]:
                for row, arc in ((OUT, channel), (IN, channel ^ 1)):
                    found[0, ROWS * pool + row] += network.total_bw[arc]
                    found[1, ROWS * pool + row] += network.free_bw[arc]
        found[2, ROWS * pool + OUT] = found[2, ROWS * pool + IN] = np.inf
    return found


@kernel
def _demand(members: Flags, chain: Chain, rates: Floats) -> Floats:
    found = np.zeros(ROWS * len(members))
    for pool in range(len(members)):
        within = False
        for j in range(len(rates)):
            inside = outside = False
            for node in range(members.shape[1]):
                inside |= chain.allowed[j, node] & members[pool, node]
                outside |= chain.allowed[j, node] & (not members[pool, node])
            if not outside:
                found[ROWS * pool + CPU] += rates[j] * chain.cpu[j]
                found[ROWS * pool + NIC] += rates[j] * chain.nic[j]
                entering = rates[j - 1] if j else chain.rate
                found[ROWS * pool + IN] += (not within) * entering * chain.mbit
                within = True
            elif within and not inside:
                found[ROWS * pool + OUT] += rates[j - 1] * chain.mbit
                within = False
        found[ROWS * pool + OUT] += within * rates[-1] * chain.mbit
    return found


@subroutine
def add_use(
    members: Flags,
    cuts: Flags,
    speeds: Floats,
    chain: Chain,
    hosts: Ints,
    rates: Floats,
    routes: Routes,
    use: Floats,
) -> None:
    """Add to `use` (rows,) what a placed chain takes."""
    for pool in range(len(members)):
        for j, host in enumerate(hosts):
            if members[pool, host]:
                use[ROWS * pool + CPU] += rates[j] * speeds[host] * chain.cpu[j]
                use[ROWS * pool + NIC] += rates[j] * speeds[host] * chain.nic[j]
        for leg in range(len(hosts) + 1):
            mbit = chain.mbit * (rates[leg - 1] if leg else chain.rate)
            for hop in range(routes.starts[leg], routes.starts[leg + 1]):
                use[ROWS * pool + OUT] += cuts[pool, routes.channels[hop]] * mbit
                use[ROWS * pool + IN] += cuts[pool, routes.channels[hop] ^ 1] * mbit


class Pools:
    """The pools met so far: `members` is (pools, nodes) and `cuts` is (pools, channels)."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self.members: Flags = np.zeros((0, len(network.speeds)), dtype=np.bool_)
        self.cuts: Flags = np.zeros((0, len(network.free_bw)), dtype=np.bool_)
        self.overlapping = False
        """Whether two named sets share a server, so that single servers can be the bottleneck."""
        self._known: set[bytes] = set()
        self._named: list[Flags] = []
        self._skew = np.ones(2)  # the most CPU that a VNF takes for its interface, and the reverse
        self._add(np.isin(np.arange(len(network.speeds)), network.servers))

    def __len__(self) -> int:
        return len(self.members)

    def meet(self, chain: Chain) -> int:
        """Take note of the servers that `chain` names; return how many pools that added."""
        ratios = (chain.cpu / chain.nic).tolist()
        self._skew[:] = max(self._skew[0], *ratios), max(self._skew[1], 1 / min(ratios))
        before = len(self)
        for allowed in chain.allowed if before < MOST_POOLS else ():
            if self._add(allowed):
                for other in self._named:
                    if (other & allowed).any():
                        self.overlapping = True
                        self._add(other | allowed)
                self._named.append(allowed)
        return len(self) - before

    def capacity(self, network: Network) -> Floats:
        """Return each row's total, what is free, and what is free on servers that are on."""
        return _capacity(network, self.members, self.cuts, self._skew)

    def demand(self, chain: Chain, rates: Floats) -> Floats:
        """What `chain` takes of each row at these real rates, wherever it is placed."""
        return _demand(self.members, chain, rates)

    def _add(self, pool: Flags) -> bool:
        if pool.tobytes() in self._known or len(self) == MOST_POOLS:
            return False
        self._known.add(pool.tobytes())
        cut = np.zeros(self.cuts.shape[1], dtype=np.bool_)
        _narrowest_cut(self._network, pool, cut)
        self.members, self.cuts = np.vstack([self.members, pool]), np.vstack([self.cuts, cut])
        return True
