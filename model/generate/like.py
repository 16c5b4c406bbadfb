"""Fresh requests distributed like those of a given workload, with no model of it assumed.

Each new request copies the shape of an old one, and takes its amounts and lifetime from the old
requests of the same class: for chains the same service, for networks the same number of nodes.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, cast

import numpy as np

from slicebed.model import limits
from slicebed.model.errors import InputError
from slicebed.model.generate.networks import network_request
from slicebed.model.generate.ranges import stream
from slicebed.model.requests import ChainRequest, NetworkRequest, Request, Resize
from slicebed.model.workload import Workload


class _Amounts:
    """Draws from observed amounts, and from between neighbouring ones. Whole numbers stay whole."""

    def __init__(self, rng: np.random.Generator, observed: Iterable[float]) -> None:
        self._rng = rng
        self._sorted = np.sort(np.fromiter(observed, dtype=np.float64))
        self._whole = not (self._sorted % 1).any()
        self._ready: list[float] = []

    def draw(self, count: int) -> list[float]:
        if len(self._ready) < count:
            known = len(self._sorted)
            ranks = self._rng.uniform(-0.5, known - 0.5, count + 256)
            values = np.interp(ranks, np.arange(known), self._sorted)
            self._ready = (values.round() if self._whole else values).tolist()
        return [self._ready.pop() for _ in range(count)]


class _ChainClass:
    def __init__(self, rng: np.random.Generator, members: Sequence[ChainRequest]) -> None:
        self._rates = _Amounts(rng, (request.rate for request in members))

    def draw(self, old: ChainRequest, number: int, arrival: float, life: float | None) -> Request:
        return old.replace(id=number, arrival=arrival, lifetime=life, rate=self._rates.draw(1)[0])


class _NetworkClass:
    def __init__(self, rng: np.random.Generator, members: Sequence[NetworkRequest]) -> None:
        self._cpu = _Amounts(rng, (node.cpu for request in members for node in request.nodes))
        self._bw = _Amounts(rng, (link.bw for request in members for link in request.links))

    def draw(self, old: NetworkRequest, number: int, arrival: float, life: float | None) -> Request:
        ids, pairs = [node.id for node in old.nodes], [(link.u, link.v) for link in old.links]
        nodes = zip(ids, self._cpu.draw(len(ids)), strict=True)
        links = zip(pairs, self._bw.draw(len(pairs)), strict=True)
        stretch = life / old.lifetime if life and old.lifetime else 1.0
        resizes = [
            Resize(at=arrival + (resize.at - old.arrival) * stretch, cpu=resize.cpu, bw=resize.bw)
            for resize in old.resizes
        ]
        return network_request(number, arrival, life, nodes, links, resizes)


def draw_like[AnyWorkload: Workload](
    workload: AnyWorkload, seed: int, count: int | None = None
) -> AnyWorkload:
    """Return `workload` with `count` fresh requests (as many as before by default).

    The substrate stays, and so does the mix of classes. `horizon`, if any, scales with the count.
    """
    old: list[Request] = [*workload.requests]
    old.sort(key=lambda request: request.arrival)
    count = len(old) if count is None else count
    if not 1 <= count <= limits.REQUESTS:
        raise InputError(f"a workload has 1 to {limits.REQUESTS:,} requests, not {count:,}")
    rng = stream(seed, "requests")
    members: dict[Hashable, list[Any]] = defaultdict(list)
    for request in old:
        members[_class_of(request)].append(request)
    sampler = _ChainClass if workload.kind == "chains" else _NetworkClass
    classes = {key: sampler(rng, requests) for key, requests in members.items()}

    gaps = np.diff([request.arrival for request in old]) if len(old) > 1 else np.ones(1)
    arrivals = old[0].arrival + np.append(0.0, rng.choice(gaps, count - 1)).cumsum()
    picks = rng.permutation(np.resize(rng.permutation(len(old)), count))
    requests: list[Request] = []
    for pick, arrival, luck in zip(
        picks.tolist(), arrivals.tolist(), rng.random(count), strict=True
    ):
        key = _class_of(old[pick])
        lifetime = members[key][int(luck * len(members[key]))].lifetime
        requests.append(classes[key].draw(old[pick], len(requests), arrival, lifetime))
    horizon = workload.horizon and max(1, round(workload.horizon * count / len(old)))
    return cast(AnyWorkload, workload.replace(requests=requests, horizon=horizon))


def _class_of(request: Request) -> Hashable:
    if isinstance(request, NetworkRequest):
        return len(request.nodes)
    return request.type, request.packet_bits, request.priority, len(request.vnfs)
