"""Small hand-made workloads for the tests of the search."""

import pytest

from slicebed.model.workload import NetworkWorkload


def _request(number, cpu, links=(), **fields):
    return {
        "id": number,
        "arrival": number,
        "nodes": [{"id": node, "cpu": amount} for node, amount in enumerate(cpu)],
        "links": [{"u": u, "v": v, "bw": bw} for u, v, bw in links],
        **fields,
    }


def _workload(cpu, links, requests, **fields):
    """A `cpu` of None makes a switch. Each request is (cpu, links) or (cpu, links, fields)."""
    nodes = [
        {"id": node, "role": "switch"} if amount is None else {"id": node, "cpu": amount}
        for node, amount in enumerate(cpu)
    ]
    return NetworkWorkload.model_validate(
        {
            "substrate": {
                "nodes": nodes,
                "links": [{"u": u, "v": v, "bw": b} for u, v, b in links],
            },
            "requests": [
                _request(number, *request[:2], **dict(*request[2:]))
                for number, request in enumerate(requests)
            ],
            **fields,
        }
    )


@pytest.fixture(scope="session")
def build():
    """Call with the nodes' CPU, the links as (u, v, bw), and the requests."""
    return _workload
