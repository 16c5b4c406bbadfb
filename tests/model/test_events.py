import pytest

from slicebed.model.errors import InvalidPlacement
from slicebed.model.events import events
from slicebed.model.placement import Placement, Rejection
from slicebed.model.replay import still_present
from slicebed.model.requests import NetworkRequest
from slicebed.model.result import Decision, Result
from slicebed.model.workload import NetworkWorkload

HERE = Placement((0,), ())


def request(name, arrival, lifetime=None, **more):
    nodes = [{"id": 0, "cpu": 10}]
    return NetworkRequest(id=name, arrival=arrival, lifetime=lifetime, nodes=nodes, **more)


def present(requests, **outcomes):
    substrate = {"nodes": [{"id": "only", "cpu": 10}], "links": []}
    workload = NetworkWorkload(substrate=substrate, requests=requests)
    decisions = tuple(Decision(*pair) for pair in outcomes.items())
    result = Result(workload.substrate, decisions, 0.0)
    return [held.request.id for held in still_present(workload, result)]


def test_at_one_time_departures_come_first_then_resizes_then_arrivals():
    growing = request("grows", 0, resizes=[{"at": 2, "cpu": [20], "bw": []}])
    found = list(events([request("comes", 2), growing, request("goes", 1, 1)]))
    assert [(event.request.id, event.kind) for event in found] == [
        ("grows", "arrival"),
        ("goes", "arrival"),
        ("goes", "departure"),
        ("grows", "resize"),
        ("comes", "arrival"),
    ]
    assert not found[0].request.resizes, "a placer must not see the future"
    assert found[3].request.nodes[0].cpu == 20


def test_those_present_are_those_that_outlast_the_last_arrival():
    requests = [request("a", 0, 5), request("b", 5, 9), request("c", 6)]
    assert present(requests, a=HERE, b=HERE, c=Rejection("full")) == ["b"]


@pytest.mark.parametrize(
    ("outcomes", "cause"),
    [
        ({"a": HERE, "b": HERE}, "'b': the CPU of only has 0 free"),
        ({"a": HERE}, "'b' has 0 decisions"),
        ({"a": HERE, "b": Rejection("full"), "z": HERE}, "no request 'z'"),
    ],
)
def test_a_replay_names_what_is_wrong_with_a_result(outcomes, cause):
    with pytest.raises(InvalidPlacement, match=cause):
        present([request("a", 0), request("b", 1)], **outcomes)
