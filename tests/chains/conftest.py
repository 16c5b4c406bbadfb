"""Small workloads of chains whose best answers are known."""

import pytest

from slicebed.model.requests import ChainRequest, Vnf
from slicebed.model.substrate import Link, Node, Substrate
from slicebed.model.workload import ChainWorkload


@pytest.fixture(scope="session")
def star():
    """Build a workload on servers h1, h2, … (positions 2, 3, …) around one switch."""

    def build(requests, servers=2, bw=10_000, **fields):
        names = [f"h{n + 1}" for n in range(servers)]
        nodes = [Node(id="gw", role="gateway"), Node(id="s", role="switch")]
        nodes += [Node(id=name, cpu=3000, bw=1000, watts=250) for name in names]
        links = [Link(u="s", v=name, bw=bw) for name in ("gw", *names)]
        numbered = [r.replace(id=n, arrival=r.arrival or n) for n, r in enumerate(requests)]
        substrate = Substrate(nodes=nodes, links=links)
        return ChainWorkload(substrate=substrate, requests=numbered, **fields)

    return build


@pytest.fixture(scope="session")
def chain():
    """Build a request. At 1,000 packets/s each VNF takes a little over `share` of a server."""

    def build(length=1, share=0.1, servers=None, **fields):
        pps = 1000 / share
        vnfs = [
            Vnf(name=f"VNF{n + 1}", cpu_pps=pps, link_pps=pps, servers=servers)
            for n in range(length)
        ]
        usual = {"id": 0, "rate": 1000, "packet_bits": 4000, "deadline": 0.1, "vnfs": vnfs}
        return ChainRequest(**usual | fields)

    return build
