"""What slices cost: SADDQN's Eq. 9–15 for chains, and InDS's Eq. 12–13 for virtual networks."""

from collections.abc import Iterable

from slicebed.model.placement import Placement, Slice
from slicebed.model.requests import ChainRequest, NetworkRequest
from slicebed.model.substrate import Substrate
from slicebed.model.workload import Prices


def server_cost(
    request: ChainRequest, placement: Placement, substrate: Substrate, prices: Prices
) -> float:
    """The price of the MIPS that a chain's VNFs take (Eq. 12)."""
    stages = zip(request.vnfs, placement.hosts, placement.rates, strict=True)
    cpu = substrate.graph.cpu
    return prices.mips * float(sum(rate / vnf.cpu_pps * cpu[host] for vnf, host, rate in stages))


def total_server_cost(chains: Iterable[Slice], substrate: Substrate, prices: Prices) -> float:
    """Eq. 12 over many chains. A shared instance is paid for once and whole, not by its users."""
    own, shared = 0.0, {}
    for each in chains:
        request, placement = each.request, each.placement
        for host, instance in zip(placement.hosts, placement.instances, strict=False):
            shared[instance.number] = instance.cpu * float(substrate.graph.cpu[host])
        if isinstance(request, ChainRequest) and not placement.instances:
            own += server_cost(request, placement, substrate, prices)
    return own + prices.mips * sum(shared.values())


def traffic_cost(
    request: ChainRequest, placement: Placement, substrate: Substrate, prices: Prices
) -> float:
    """The price of each VNF's outgoing bandwidth, over the hops to the next stop (Eq. 10)."""
    stages = zip(request.vnfs, placement.hosts, placement.rates, placement.paths[1:], strict=True)
    nic = substrate.graph.nic
    return prices.mbps * float(
        sum(rate / vnf.link_pps * nic[host] * (len(path) - 1) for vnf, host, rate, path in stages)
    )


def power_cost(servers: Iterable[int], substrate: Substrate, prices: Prices) -> float:
    """The price of keeping `servers` on, each counted once (Eq. 9)."""
    return prices.watt * float(sum(substrate.graph.watts[server] for server in set(servers)))


def network_revenue(request: NetworkRequest) -> float:
    """The CPU and bandwidth that a virtual network asks for."""
    return sum(node.cpu for node in request.nodes) + sum(link.bw for link in request.links)


def network_cost(request: NetworkRequest, placement: Placement) -> float:
    """The CPU and bandwidth that a virtual network takes, over every hop."""
    routed = zip(request.links, placement.paths, strict=True)
    return sum(node.cpu for node in request.nodes) + sum(
        link.bw * (len(path) - 1) for link, path in routed
    )
