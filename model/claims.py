"""What a placement takes from a substrate, once it is known to be well formed.

All resources lie in one vector: each node's CPU, each node's interface, then the channels. For
chains, CPU and interface are shares of the server, and a channel is one direction of a link, in
Mbit/s. For virtual networks they are in the workload's units, and a channel is a whole link.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, pairwise

import numpy as np

from slicebed.model.delay import bounded_delay
from slicebed.model.errors import InvalidPlacement
from slicebed.model.placement import Path, Placement
from slicebed.model.requests import ChainRequest, NetworkRequest, Request
from slicebed.model.substrate import Substrate

type Claim = dict[int, float]
"""The amount taken, by position in the vector of resources."""

TOLERANCE = 1e-9
"""What rounding may add to a sum that should just fit."""


def claim_of(request: Request, placement: Placement, substrate: Substrate) -> Claim:
    """Return what `placement` takes, or raise `InvalidPlacement` with the rule it breaks.

    The CPU of shared instances is left to the ledger, which knows which ones are running.
    """
    for node in chain(placement.hosts, *placement.paths):
        if type(node) is not int and not isinstance(node, np.integer):
            raise InvalidPlacement(f"{node!r} is not the position of a node; see Substrate.by_name")
    for host in placement.hosts:
        if host not in range(len(substrate.nodes)):
            raise InvalidPlacement(f"the host {host!r} is not the position of a node")
        if not substrate.graph.is_server[host]:
            raise InvalidPlacement(f"{substrate.ids[host]} is not a server")
    if isinstance(request, ChainRequest):
        return _chain_claim(request, placement, substrate)
    return _network_claim(request, placement, substrate)


def chain_legs(
    request: ChainRequest, hosts: Sequence[int], rates: Sequence[int], substrate: Substrate
) -> list[tuple[int, int, float]]:
    """Return each leg's start, end and Mbit/s. A VNF's whole rate is booked on the leg after it."""
    stops, bits = (substrate.gateway, *hosts, substrate.gateway), request.packet_bits
    legs = zip(stops, stops[1:], (request.rate, *rates), strict=False)
    return [(start, end, rate * bits / 1e6) for start, end, rate in legs]


def _arcs(path: Path, start: int, end: int, substrate: Substrate) -> list[int]:
    ids, between = substrate.ids, substrate.graph.arc_between
    if len(path) == 0 or path[0] != start or path[-1] != end:
        raise InvalidPlacement(f"a path should lead from {ids[start]} to {ids[end]}, and does not")
    try:
        arcs = [between[hop] for hop in pairwise(path)]
    except KeyError as missing:
        u, v = (ids[node] if node in range(len(ids)) else repr(node) for node in missing.args[0])
        raise InvalidPlacement(f"no link joins {u} and {v}") from None
    if len(set(arcs)) < len(arcs):
        raise InvalidPlacement(f"the path from {ids[start]} to {ids[end]} takes one link twice")
    return arcs


def _chain_claim(request: ChainRequest, placement: Placement, substrate: Substrate) -> Claim:
    hosts, paths, rates, vnfs = placement.hosts, placement.paths, placement.rates, request.vnfs
    if not len(hosts) == len(rates) == len(paths) - 1 == len(vnfs):
        count = len(vnfs)
        raise InvalidPlacement(f"{count} VNFs need {count} hosts and rates, and {count + 1} paths")
    nodes = len(substrate.nodes)
    claim: Claim = defaultdict(float)
    for vnf, host, rate in zip(vnfs, hosts, rates, strict=True):
        if vnf.servers is not None and substrate.ids[host] not in vnf.servers:
            raise InvalidPlacement(f"{vnf.name} may not run on {substrate.ids[host]}")
        if not (
            isinstance(rate, int | float | np.number) and rate > request.rate and rate % 1 == 0
        ):
            raise InvalidPlacement(
                f"{vnf.name} needs a whole rate above {request.rate:g} packets/s, not {rate!r}"
            )
        claim[host] += 0.0 if placement.instances else rate / vnf.cpu_pps
        claim[nodes + host] += rate / vnf.link_pps

    legs = chain_legs(request, hosts, rates, substrate)
    for (start, end, mbit), path in zip(legs, paths, strict=True):
        for arc in _arcs(path, start, end, substrate):
            claim[2 * nodes + arc] += mbit
        for node in path[1:-1]:
            if not substrate.graph.is_switch[node]:
                raise InvalidPlacement(f"a path runs through {substrate.ids[node]}, not a switch")

    delay = bounded_delay(request, placement)
    if delay > request.deadline * (1 + TOLERANCE):
        raise InvalidPlacement(
            f"a delay of {delay * 1e3:.6g} ms misses the deadline of {request.deadline * 1e3:g} ms"
        )
    return claim


def _network_claim(request: NetworkRequest, placement: Placement, substrate: Substrate) -> Claim:
    hosts, paths = placement.hosts, placement.paths
    if not len(hosts) == len(set(hosts)) == len(request.nodes):
        raise InvalidPlacement(f"each of the {len(request.nodes)} nodes needs a host of its own")
    if len(paths) != len(request.links):
        raise InvalidPlacement(f"each of the {len(request.links)} links needs one path")
    if placement.rates:
        raise InvalidPlacement("a virtual network has no rates")
    channels = 2 * len(substrate.nodes)
    claim: Claim = defaultdict(float)
    for node, host in zip(request.nodes, hosts, strict=True):
        claim[host] = node.cpu
    for link, (u, v), path in zip(request.links, request.demand.ends.tolist(), paths, strict=True):
        for arc in _arcs(path, hosts[u], hosts[v], substrate):
            claim[channels + arc // 2] += link.bw
    return claim
