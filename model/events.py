"""A workload in the order of time: arrivals, resizes and departures."""

import heapq
from collections.abc import Iterable, Iterator
from itertools import count
from typing import Literal, NamedTuple

from slicebed.model.requests import NetworkRequest, Request


class Event(NamedTuple):
    """Something happens to `request`, which has its demands of that time and no later ones."""

    time: float
    kind: Literal["arrival", "resize", "departure"]
    request: Request


def events(requests: Iterable[Request]) -> Iterator[Event]:
    """Yield every event. At equal times departures come first, then resizes, then arrivals."""
    pending: list[tuple[float, bool, int, Event]] = []
    order = count()

    def schedule(event: Event) -> None:
        heapq.heappush(pending, (event.time, event.kind == "resize", next(order), event))

    for request in sorted(requests, key=lambda request: request.arrival):
        while pending and pending[0][0] <= request.arrival:
            yield heapq.heappop(pending)[-1]
        if isinstance(request, NetworkRequest) and request.resizes:
            for resize in request.resizes:
                schedule(Event(resize.at, "resize", request.resized(resize)))
            request = request.replace(resizes=())
        yield Event(request.arrival, "arrival", request)
        if request.lifetime is not None:
            schedule(Event(request.departure, "departure", request))
    while pending:
        yield heapq.heappop(pending)[-1]
