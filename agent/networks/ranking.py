"""Two-stage baselines: pair ranked nodes with ranked servers, then route the links."""

from abc import abstractmethod

import numpy as np

from slicebed.agent.networks.graph import strength
from slicebed.agent.networks.paths import embed, hosts_with_room, no_host
from slicebed.agent.networks.rehearsal import rehearse
from slicebed.agent.placer import Context, Placer
from slicebed.model.ledger import Resources
from slicebed.model.placement import Outcome, Rejection
from slicebed.model.requests import NetworkRequest
from slicebed.model.schema import Floats, Ints


def pair_by_rank(
    request: NetworkRequest, resources: Resources, node_rank: Floats, host_rank: Floats
) -> list[int] | Rejection:
    """Give each node, highest rank first, the highest-ranked unused server with room for it."""
    hosts = [0] * len(request.nodes)
    unused = np.ones(len(host_rank), dtype=np.bool_)
    for node in np.argsort(-node_rank, kind="stable").tolist():
        allowed = unused & hosts_with_room(request.demand.cpu[node], resources)
        host = int(np.where(allowed, host_rank, -np.inf).argmax())
        if not allowed[host]:
            return no_host(request, node)
        hosts[node], unused[host] = host, False
    return hosts


class RankingPlacer(Placer[NetworkRequest]):
    """Ranks a request's nodes by their demands, and the servers likewise by what they have free."""

    kind = "networks"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        rehearse(self.place)

    @abstractmethod
    def rank(self, cpu: Floats, ends: Ints, bw: Floats) -> Floats:
        """Return the rank of each node of a graph, from its nodes' `cpu` and its links' `bw`."""

    def place(self, request: NetworkRequest, resources: Resources) -> Outcome:
        demand, graph = request.demand, resources.substrate.graph
        node_rank = self.rank(demand.cpu, demand.ends, demand.bw)
        host_rank = self.rank(resources.free_cpu, graph.ends, resources.free_bw)
        hosts = pair_by_rank(request, resources, node_rank, host_rank)
        return hosts if isinstance(hosts, Rejection) else embed(request, hosts, resources)


class Nrm(RankingPlacer):
    """VNE-NRM: a node's rank is its CPU times the bandwidth of its links."""

    def rank(self, cpu: Floats, ends: Ints, bw: Floats) -> Floats:
        return cpu * strength(len(cpu), ends, bw)


class Mwf(RankingPlacer):
    """VNE-MWF, modified worst fit: the largest demand goes to the server with most CPU free."""

    def rank(self, cpu: Floats, ends: Ints, bw: Floats) -> Floats:
        return cpu
