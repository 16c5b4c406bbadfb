"""The workload that `slicebed emulate` runs when it is given none."""

from slicebed.model.generate import PAPER_TYPES, preset
from slicebed.model.requests import ChainRequest
from slicebed.model.workload import ChainWorkload

_SFC1, _SFC2, _SFC3 = PAPER_TYPES
_PODS = {pod: [f"h{4 * pod - 3 + place}" for place in range(4)] for pod in (1, 2, 3, 4)}

#: Each chain's type, its packets/s, and the pods to which some of its VNFs are tied, by position.
_CHAINS = [
    (_SFC1, 400, {}),
    (_SFC2, 150, {}),
    (_SFC3, 1_200, {}),
    (_SFC1, 250, {0: 1, 2: 3}),
    (_SFC2, 120, {0: 2, 3: 4}),
    (_SFC1, 700, {}),
    (_SFC3, 1_050, {0: 4, 2: 1, 4: 4}),
    (_SFC2, 180, {1: 3, 2: 2}),
    (_SFC1, 150, {0: 2}),
    (_SFC3, 1_400, {}),
    (_SFC2, 110, {}),
    (_SFC1, 550, {}),
]


def example_workload() -> ChainWorkload:
    """Return twelve chains of the SADDQN paper's types on a k = 4 fat-tree, and one too hasty.

    Four of them must cross pods, and the deadline of one bounds its 99th percentile.
    """
    fields = [
        service.request_fields()
        | {
            "rate": rate,
            "vnfs": [
                vnf.replace(servers=_PODS[pods[position]]) if position in pods else vnf
                for position, vnf in enumerate(service.vnfs)
            ],
        }
        for service, rate, pods in _CHAINS
    ]
    fields[-1]["percentile"] = 99
    fields.append(_SFC3.request_fields() | {"rate": 1_500, "deadline": 0.0003})
    requests = [
        ChainRequest(id=n, arrival=n / 10, **each) for n, each in enumerate(fields, start=1)
    ]
    substrate = preset("saddqn-16").with_requests(count=1).draw().substrate
    return ChainWorkload(
        name="example", substrate=substrate, requests=tuple(requests), horizon=len(requests)
    )
