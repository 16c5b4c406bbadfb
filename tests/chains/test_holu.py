"""Holu's shared instances, its ranking and LARAC."""

from collections import Counter

import networkx as nx
import numpy as np
import pytest

from slicebed.agent.chains.holu import closeness
from slicebed.agent.chains.larac import larac
from slicebed.api.place import place
from slicebed.model.generate import preset
from slicebed.model.ledger import Ledger
from slicebed.model.sizing import Sizer
from slicebed.model.substrate import Link, Node, Substrate


def test_it_accepts_each_type_about_alike_on_instances_of_the_stated_sizes():
    workload = preset("saddqn").draw(1)
    types, sizes, users = Counter(), {}, Counter()
    for request, decision in zip(workload.requests, place(workload, "holu").decisions, strict=True):
        if decision.accepted:
            types[request.type] += 1
            for vnf, instance in zip(request.vnfs, decision.outcome.instances, strict=True):
                sizes.setdefault(vnf.name, set()).add(instance.cpu * 64)
                users[instance.number] += 1
    assert 30 <= min(types.values()) <= max(types.values()) <= min(types.values()) + 10
    assert sizes.pop("VNF5") == {1, 2}
    assert sizes == {"VNF1": {16}, "VNF2": {16}, "VNF3": {1}, "VNF4": {1}, "VNF6": {1}}
    assert max(users.values()) > 10


def test_closeness_agrees_with_networkx():
    graph = preset("saddqn").on("waxman:12:18").draw(1).substrate.graph
    theirs = nx.closeness_centrality(nx.Graph(graph.ends.tolist()))
    expected = np.array([theirs[node] for node in range(len(theirs))])
    assert closeness(graph) == pytest.approx(expected / expected.max())


@pytest.mark.parametrize(
    ("most_hops", "demand", "expected"),
    [(4, 1, "g c d e h"), (3, 1, "g b f h"), (2, 1, "g a h"), (1, 1, None), (4, 50, None)],
)
def test_larac_takes_the_cheapest_path_that_is_short_enough(
    star, chain, most_hops, demand, expected
):
    costs = {"g": 0, "h": 0, "a": 9, "b": 1, "f": 1, "c": 0, "d": 0, "e": 0}
    nodes = [Node(id="g", role="gateway"), Node(id="h", cpu=1, bw=1, watts=1)]
    nodes += [Node(id=name, role="switch") for name in list(costs)[2:]]
    links = [
        Link(u=u, v=v, bw=10) for u, v in ["ga", "ah", "gb", "bf", "fh", "gc", "cd", "de", "eh"]
    ]
    workload = star([chain()]).replace(substrate=Substrate(nodes=nodes, links=links))
    network = Sizer(Ledger(workload).resources).network
    prices = np.array(list(costs.values()), float)
    path = larac(network, network.free_bw.copy(), (0, 1, float(demand)), prices, most_hops)
    assert (path and " ".join(nodes[node].id for node in path)) == expected
