"""From chosen hosts to a routed placement."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from slicebed.model.claims import TOLERANCE
from slicebed.model.jit import kernel
from slicebed.model.ledger import Resources
from slicebed.model.placement import Outcome, Placement, Rejection
from slicebed.model.requests import NetworkRequest
from slicebed.model.routing import route, shortest_path
from slicebed.model.schema import Flags, Floats, Ints


class Wiring(NamedTuple):
    """The substrate's neighbour lists, as the kernels take them."""

    first: Ints
    neighbours: Ints
    channels: Ints
    forwards: Flags

    @classmethod
    def of(cls, resources: Resources) -> Wiring:
        graph = resources.substrate.graph
        return cls(graph.first, graph.neighbours, resources.channels, resources.forwards)


def hosts_with_room(cpu: float, resources: Resources) -> Flags:
    """Return, for each node of the substrate, whether it is a server with `cpu` free."""
    return resources.substrate.graph.is_server & (resources.free_cpu + TOLERANCE >= cpu)


def embed(
    request: NetworkRequest, hosts: Iterable[int], resources: Resources, order: Ints | None = None
) -> Outcome:
    """Put each node of `request` on its host, and route the links in `order`, or widest first.

    Each link takes a path of fewest hops in the room that the earlier ones leave. The ledger
    checks the hosts.
    """
    chosen, demand = tuple(map(int, hosts)), request.demand
    if len(chosen) != len(demand.cpu):
        return Rejection(f"{len(chosen)} hosts were chosen for {len(demand.cpu)} nodes")
    if not all(0 <= host < len(resources.free_cpu) for host in chosen):
        return Rejection(f"the hosts {chosen} are not all positions of nodes")
    if order is None:
        order = np.argsort(-demand.bw, kind="stable")
    legs = zip(demand.ends[order].tolist(), demand.bw[order].tolist(), strict=True)
    paths = route(resources, ((chosen[u], chosen[v], bw) for (u, v), bw in legs))
    if paths is None:
        return Rejection("no paths between the chosen hosts have room for all its links")
    return Placement(chosen, tuple(paths[rank] for rank in np.argsort(order)))


def no_host(request: NetworkRequest, node: int) -> Rejection:
    """Return the rejection for a request whose `node` finds no server."""
    wanted = request.nodes[node]
    return Rejection(f"no server is left with {wanted.cpu:g} CPU free for the node {wanted.id}")


@kernel
def reserve_path(
    wiring: Wiring, room: Floats, start: int, end: int, bw: float
) -> tuple[Ints, float]:
    """Take `bw` from `room` along a shortest path; an empty path means that there is none.

    Also returns the sum, over the path's links, of the share of their room that it took.
    """
    first, neighbours, channels, forwards = wiring
    path = shortest_path(first, neighbours, channels, forwards, room, start, end, bw)
    taken = 0.0
    for hop in range(len(path) - 1):
        entry = first[path[hop]]
        while neighbours[entry] != path[hop + 1]:
            entry += 1
        taken += share_taken(bw, room[channels[entry]])
        room[channels[entry]] -= bw
    return path, taken


@kernel
def share_taken(bw: float, room: float) -> float:
    """Return the congestion ratio of Eq. 29: the share of a link's room that `bw` takes."""
    return bw / max(room, bw) if bw > 0 else 0.0
