"""Leading slices around failed links, on the model alone."""

import random
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slicebed.api.place import place
from slicebed.api.workload import draw_workload
from slicebed.emulation.live.bookings import Bookings, lateness
from slicebed.model.delay import mean_delay
from slicebed.model.placement import Placement, Rejection, Slice
from slicebed.model.replay import replay
from slicebed.model.requests import NetworkRequest
from slicebed.model.substrate import Substrate
from slicebed.model.workload import NetworkWorkload
from tests.live.harness import SUBSTRATE, placed, workload_of

FAR = placed("far", "gw c2 a1 e1 h2", "h2 e1 a2 c3 a4 e4 h8", "h8 e4 a3 c2 gw")
NEAR = placed("near", "gw c3 a2 e1 h1", "h1 e1 a1 e2 h3", "h3 e2 a1 c1 gw")


def failing(*names, slices):
    bookings = Bookings(workload_of(*(held.request for held in slices)))
    for held in slices:
        assert bookings.book(held) == held
    bookings.down = set(map(SUBSTRATE.link_named, names))
    return bookings


def test_only_the_broken_leg_of_the_broken_chain_moves():
    (moved,) = failing("c3,a4", slices=[FAR, NEAR]).reroute()
    old, new = FAR.placement, moved.placement
    assert [a == b for a, b in zip(old.paths, new.paths, strict=True)] == [True, False, True]
    assert (new.hosts, new.rates, len(new.paths[1])) == (old.hosts, old.rates, len(old.paths[1]))


def test_a_chain_on_a_longer_path_gets_the_rates_that_keep_its_delay():
    (moved,) = failing("e1,a1", "a2,e2", slices=[NEAR]).reroute()
    assert len(moved.placement.paths[1]) > len(NEAR.placement.paths[1])
    assert mean_delay(NEAR.request, moved.placement) <= mean_delay(NEAR.request, NEAR.placement)


def test_a_chain_that_cannot_be_sped_up_runs_late_rather_than_not_at_all():
    flat_out = replace(NEAR.placement, rates=(100_000, 100_000))
    deadline = mean_delay(NEAR.request, flat_out)
    held = Slice(NEAR.request.replace(deadline=deadline, packet_bits=100), flat_out)
    (moved,) = failing("e1,a1", "a2,e2", slices=[held]).reroute()
    assert lateness(held) == 0 < lateness(moved)


def test_a_stranded_chain_keeps_what_it_has():
    bookings = failing("e4,h8", slices=[FAR])
    free = bookings.ledger.resources.free_bw.copy()
    assert bookings.reroute() == []
    assert bookings.slices == {"far": FAR}
    assert bookings.failed_link(FAR) == SUBSTRATE.link_named("e4,h8")
    assert np.allclose(bookings.ledger.resources.free_bw, free)


def test_a_detour_can_take_the_room_of_a_later_arrival():
    nodes = [{"id": node, "cpu": 9} for node in range(3)]
    links = [{"u": u, "v": v, "bw": 5} for u, v in ((0, 1), (1, 2), (0, 2))]

    def pair(key, bw, u, v):
        ends = [{"id": "a", "cpu": 1}, {"id": "b", "cpu": 1}]
        request = NetworkRequest(id=key, nodes=ends, links=[{"u": "a", "v": "b", "bw": bw}])
        return Slice(request, Placement((u, v), ((u, v),)))

    early, late, empty = pair("early", 4, 0, 1), pair("late", 4, 0, 2), pair("empty", 0, 0, 1)
    substrate = Substrate(nodes=nodes, links=links)
    bookings = Bookings(NetworkWorkload(substrate=substrate, requests=[early.request]))
    bookings.down = {0}
    assert bookings.book(early).placement.paths == ((0, 2, 1),)
    assert bookings.book(empty).placement.paths == ((0, 2, 1),)
    assert "taken its room" in bookings.book(late).reason
    assert list(bookings.slices) == ["early", "empty"]


@cache
def history(kind):
    comings = {"count": 40, "arrivals": "poisson", "arrival_rate": 1, "lifetime": 15}
    if kind == "chains":
        workload = draw_workload("fattree:4", preset="saddqn-pinned", requests=comings)
    else:
        tight = {"bw": (10, 30)}
        workload = draw_workload("waxman:14:24", preset="inds", substrate=tight, requests=comings)
    return workload, list(
        replay(workload, place(workload, "bestfit" if kind == "chains" else "nrm"))
    )


@pytest.mark.parametrize("kind", ["chains", "networks"])
@settings(max_examples=12)
@given(st.integers(0, 2**16))
def test_under_any_changes_and_faults_nothing_is_overdrawn_and_all_comes_back(kind, seed):
    workload, events = history(kind)
    bookings, chance = Bookings(workload), random.Random(seed)
    resources, links = bookings.ledger.resources, range(len(workload.substrate.links))
    moves = 0
    for (_, what, request), placement in events:
        if what == "departure" and request.id in bookings.slices:
            bookings.release(request.id)
        elif placement and (what == "arrival" or request.id in bookings.slices):
            booked = bookings.book(Slice(request, placement))
            assert isinstance(booked, Rejection) or booked.placement.hosts == placement.hosts
        if chance.random() < 0.3:
            bookings.down = set(chance.sample(links, chance.randint(0, 5)))
            for moved in bookings.reroute():
                assert bookings.failed_link(moved) is None
                moves += 1
        assert min(resources.free_bw.min(), resources.free_cpu.min()) > -1e-6
    assert moves
    assert not bookings.slices
    assert np.array_equal(resources.free_bw, resources.total_bw)
    assert np.array_equal(resources.free_cpu, resources.total_cpu)
