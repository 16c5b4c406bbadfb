"""Choosing a chain's hosts one VNF at a time, with the state vector of the SADDQN paper."""

import math
from typing import Self

import numpy as np
from numpy.typing import NDArray

from slicebed.agent.chains.placer import EFFORT
from slicebed.agent.chains.search import estimate_rates
from slicebed.model.jit import kernel
from slicebed.model.placement import Outcome, Rejection
from slicebed.model.requests import ChainRequest
from slicebed.model.schema import Flags, Floats, Ints, Record
from slicebed.model.sizing import Sizer
from slicebed.model.sizing_routes import Chain
from slicebed.model.workload import ChainWorkload

EXTRAS = 4
"""How many entries at the end of an observation the paper's agent does not see."""


class Layout(Record):
    """What fixes the shape and the scales of the state vector."""

    servers: int
    longest: int
    names: tuple[str, ...]
    rate: float
    deadline: float
    priority: float

    @classmethod
    def of(cls, workload: ChainWorkload) -> Self:
        requests = workload.requests
        return cls(
            servers=len(workload.substrate.graph.servers),
            longest=max(len(request.vnfs) for request in requests),
            names=tuple(sorted({vnf.name for request in requests for vnf in request.vnfs})),
            rate=max(request.rate for request in requests),
            deadline=max(request.deadline for request in requests),
            priority=max(request.priority for request in requests) or 1.0,
        )

    @property
    def size(self) -> int:
        return 3 + self.longest + 3 * self.servers + EXTRAS

    def number(self, name: str) -> float:
        """A VNF's identifier, above 0 and up to 1; 0 for one that is unknown."""
        return (self.names.index(name) + 1) / len(self.names) if name in self.names else 0.0


@kernel
def _survey(
    servers: Ints,
    free_cpu: Floats,
    free_nic: Floats,
    needs: Floats,
    speeds: Floats,
    allowed: Flags,
    hosts: Ints,
    j: int,
    seen: NDArray[np.float32],
    mask: Flags,
) -> None:
    """Describe each server in `seen` after j VNFs, and `mask` those with room for the next."""
    count = len(servers)
    for action, server in enumerate(servers):
        cpu, nic, speed = free_cpu[server], free_nic[server], speeds[server]
        for i in range(j):
            if hosts[i] == server:
                cpu, nic = cpu - needs[0, i] / speed, nic - needs[1, i] / speed
        seen[2 * action], seen[2 * action + 1] = max(cpu, 0.0), max(nic, 0.0)
        seen[2 * count + action] = j > 0 and hosts[j - 1] == server
        fits = needs[0, j] <= cpu * speed and needs[1, j] <= nic * speed
        mask[action] = allowed[j, server] and fits
    seen[3 * count] = j / len(hosts)
    seen[3 * count + 1], seen[3 * count + 2] = min(needs[0, j], 1.0), min(needs[1, j], 1.0)


class Assignment:
    """A request on its way to hosts. Action n is the n-th server, and the last one rejects.

    `observation` holds the rate, the deadline and the VNFs' identifiers; each server's free CPU and
    interface; a flag on the previous VNF's server; the share of the VNFs placed; then the `EXTRAS`:
    the CPU and interface that this VNF needs, the priority, and `progress` through the horizon.
    """

    def __init__(
        self, layout: Layout, sizer: Sizer, request: ChainRequest, progress: float
    ) -> None:
        self._sizer, self._chain = sizer, sizer.chain(request)
        self._allowed = self._chain.allowed & sizer.reachable
        self._needs = _needs(sizer, self._chain)
        self._hosts, self._placed = np.zeros(len(request.vnfs), np.int64), 0
        numbers = [layout.number(vnf.name) for vnf in request.vnfs[: layout.longest]]
        head = [min(request.rate / layout.rate, 2), min(request.deadline / layout.deadline, 2)]
        self.observation = np.zeros(layout.size, np.float32)
        self.observation[: 2 + len(numbers)] = head + numbers
        self.observation[-2:] = min(request.priority / layout.priority, 2), min(progress, 1)
        self._seen = self.observation[2 + layout.longest :]
        self.mask = np.ones(layout.servers + 1, np.bool_)
        self._look()

    def choose(self, action: int) -> Outcome | None:
        """Take an action. After the last VNF's, route and size the chain and return the outcome."""
        servers = self._sizer.network.servers
        if action == len(servers) or not self.mask[action]:
            if self.mask[:-1].any():
                return Rejection("the agent turned it away")
            return Rejection("no server that it may use has room for the rates that it needs")
        self._hosts[self._placed] = servers[action]
        self._placed += 1
        if self._placed == len(self._hosts):
            return self._sizer.fit(self._chain, self._hosts, effort=EFFORT)
        self._look()
        return None

    def _look(self) -> None:
        network = self._sizer.network
        _survey(
            network.servers,
            network.free_cpu,
            network.free_nic,
            self._needs,
            network.speeds,
            self._allowed,
            self._hosts,
            self._placed,
            self._seen,
            self.mask,
        )


def _needs(sizer: Sizer, chain: Chain) -> Floats:
    """About what each VNF takes of a server's CPU and interface, shape (2, K)."""
    rates = np.empty(len(chain.cpu))
    estimate_rates(sizer.network, chain, sizer.money, rates)
    if not rates[0] > 0:
        rates[:] = math.inf
    return np.array([chain.cpu, chain.nic]) * rates
