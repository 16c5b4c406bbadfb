"""How good a result is, in the terms of the SADDQN and InDS papers."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from statistics import fmean
from typing import Any

from slicebed.model import cost
from slicebed.model.bound import priority_bound
from slicebed.model.delay import mean_delay
from slicebed.model.placement import Placement, Slice
from slicebed.model.replay import check_belonging, still_present
from slicebed.model.requests import ChainRequest, NetworkRequest
from slicebed.model.result import Result
from slicebed.model.workload import ChainWorkload, NetworkWorkload, Workload

type Metrics = dict[str, Any]
"""Numbers by name. A name that ends in `by_type` holds a number for each type of chain."""


def metrics(workload: Workload, result: Result) -> Metrics:
    """Return the metrics of `result`, which docs/compare.md defines. Delays are in seconds.

    A mean over nothing, such as the delay of a type of which no chain was accepted, is left out.
    """
    check_belonging(workload, result)
    accepted = sum(decision.accepted for decision in result.decisions)
    counts = {
        "requests": len(workload.requests),
        "accepted": accepted,
        "acceptance": accepted / len(workload.requests),
    }
    if isinstance(workload, ChainWorkload):
        particular = _of_chains(workload, result)
    else:
        particular = _of_networks(workload, result) | _of_final_load(workload, result)
    return counts | particular | {"decide_seconds": result.decide_seconds}


def _placed[AnyRequest: (ChainRequest, NetworkRequest)](
    requests: Iterable[AnyRequest], result: Result
) -> list[tuple[AnyRequest, Placement]]:
    """Pair each accepted request with the placement it got on arrival."""
    outcomes = {decision.id: decision.outcome for decision in result.decisions}
    return [
        (request, outcome)
        for request in requests
        if isinstance(outcome := outcomes[request.id], Placement)
    ]


def _of_chains(workload: ChainWorkload, result: Result) -> Metrics:
    placed = _placed(workload.requests, result)
    delays = defaultdict(list)
    for request, placement in placed:
        delays[request.type].append(mean_delay(request, placement))
    asked = Counter(request.type for request in workload.requests)
    priorities = sum(request.priority for request, _ in placed)
    found: Metrics = {
        "by_type": {name: len(delays[name]) for name in sorted(delays)},
        "acceptance_by_type": {
            name: len(delays.get(name, ())) / asked[name] for name in sorted(asked)
        },
        "mean_delay_by_type": {name: fmean(delays[name]) for name in sorted(delays)},
        "priority_sum": priorities if priorities % 1 else int(priorities),
    }
    if all(request.lifetime is None for request in workload.requests):
        found["priority_bound"] = priority_bound(workload)

    market = workload.substrate, workload.prices
    server = cost.total_server_cost((Slice(*chain) for chain in placed), *market)
    traffic = sum(cost.traffic_cost(*chain, *market) for chain in placed)
    powered = {host for _, placement in placed for host in placement.hosts}
    power = cost.power_cost(powered, *market)
    return found | {
        "server_cost": server,
        "traffic_cost": traffic,
        "resource_cost": server + traffic,
        "power_cost": power,
        "total_cost": server + traffic + power,
        "powered_servers": len(powered),
    }


def _share(part: float, whole: float) -> float:
    return float(part / whole) if whole else 0.0


def _of_networks(workload: NetworkWorkload, result: Result) -> Metrics:
    placed = _placed(workload.requests, result)
    earned = [cost.network_revenue(request) for request, _ in placed]
    spent = [cost.network_cost(request, placement) for request, placement in placed]
    stays = [request.lifetime or 1 for request, _ in placed]

    def over_time(amounts: list[float]) -> float:
        return sum(stay * amount for stay, amount in zip(stays, amounts, strict=True))

    found: Metrics = {
        "revenue": sum(earned),
        "cost": sum(spent),
        "r2c": _share(sum(earned), sum(spent)),
        "long_term_r2c": _share(over_time(earned), over_time(spent)),
        "virtual_nodes": sum(len(request.nodes) for request, _ in placed),
        "virtual_links": sum(len(request.links) for request, _ in placed),
    }
    if hops := [len(path) - 1 for _, placement in placed for path in placement.paths]:
        found["path_length"] = fmean(hops)
    if resizes := [outcome for decision in result.decisions for outcome in decision.resizes]:
        found["resizes"] = len(resizes)
        found["resizes_met"] = sum(isinstance(outcome, Placement) for outcome in resizes)
    return found


def _of_final_load(workload: NetworkWorkload, result: Result) -> Metrics:
    """Describe the substrate as it stands once the last request has been decided."""
    graph = workload.substrate.graph
    hosts: list[int] = []
    cpu = cpu_and_bandwidth = links = 0.0
    for held in still_present(workload, result):
        assert isinstance(held.request, NetworkRequest)
        hosts += held.placement.hosts
        links += len(held.placement.paths)
        cpu += sum(node.cpu for node in held.request.nodes)
        cpu_and_bandwidth += cost.network_cost(held.request, held.placement)
    return {
        "active_servers": len(set(hosts)) / len(graph.servers),
        "server_utilization": _share(cpu, graph.cpu.sum()),
        "link_utilization": _share(cpu_and_bandwidth - cpu, graph.link_bw.sum()),
        "server_stress": _share(len(hosts), len(set(hosts))),
        "link_stress": _share(links, len(graph.link_bw)),
    }
