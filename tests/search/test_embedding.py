"""What `beam` and `inds-beam` both promise: valid embeddings, and cheap ones."""

from itertools import combinations, pairwise, permutations

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slicebed.agent.online import REFUSED
from slicebed.agent.weights import Weights, load_weights
from slicebed.api.place import place
from slicebed.model.calibration import Calibration
from slicebed.model.cost import network_cost
from slicebed.model.errors import InputError
from slicebed.model.generate import preset
from slicebed.model.placement import Placement, Rejection

both = pytest.mark.parametrize("placer", ["beam", "inds-beam"])


def outcomes(workload, placer, **options):
    return [decision.outcome for decision in place(workload, placer, **options).decisions]


@st.composite
def graphs(draw, most, cpu, bw):
    """Any simple graph, connected or not."""
    nodes = draw(st.lists(cpu, min_size=1, max_size=most))
    pairs = [pair for pair in combinations(range(len(nodes)), 2) if draw(st.booleans())]
    return nodes, [(*pair, draw(bw)) for pair in pairs]


@st.composite
def timed_requests(draw):
    amount = st.sampled_from([0, 0, 0.1, 0.2, 1, 3, 1e-9, 1e9])
    cpu, links = draw(graphs(5, amount, amount))
    return cpu, links, {"lifetime": draw(st.sampled_from([None, 0, 1, 2.5, 1e9]))}


@both
@settings(max_examples=60)
@given(
    substrate=graphs(
        8, st.sampled_from([None, 0, 0.3, 4, 10, 1e12]), st.sampled_from([0.3, 4, 1e12])
    ),
    requests=st.lists(timed_requests(), min_size=1, max_size=8),
    cap=st.sampled_from([0.5, 0.945, 1]),
    horizon=st.sampled_from([None, 1, 8, 1000]),
)
def test_every_embedding_passes_the_ledger(build, placer, substrate, requests, cap, horizon):
    cpu, links = substrate
    workload = build([5, *cpu[1:]], links, requests, max_link_utilization=cap, horizon=horizon)
    for outcome in outcomes(workload, placer):
        assert isinstance(outcome, Placement) or not outcome.reason.startswith(REFUSED)


@settings(max_examples=60)
@given(
    substrate=graphs(7, st.integers(1, 4), st.just(1000)),
    asked=graphs(4, st.integers(0, 3), st.integers(0, 9)),
)
def test_beam_matches_brute_force_where_bandwidth_is_ample(build, substrate, asked):
    (offered, spans), (cpu, links) = substrate, asked
    graph = nx.empty_graph(len(offered))
    graph.add_edges_from(span[:2] for span in spans)
    hops = dict(nx.all_pairs_shortest_path_length(graph))
    costs = [
        sum(cpu) + sum(bw * hops[hosts[u]][hosts[v]] for u, v, bw in links)
        for hosts in permutations(range(len(offered)), len(cpu))
        if all(offered[host] >= amount for host, amount in zip(hosts, cpu, strict=True))
        and all(hosts[v] in hops[hosts[u]] for u, v, _ in links)
    ]
    workload = build(offered, spans, [asked])
    (outcome,) = outcomes(workload, "beam")
    found = network_cost(workload.requests[0], outcome) if isinstance(outcome, Placement) else None
    assert found == min(costs, default=None)


@both
def test_a_path_goes_round_a_link_that_the_cap_makes_too_narrow(build, placer):
    links = [(0, 1, 10), (0, 2, 20), (2, 1, 20)]
    workload = build([5, 5, None], links, [([1, 1], [(0, 1, 10)])], max_link_utilization=0.945)
    (outcome,) = outcomes(workload, placer)
    assert outcome.paths in (((0, 2, 1),), ((1, 2, 0),))


@both
def test_a_request_in_pieces_spreads_over_a_substrate_in_pieces(build, placer):
    request = [1, 1, 1, 1, 0], [(0, 1, 5), (2, 3, 0)]
    (outcome,) = outcomes(build([1, 1, 1, 1, 0], [(0, 1, 5), (2, 3, 1)], [request]), placer)
    assert [set(path) for path in outcome.paths] == [{0, 1}, {2, 3}]


@both
def test_a_rejection_names_what_is_short(build, placer):
    requests = [([9, 1], []), ([1, 1], [(0, 1, 9)])]
    no_cpu, no_bandwidth = outcomes(build([5, 5], [(0, 1, 5)], requests), placer)
    assert "too few servers" in no_cpu.reason
    assert "bandwidth" in no_bandwidth.reason


@both
def test_a_request_that_outgrows_its_hosts_is_moved(build, placer):
    resizes = [{"at": 5, "cpu": [9, 9], "bw": [1]}, {"at": 6, "cpu": [99, 9], "bw": [1]}]
    links = [(0, 1, 5), (2, 4, 5), (4, 3, 5)]
    workload = build([2, 2, 9, 9, None], links, [([1, 1], [(0, 1, 1)], {"resizes": resizes})])
    (decision,) = place(workload, placer).decisions
    assert set(decision.outcome.hosts) == {0, 1}
    assert set(decision.resizes[0].hosts) == {2, 3}
    assert isinstance(decision.resizes[1], Rejection)


@both
def test_the_search_looks_past_its_first_region(build, placer):
    """Only the two poorest hosts, at the far end of a long line, have a link wide enough."""
    links = [(u, v, 8) for u, v in pairwise(range(399))] + [(398, 399, 10)]
    request = [1, 1, 1], [(0, 1, 10), (1, 2, 1)]
    (outcome,) = outcomes(build([*range(1000, 602, -1), 1, 1], links, [request]), placer)
    assert set(outcome.hosts[:2]) == {398, 399}


def test_a_link_measured_as_slow_is_booked_at_its_real_capacity(build, tmp_path):
    workload = build([5, 5, None], [(0, 1, 10), (0, 2, 10), (2, 1, 10)], [([1, 1], [(0, 1, 8)])])
    slow, file = Calibration(link_capacity={"0,1": 0.5}), tmp_path / "w.safetensors"
    Weights("inds-beam", load_weights(None, "inds-beam").arrays, calibration=slow).save(file)
    assert len(outcomes(workload, "inds-beam")[0].paths[0]) == 2
    assert len(outcomes(workload, "inds-beam", weights=file)[0].paths[0]) == 3


def test_a_wider_beam_finds_cheaper_embeddings():
    workload = preset("virne-geant").with_requests(count=30, lifetime=1e-3, bw=(1, 9)).draw(0)
    narrow, wide = (
        sum(
            map(
                network_cost,
                workload.requests,
                outcomes(workload, f"beam@width={width}"),
                strict=True,
            )
        )
        for width in (1, 64)
    )
    assert wide < 0.98 * narrow


def test_max_cost_refuses_dearer_requests(build):
    workload = build([9, 9], [(0, 1, 9)], [([1, 1], [(0, 1, 2)]), ([1, 1], [(0, 1, 3)])])
    within, beyond = outcomes(workload, "beam@max_cost=4")
    assert isinstance(within, Placement)
    assert beyond.reason == "it would cost 5, and max_cost is 4"


@both
@pytest.mark.parametrize("option", ["width=0", "width=wide", "widht=8"])
def test_a_bad_option_is_named(build, placer, option):
    with pytest.raises(InputError, match="width"):
        place(build([1], [], [([1], [])]), f"{placer}@{option}")
