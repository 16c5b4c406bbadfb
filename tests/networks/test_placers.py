import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import slicebed
from slicebed import InputError, Placement, Rejection
from slicebed.agent.networks.paths import embed, hosts_with_room
from slicebed.agent.online import REFUSED, Dispatcher
from slicebed.agent.registry import make_placer
from slicebed.model.ledger import Ledger

PLACERS = ["nrm", "mwf", "dpga", "a3c-gcn", "inds"]
PAIR = ([10, 10], [(0, 1, 100)])
every_placer = pytest.mark.parametrize("placer", PLACERS)


def outcomes(workload, placer, **options):
    return [d.outcome for d in slicebed.place(workload, placer, **options).decisions]


def figures(workload, placer):
    return slicebed.metrics(workload, slicebed.place(workload, placer))


@st.composite
def graphs(draw, most_nodes, amounts):
    cpu = draw(st.lists(amounts, min_size=1, max_size=most_nodes))
    pairs = [(u, v) for u in range(len(cpu)) for v in range(u) if draw(st.booleans())]
    return cpu, [(u, v, draw(amounts)) for u, v in pairs]


@every_placer
@settings(max_examples=25)
@given(
    substrate=graphs(7, st.sampled_from([0, 5, 12.5])),
    requests=st.lists(graphs(4, st.sampled_from([0, 1, 4.5])), min_size=1, max_size=6),
)
def test_the_ledger_never_refuses_an_answer(build, placer, substrate, requests):
    for outcome in outcomes(build(substrate, *requests), placer):
        assert isinstance(outcome, Placement) or REFUSED not in outcome.reason


@every_placer
def test_a_request_in_pieces_fits_a_substrate_in_pieces(build, placer):
    (outcome,) = outcomes(build(([5, 5, 5], []), ([1, 1, 1], [])), placer)
    assert sorted(outcome.hosts) == [0, 1, 2]


@every_placer
def test_demands_of_zero_fit_capacities_of_zero(build, placer):
    nothing = ([0, 0], [(0, 1, 0)])
    (outcome,) = outcomes(build(nothing, nothing), placer)
    assert outcome.paths == (outcome.hosts,)


@every_placer
def test_a_rejection_names_what_ran_out_and_takes_nothing(build, placer):
    requests = ([1, 11], []), ([1, 1], [(0, 1, 101)]), ([10, 10], [(0, 1, 90)])
    cpu, bandwidth, whole = outcomes(build(PAIR, *requests), placer)
    assert "11 CPU" in cpu.reason
    assert "path" in bandwidth.reason
    assert isinstance(whole, Placement)


@every_placer
def test_switches_forward_and_host_nothing(placer):
    workload = slicebed.draw_workload("fattree:4", preset="inds-test", requests={"count": 10})
    hosts = [host for outcome in outcomes(workload, placer) for host in outcome.hosts]
    assert workload.substrate.graph.is_server[hosts].all()


@every_placer
def test_a_resize_stays_moves_or_leaves_the_old_embedding(build, placer):
    workload = build(([10, 10, 30], [(0, 1, 9), (1, 2, 9)]), ([5, 5], [(0, 1, 1)]))
    (request,), ledger = workload.requests, Ledger(workload)
    dispatcher, resources = Dispatcher(make_placer(placer, workload), ledger), ledger.resources

    def resize(cpu, bw):
        nodes = [node.replace(cpu=each) for node, each in zip(request.nodes, cpu, strict=True)]
        links = [request.links[0].replace(bw=bw)]
        return dispatcher.resize(request.replace(nodes=nodes, links=links))

    first = Placement((0, 1), ((0, 1),))
    ledger.commit(request, first)
    assert resize([9, 2], 3) == first
    assert resize([20, 2], 3).hosts[0] == 2

    before = resources.slices[0], resources.free_cpu.tolist(), resources.free_bw.tolist()
    assert isinstance(resize([20, 2], 10), Rejection)
    assert (resources.slices[0], resources.free_cpu.tolist(), resources.free_bw.tolist()) == before


