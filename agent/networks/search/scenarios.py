"""Randomly drawn workloads for training: any shape of substrate, demands, load and lifetimes."""

import math
from collections.abc import Sequence
from statistics import fmean

import numpy as np

from slicebed.agent.networks.search.embedder import Effort
from slicebed.agent.networks.search.trial import Trial
from slicebed.model.generate import NetworkTraffic, build_substrate, draw_networks
from slicebed.model.substrate import Link, Node, Substrate
from slicebed.model.workload import NetworkWorkload

# Real topologies to train on. GEANT, BRAIN and RedBestel, the usual test cases, are not among them.
TRAINING_TOPOLOGIES = (
    *(f"sndlib/{name}" for name in ("cost266", "france", "giul39", "india35", "nobel-eu", "zib54")),
    *(
        f"topozoo/{name}"
        for name in (
            *("Arnes", "Bellsouth", "Bics", "Biznet", "Cernet", "Chinanet", "Darkstrand", "Dfn"),
            *("Digex", "Garr201201", "Iris", "Latnet", "NetworkUsa", "Renater2010", "Uunet"),
        )
    ),
)
FAMILIES = {"real": 0.35, "sparse": 0.15, "dense": 0.25, "hubs": 0.17, "fat-tree": 0.08}
PERMANENT_SHARE = 0.24  # Of the workloads, those whose requests never leave.
SLOW_SHARE = 0.08  # And those whose requests outlast most of the run.
# Demands are whole, so that requests can share their records; capacities are scaled to suit.
DEMANDS = ((0, 20), (0, 50), (1, 9), (1, 4), (5, 15))


def draw_scenario(
    rng: np.random.Generator, count: int = 160, topologies: Sequence[str] = TRAINING_TOPOLOGIES
) -> NetworkWorkload:
    """Return a workload of `count` requests. Most are more than the substrate can carry."""
    kind = rng.random()
    permanent, slow = kind < PERMANENT_SHARE, kind > 1 - SLOW_SHARE
    substrate = _draw_substrate(rng, topologies, uneven=rng.random() < (0.7 if permanent else 0.25))
    servers = len(substrate.graph.servers)
    traffic = NetworkTraffic(
        count=count,
        nodes=(int(rng.integers(2, 4)), min(int(rng.integers(7, 13)), servers)),
        link_probability=rng.uniform(0.3, 0.6),
        connect="attach" if rng.random() < 0.3 else "redraw",
        arrivals="poisson" if rng.random() < 0.5 else "regular",
        cpu=DEMANDS[rng.integers(len(DEMANDS))],
        bw=DEMANDS[rng.integers(len(DEMANDS))],
    )
    # How many requests the CPU would hold at once, and how many the bandwidth would at two hops.
    if permanent or slow:
        by_cpu = count * _log_uniform(rng, 0.45, 1.8 if permanent else 1.2)
        by_bw = by_cpu * _log_uniform(rng, 0.6, 2.5 if permanent else 5)
        lifetime = None if permanent else count * _log_uniform(rng, 0.7, 3)
        substrate = _scaled(substrate, traffic, by_cpu, by_bw)
        return _workload(rng, substrate, traffic.replace(lifetime=lifetime))
    by_cpu = servers * _log_uniform(rng, 0.5, 2)
    by_bw = len(substrate.links) * _log_uniform(rng, 0.12, 0.5)
    substrate = _scaled(substrate, traffic, by_cpu, by_bw)
    lifetime, wanted = min(by_cpu, by_bw) * rng.uniform(0.5, 1.2), rng.uniform(0.62, 1.02)
    # Where bottlenecks decide, capacities say little of the load that can be carried.
    for _ in range(3):
        workload = _workload(rng, substrate, traffic.replace(lifetime=min(lifetime, count / 3)))
        surplus = Trial(workload, Effort.quick(2)).baseline.accepted / count - wanted
        if abs(surplus) < 0.08:
            break
        lifetime *= math.exp(4 * surplus)
    return workload


def _draw_substrate(rng: np.random.Generator, topologies: Sequence[str], uneven: bool) -> Substrate:
    family = str(rng.choice(list(FAMILIES), p=list(FAMILIES.values())))
    seed = int(rng.integers(2**31))
    nodes, hubs = int(rng.integers(24, 65)), int(rng.integers(5, 12))
    topology = {
        "real": f"topohub:{rng.choice(topologies)}",
        "sparse": f"waxman:{nodes}:{round(nodes * rng.uniform(1.05, 1.7))}",
        "dense": f"waxman:{nodes}:{round(nodes * rng.uniform(2, 5.5))}",
        "hubs": f"waxman:{hubs}:{round(hubs * rng.uniform(1.2, 2))}",
        "fat-tree": "fattree:4" if rng.random() < 0.3 else "fattree:6",
    }[family]
    low = 3.0 if uneven else rng.uniform(30, 70)
    ends = low, 100.5  # Not whole, so that capacities are not.
    substrate = build_substrate(topology, "networks", seed, cpu=ends, bw=ends)
    if family != "hubs":
        return substrate
    leaves = [f"leaf{number}" for number in range(nodes + 30 - hubs)]
    homes = rng.choice(hubs, len(leaves), p=rng.dirichlet(np.full(hubs, 3.0)))
    return Substrate(
        nodes=(*substrate.nodes, *(Node(id=leaf, cpu=rng.uniform(*ends)) for leaf in leaves)),
        links=(
            *substrate.links,
            *(
                Link(u=leaf, v=substrate.ids[home], bw=rng.uniform(*ends))
                for leaf, home in zip(leaves, homes, strict=True)
            ),
        ),
    )


def _scaled(
    substrate: Substrate, traffic: NetworkTraffic, by_cpu: float, by_bw: float
) -> Substrate:
    """Return `substrate` with the CPU and the bandwidth for so many requests of `traffic`."""
    sizes = range(traffic.nodes[0], traffic.nodes[1] + 1)
    links = fmean(max(n - 1, traffic.link_probability * n * (n - 1) / 2) for n in sizes)
    graph = substrate.graph
    cpu = by_cpu * fmean(sizes) * fmean(traffic.cpu) / graph.cpu.sum()
    # A server of a fat-tree has one link, which must carry all the links of its virtual node.
    narrowest = (8 if graph.is_switch.any() else 2.5) / graph.link_bw.mean()
    bw = fmean(traffic.bw) * max(by_bw * 2 * links / graph.link_bw.sum(), narrowest)
    return Substrate(
        nodes=tuple(n.replace(cpu=n.cpu * cpu) if n.cpu else n for n in substrate.nodes),
        links=tuple(link.replace(bw=link.bw * bw) for link in substrate.links),
    )


def _workload(
    rng: np.random.Generator, substrate: Substrate, traffic: NetworkTraffic
) -> NetworkWorkload:
    """The horizon runs a little over, as a placer's own guess at one does near a run's end."""
    return NetworkWorkload(
        substrate=substrate,
        requests=draw_networks(traffic, int(rng.integers(2**31))),
        horizon=round(traffic.count * rng.uniform(1, 1.06)),
    )


def _log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))
