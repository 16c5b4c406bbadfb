"""The allocators, against brute force, each other and simulated packets."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slicebed.model.calibration import Calibration
from slicebed.model.cost import server_cost, traffic_cost
from slicebed.model.delay import mean_delay, paper_delay, stage_slots
from slicebed.model.errors import InputError
from slicebed.model.generate import preset
from slicebed.model.ledger import Ledger
from slicebed.model.placement import Placement, Rejection, Slice
from slicebed.model.simulation import AnalyticProbe
from slicebed.model.sizing import Sizer, place_on
from slicebed.model.sizing_relaxed import Problem
from slicebed.model.sizing_whole import EXACT, least_cost_rates
from slicebed.model.tail import wait_quantile, wait_share


def brute_force(problem, highest):
    """The least cost over every vector of whole rates up to `highest`; infinite if none will do."""
    count = len(problem.stages)
    rates = np.indices((highest,) * count).reshape(count, -1).T + 1.0
    real = rates * problem.speeds
    stable = real.min(axis=1) > problem.arrival
    rates, real = rates[stable], real[stable]
    slowest, where = np.unique(real.min(axis=1), return_inverse=True)
    if problem.share:
        waits = np.array([wait_quantile(problem.arrival, m, problem.share) for m in slowest])
    else:
        waits = problem.arrival / (2 * slowest * (slowest - problem.arrival))
    on_time = (problem.stages / real).sum(axis=1) + waits[where] <= problem.budget
    fits = (rates @ problem.use.T <= problem.room).all(axis=1)
    return (rates @ problem.weights)[on_time & fits].min(initial=np.inf)


@settings(max_examples=150)
@given(seed=st.integers(0, 10**6), count=st.integers(1, 4), share=st.sampled_from([0.0, 0.0, 0.9]))
def test_no_whole_rates_are_cheaper_than_the_exact_allocators(seed, count, share):
    rng, highest = np.random.default_rng(seed), (400, 150, 45, 18)[count - 1]
    stages = 2.0 * rng.integers(1, 7, count)
    shared = rng.uniform(0.2, 1, (2, count)) * (rng.random((2, count)) < 0.7)
    problem = Problem(
        arrival=rng.uniform(0.05, 0.5) * highest,
        budget=stages.sum() / highest * rng.uniform(1.3, 4),
        share=share,
        stages=stages,
        speeds=np.where(rng.random(count) < 0.3, rng.uniform(0.6, 1, count), 1.0),
        weights=rng.uniform(0.2, 3, count),
        use=np.vstack([np.eye(count), shared]),
        room=np.append([highest + 0.5] * count, shared.sum(1) * highest * rng.uniform(0.4, 1) + 1),
    )
    rates, least = np.empty(count), brute_force(problem, highest)
    assert least_cost_rates(problem, EXACT, rates) == np.isfinite(least)
    if np.isfinite(least):
        assert rates @ problem.weights == pytest.approx(least, rel=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_the_exact_allocator_never_costs_more_than_bsagd(seed):
    workload = preset("saddqn").with_requests(count=12).draw(seed)
    setting, rng = (workload.substrate, workload.prices), np.random.default_rng(seed)
    resources = Ledger(workload).resources
    exact, published = Sizer(resources), Sizer(resources, allocator="bsagd")
    for request in workload.requests:
        hosts = rng.choice(workload.substrate.graph.servers[:4], len(request.vnfs))
        placed = [sizer.fit(sizer.chain(request), hosts) for sizer in (exact, published)]
        ours, theirs = (
            server_cost(request, each, *setting) + traffic_cost(request, each, *setting)
            for each in placed
        )
        assert ours <= theirs * (1 + 1e-9) <= 1.1 * ours
        assert mean_delay(request, placed[0]) <= request.deadline * (1 + 1e-9)
        assert (
            paper_delay(request.rate, placed[1].rates, stage_slots(placed[1])) <= request.deadline
        )


@pytest.mark.parametrize(("percentile", "rate"), [(50, 500), (90, 900), (99, 150), (99.9, 600)])
def test_a_percentile_of_simulated_packets_is_on_time(star, chain, percentile, rate):
    workload = star([chain(3, 0.01, rate=rate, deadline=0.02, percentile=percentile)])
    request, ledger = workload.requests[0], Ledger(workload)
    placement = place_on([2, 2, 3], request, ledger.resources)
    ledger.commit(request, placement)
    (trace,) = AnalyticProbe(workload.substrate).measure([Slice(request, placement)], 2e6 / rate, 1)
    late = np.mean(trace.received - trace.sent > request.deadline)
    assert late == pytest.approx(1 - percentile / 100, rel=0.15)


@given(load=st.floats(0.05, 0.995), share=st.floats(0.01, 0.9999))
def test_the_waits_quantile_inverts_its_law(load, share):
    wait = wait_quantile(load * 100, 100.0, share)
    assert wait_share(load * 100, 100.0, wait) == pytest.approx(max(share, 1 - load), abs=1e-5)


def test_a_slow_server_and_the_overhead_of_hops_are_made_up_for(star, chain):
    workload = star([chain(2, deadline=0.02)])
    known = Calibration(server_speed={"h2": 0.7}, hop_overhead=5e-4)
    request = workload.requests[0]
    placement = place_on([2, 3], request, Ledger(workload).resources, calibration=known)
    real = Placement(placement.hosts, placement.paths, np.multiply(placement.rates, (1, 0.7)))
    assert mean_delay(request, real) + 6 * 5e-4 == pytest.approx(0.02, rel=0.01)
    assert mean_delay(request, real) + 6 * 5e-4 <= 0.02 * (1 + 1e-9)


def test_flavours_are_powers_of_two_of_the_smallest(star, chain):
    workload = star([chain(2, share=0.04)])
    sizer = Sizer(Ledger(workload).resources, flavour=1 / 64)
    assert sizer.fit(sizer.chain(workload.requests[0]), np.array([2, 2])).rates == (1562, 1562)


@pytest.mark.parametrize(
    ("fields", "bw", "cause"),
    [
        ({"deadline": 1e-5}, 10_000, "deadline of 0.01 ms cannot be met"),
        ({"share": 0.6}, 10_000, "of the CPU of h1"),
        ({}, 3, "no path"),
        ({"servers": ["h2"]}, 10_000, "VNF1 may not run on h1"),
    ],
)
def test_hosts_that_will_not_do_give_the_reason(star, chain, fields, bw, cause):
    workload = star([chain(2, **fields)], bw=bw)
    outcome = place_on([2, 2], workload.requests[0], Ledger(workload).resources)
    assert isinstance(outcome, Rejection)
    assert cause in outcome.reason


@pytest.mark.parametrize("hosts", [[2], ["h1", "h1"], [2, 99], [2, -1]])
def test_hosts_that_are_not_positions_are_an_error(star, chain, hosts):
    workload = star([chain(2)])
    with pytest.raises(InputError, match="host"):
        place_on(hosts, workload.requests[0], Ledger(workload).resources)