@every_placer
def test_equal_seeds_give_equal_decisions_that_validate(placer):
    workload = slicebed.draw_workload(preset="inds", requests={"count": 60, "lifetime": 50})
    result = slicebed.place(workload, placer, seed=3)
    assert result.decisions == slicebed.place(workload, placer, seed=3).decisions
    assert slicebed.validate(workload, result)["resizes_met"] > 0


@pytest.mark.parametrize(
    ("placer", "bw", "fits"),
    [
        ("inds", 94.5, True),
        ("inds", 94.6, False),
        ("inds@cap=1", 100, True),
        ("a3c-gcn", 100, True),
    ],
)
def test_inds_fills_a_link_to_its_cap(build, placer, bw, fits):
    (outcome,) = outcomes(build(PAIR, ([1, 1], [(0, 1, bw)])), placer)
    assert isinstance(outcome, Placement) == fits


def test_the_cap_of_inds_and_that_of_the_workload_do_not_add_up(build):
    workload = build(PAIR, ([1, 1], [(0, 1, 94.5)]), max_link_utilization=0.945)
    assert isinstance(outcomes(workload, "inds")[0], Placement)


def test_mwf_ranks_by_cpu_and_nrm_by_cpu_times_bandwidth(build):
    workload = build(([50, 30, 20], [(0, 1, 5), (1, 2, 40)]), ([1, 2], [(0, 1, 1)]))
    assert outcomes(workload, "mwf")[0].hosts == (1, 0)
    assert outcomes(workload, "nrm")[0].hosts == (2, 1)


def test_dpga_draws_together_what_worst_fit_sets_apart(build):
    line = [90, 5, 5, 5, 5, 80], [(n, n + 1, 10) for n in range(5)]
    workload = build(line, ([1, 1], [(0, 1, 1)]))
    assert figures(workload, "mwf")["path_length"] == 5
    assert figures(workload, "dpga")["path_length"] == 1


@pytest.mark.parametrize("placer", ["inds@cap=1.5", "inds@width=2", "dpga@population=1"])
def test_a_bad_option_is_named(build, placer):
    with pytest.raises(InputError, match=placer.split("@")[1].split("=")[0]):
        outcomes(build(PAIR, PAIR), placer)


def test_weights_of_another_shape_are_refused(build, tmp_path):
    slicebed.Weights("inds", {"actor": np.zeros(3)}).save(path := tmp_path / "odd.safetensors")
    with pytest.raises(InputError, match="do not fit"):
        outcomes(build(PAIR, PAIR), "inds", weights=path)


def test_embed_routes_around_its_own_links_and_refuses_odd_hosts(build):
    ring = [9] * 4, [(0, 1, 5), (1, 2, 5), (2, 3, 5), (3, 0, 5)]
    workload = build(ring, ([1, 1, 1], [(0, 2, 2), (0, 1, 4)]))
    (request,), resources = workload.requests, Ledger(workload).resources
    assert hosts_with_room(9, resources).all()
    assert embed(request, [0, 1, 2], resources).paths == ((0, 3, 2), (0, 1))
    assert "2 hosts" in embed(request, [0, 1], resources).reason
    assert "positions" in embed(request, [0, 1, -1], resources).reason


@pytest.mark.parametrize(
    ("name", "acceptance", "r2c"), [("inds-test-s1", 0.124, 0.40), ("inds-table3-s1", 0.065, 0.44)]
)
def test_inds_beats_the_code_of_its_authors(shared, referee, tmp_path, name, acceptance, r2c):
    path = shared / "workloads" / f"{name}.json.gz"
    slicebed.place(slicebed.load_workload(path), "inds").save(tmp_path / "result.json")
    verdict = referee(path, tmp_path / "result.json")
    assert verdict["acceptance"] > 2 * acceptance
    assert verdict["long_term_r2c"] > r2c
