"""The ledger under any sequence of arrivals, resizes, departures and faults."""

from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slicebed.agent.online import REFUSED, Dispatcher
from slicebed.agent.placer import Context, Placer
from slicebed.model.calibration import Calibration
from slicebed.model.errors import InvalidPlacement
from slicebed.model.events import events
from slicebed.model.generate import preset
from slicebed.model.ledger import Ledger
from slicebed.model.placement import Placement, Rejection
from slicebed.model.routing import route


class Reckless(Placer):
    """Picks hosts and rates at random, and routes as if the links were empty."""

    def __init__(self, context):
        super().__init__(context)
        self.random = np.random.default_rng(context.seed)

    def place(self, request, resources):
        servers, rates = resources.substrate.graph.servers, ()
        if resources.kind == "chains":
            hosts = self.random.choice(servers, len(request.vnfs)).tolist()
            rates = tuple(int(request.rate * self.random.uniform(1.5, 12)) + 1 for _ in hosts)
            ends = pairwise((resources.substrate.gateway, *hosts, resources.substrate.gateway))
        else:
            hosts = self.random.permutation(servers)[: len(request.nodes)].tolist()
            ends = [(hosts[u], hosts[v]) for u, v in request.demand.ends]
        return Placement(tuple(hosts), route(resources, [(*end, 0) for end in ends]), rates)


def load_of(slices):
    """Add up what slices take, with none of the ledger's code."""
    load = Counter()
    for held in slices:
        request, placed = held.request, held.placement
        if placed.rates:
            for vnf, host, rate in zip(request.vnfs, placed.hosts, placed.rates, strict=True):
                load["cpu", host] += rate / vnf.cpu_pps
                load["nic", host] += rate / vnf.link_pps
            demands = [rate * request.packet_bits / 1e6 for rate in (request.rate, *placed.rates)]
        else:
            for node, host in zip(request.nodes, placed.hosts, strict=True):
                load["cpu", host] += node.cpu
            demands = [link.bw for link in request.links]
        for path, demand in zip(placed.paths, demands, strict=True):
            for hop in pairwise(path):
                load[hop if placed.rates else tuple(sorted(hop))] += demand
    return load


def capacity_of(key, workload, faults):
    if key[0] in ("cpu", "nic"):
        return 1 if workload.kind == "chains" else workload.substrate.nodes[key[1]].cpu
    link = workload.substrate.graph.arc_between[key] // 2
    share = faults.link_capacity.get(workload.substrate.link_name(link), 1)
    return workload.substrate.links[link].bw * share * getattr(workload, "max_link_utilization", 1)


SCENARIOS = [
    preset("saddqn").with_requests(count=60, arrivals="poisson", lifetime=30),
    preset("inds")
    .on("waxman:12:20", cpu=(10, 40), bw=(20, 80))
    .with_requests(count=60, lifetime=40, resized=0.7),
]


@pytest.mark.parametrize("scenario", SCENARIOS, ids=["chains", "networks"])
@settings(max_examples=12)
@given(seed=st.integers(0, 10_000), slow=st.dictionaries(st.integers(0, 15), st.floats(0.02, 1)))
def test_the_ledger_never_overdraws_and_returns_to_full(scenario, seed, slow):
    workload = scenario.draw(seed)
    names = {workload.substrate.link_name(link): share for link, share in slow.items()}
    faults = Calibration(link_capacity=names)
    ledger = Ledger(workload, faults)
    resources = ledger.resources

    def state():
        return np.concatenate([resources.free_cpu, resources.free_nic, resources.free_bw])

    full, outcomes = state(), Counter()
    dispatcher = Dispatcher(Reckless(Context.of(workload, seed)), ledger)
    for _, kind, request in events(workload.requests):
        before, held = state(), dict(resources.slices)
        if kind != "arrival" and request.id not in held:
            continue
        if kind == "departure":
            ledger.release(request.id)
            continue
        outcome = (dispatcher.arrive if kind == "arrival" else dispatcher.resize)(request)
        outcomes[type(outcome)] += 1
        if isinstance(outcome, Rejection):
            assert outcome.reason.startswith(REFUSED)
            assert state() == pytest.approx(before)
            assert dict(resources.slices) == held
        for key, load in load_of(resources.slices.values()).items():
            assert load <= capacity_of(key, workload, faults) + 1e-6
    assert outcomes[Rejection]
    assert (state() == full).all()
    assert not resources.tenants.any()


def test_a_request_cannot_be_booked_twice():
    workload = preset("inds-test").with_requests(count=1).draw()
    ledger, (request,) = Ledger(workload), workload.requests
    placement = Reckless(Context.of(workload)).place(request, ledger.resources)
    ledger.commit(request, placement)
    with pytest.raises(InvalidPlacement, match="placed already"):
        ledger.commit(request, placement)


def test_a_placer_cannot_write_to_the_resources():
    resources = Ledger(SCENARIOS[0].draw()).resources
    with pytest.raises(ValueError, match="read-only"):
        resources.free_bw[0] = 1e9
