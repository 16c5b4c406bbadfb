import pytest

from slicebed.model.workload import NetworkWorkload


def graph(cpu, links):
    return {
        "nodes": [{"id": node, "cpu": each} for node, each in enumerate(cpu)],
        "links": [{"u": u, "v": v, "bw": bw} for u, v, bw in links],
    }


@pytest.fixture(scope="session")
def build():
    """Make a workload from graphs given as (cpu of each node, [(u, v, bw), …], other fields)."""

    def request(number, cpu, links, fields=()):
        return {"id": number, "arrival": number, **graph(cpu, links), **dict(fields)}

    def workload(substrate, *requests, **fields):
        listed = [request(number, *each) for number, each in enumerate(requests)]
        return NetworkWorkload(substrate=graph(*substrate), requests=listed, **fields)

    return workload
