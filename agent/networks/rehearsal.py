"""A tiny workload, on which a placer loads its compiled kernels before the clock starts."""

from collections.abc import Callable

from slicebed.model.ledger import Ledger, Resources
from slicebed.model.requests import NetworkRequest, VirtualNode
from slicebed.model.substrate import Link, Node, Substrate
from slicebed.model.workload import NetworkWorkload


def rehearse(place: Callable[[NetworkRequest, Resources], object]) -> None:
    """Call `place` with a request of two linked nodes, and a substrate of two that it fits."""
    links = (Link(u=0, v=1, bw=1),)
    request = NetworkRequest(
        id=0, nodes=tuple(VirtualNode(id=n, cpu=1) for n in (0, 1)), links=links
    )
    substrate = Substrate(
        nodes=tuple(Node(id=n, cpu=1) for n in (0, 1)), links=(Link(u=0, v=1, bw=2),)
    )
    place(request, Ledger(NetworkWorkload(substrate=substrate, requests=(request,))).resources)
