"""The ledger refuses every invalid placement of a chain, and says why."""

from dataclasses import replace

import numpy as np
import pytest

from slicebed.model.errors import InvalidPlacement
from slicebed.model.ledger import Ledger
from slicebed.model.placement import Instance, Placement

VALID = Placement((2, 3), ((0, 1, 2), (2, 1, 3), (3, 1, 0)), (1010, 1010))
SHARED = replace(VALID, instances=(Instance(0, 0.25), Instance(1, 0.25)))


def with_leg(path):
    return {"paths": (VALID.paths[0], path, VALID.paths[2])}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"hosts": (2,)}, "2 VNFs need 2 hosts"),
        ({"hosts": (2, 1)}, "s is not a server"),
        ({"hosts": (2, -1)}, "not the position of a node"),
        ({"hosts": (2, "h2")}, "not the position of a node"),
        ({"hosts": (2, 3.0)}, "not the position of a node"),
        ({"rates": (1010, 1000)}, "a whole rate above 1000"),
        ({"rates": (1010, 1010.5)}, "a whole rate"),
        ({"rates": (1010, float("inf"))}, "a whole rate"),
        ({"rates": (1010, float("nan"))}, "a whole rate"),
        ({"rates": (1010, "1010")}, "a whole rate"),
        ({"rates": (1010, 1001)}, "misses the deadline"),
        ({"rates": (1010, 10_001)}, "the CPU of h2 has 1 free"),
        (with_leg(()), "should lead from h1 to h2"),
        (with_leg((2, 3)), "no link joins h1 and h2"),
        (with_leg((2, 77, 3)), "no link joins h1 and 77"),
        (with_leg((2, 1, 0, 1, 3)), "runs through gw"),
        (with_leg((2, 1, 2, 1, 3)), "takes one link twice"),
        ({"instances": (Instance(0, 0.25),)}, "each VNF needs one"),
        ({"instances": (Instance(0, 0.25), Instance(0, 0.25))}, "another VNF, server or size"),
        ({"instances": (Instance(0, 0.25), Instance(1, 0.05))}, "holds 0.05 of a CPU"),
        ({"instances": (Instance(0, 0.25), Instance(1, float("nan")))}, "instance 1"),
        ({"instances": (Instance(0, 0.25), Instance(1, 1.5))}, "the CPU of h2 has 1 free"),
    ],
)
def test_an_invalid_placement_is_refused_whole(star, chain, change, cause):
    workload = star([chain(2)])
    ledger = Ledger(workload)
    with pytest.raises(InvalidPlacement, match=cause):
        ledger.commit(workload.requests[0], replace(VALID, **change))
    assert (ledger.resources.free_cpu == ledger.resources.total_cpu).all()
    assert not ledger.resources.instances
    ledger.commit(workload.requests[0], VALID)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [({"percentile": 99}, "misses the deadline"), ({"servers": ["h1"]}, "may not run on h2")],
)
def test_a_requests_own_conditions_are_checked(star, chain, fields, cause):
    workload = star([chain(2, **fields)])
    with pytest.raises(InvalidPlacement, match=cause):
        Ledger(workload).commit(workload.requests[0], VALID)


def test_a_placement_keeps_no_list_or_array_that_could_change():
    hosts, paths = np.array(VALID.hosts), [list(path) for path in VALID.paths]
    placement = Placement(hosts, paths, list(VALID.rates))
    hosts[0] = paths[0][0] = 9
    assert placement == VALID


def test_an_instance_holds_its_cpu_from_its_first_user_to_its_last(star, chain):
    workload = star([chain(2)] * 3)
    ledger = Ledger(workload)
    free = ledger.resources.free_cpu
    for request in workload.requests[:2]:
        ledger.commit(request, SHARED)
    assert free[2] == 0.75
    with pytest.raises(InvalidPlacement, match=r"holds 0\.25 of a CPU, and 0\.303"):
        ledger.commit(workload.requests[2], SHARED)
    ledger.release(0)
    assert free[2] == 0.75
    ledger.release(1)
    assert (free[2], ledger.resources.tenants[2], len(ledger.resources.instances)) == (1, 0, 0)
