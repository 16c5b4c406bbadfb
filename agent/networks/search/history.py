"""What the requests seen so far say about those to come, in units that carry over."""

import math
from typing import NamedTuple

import numpy as np

from slicebed.model.ledger import Resources
from slicebed.model.requests import NetworkRequest
from slicebed.model.schema import Floats

MEMORY = 200  # Running means weigh about this many of the latest requests.
PRESUMED_RUN = 1000  # Without a horizon, the length of run that admission plans for.
WARM_UP = 20  # Without a horizon, this many requests are too few to refuse one on.
# Nothing is refused until one of these shows that room is short.
SHORT_FAILURES = 0.015  # The share of recent requests that found no embedding.
SHORT_CPU, SHORT_BW = 0.8, 0.5  # The lasting load to come, over the room for it; at one hop a link.

# The entries of `Outlook.context`. The first few also reshape the prices.
CONTEXT = (
    "one",
    "cpu pressure",
    "bandwidth pressure",
    "size",
    "hold",
    "cpu excess",
    "cpu used",
    "bandwidth used",
    "failures",
    "refusals",
    "crowd",
)


class Outlook(NamedTuple):
    """A request set against its predecessors and the capacity left."""

    context: Floats  # (len(CONTEXT),), each about -1 to 1
    cpu: float  # a typical request's whole demand for CPU
    bw: float  # and for bandwidth
    nodes: float  # and its number of nodes
    size: float  # this request's revenue over a typical one's
    hold: float  # how long it will stay over how long a typical one does
    lasting: float  # the share of requests that will outlast the run
    may_refuse: bool  # whether later requests are expected, and expected to lack room


class History:
    """Running means of the requests seen, and of what became of them."""

    def __init__(self, horizon: int | None) -> None:
        self.horizon = horizon
        self.seen = 0
        self._cpu = self._bw = self._nodes = self._permanent = 0.0
        self._lifetime = self._gap = self._last_arrival = 0.0
        self._mortals = 0
        self._failures = self._refusals = 0.0

    @property
    def remaining(self) -> float:
        """How many more requests to plan for.

        Without a horizon, or past it, that is the rest of a presumed run, but at most eight times
        and at least a thirtieth of the number seen. Past that run too, it is as many again.
        """
        if self.horizon is not None and self.seen <= self.horizon:
            return self.horizon - self.seen
        if self.seen > PRESUMED_RUN:
            return self.seen
        return max(min(PRESUMED_RUN - self.seen, 8 * self.seen), self.seen / 30)

    def observe(self, request: NetworkRequest) -> None:
        """Take in a new request."""
        if self.seen:
            gap = max(0.0, request.arrival - self._last_arrival)
            self._gap += (gap - self._gap) / min(self.seen, MEMORY)
        self.seen, self._last_arrival = self.seen + 1, request.arrival
        demand, rate = request.demand, 1 / min(self.seen, MEMORY)
        self._cpu += rate * (sum(demand.cpu.tolist()) - self._cpu)
        self._bw += rate * (sum(demand.bw.tolist()) - self._bw)
        self._nodes += rate * (len(demand.cpu) - self._nodes)
        self._permanent += rate * ((request.lifetime is None) - self._permanent)
        if request.lifetime is not None:
            self._mortals += 1
            self._lifetime += (request.lifetime - self._lifetime) / min(self._mortals, MEMORY)

    def record(self, failed: bool, refused: bool) -> None:
        """Take in the latest request's fate: the search found nothing, or admission said no."""
        rate = 2 / min(self.seen + WARM_UP, MEMORY)
        self._failures += rate * (failed - self._failures)
        self._refusals += rate * (refused - self._refusals)

    def outlook(self, request: NetworkRequest, resources: Resources) -> Outlook:
        """Describe `request`. Time is counted in arrivals, and ends with the run."""
        remaining = self.remaining + 1
        life = self._in_arrivals(self._lifetime)
        outlived = -math.expm1(-remaining / life) if life > 0 else 1.0
        mortal_stay = life * outlived if life < math.inf else remaining
        typical_stay = self._permanent * remaining + (1 - self._permanent) * mortal_stay
        returning = (1 - self._permanent) * outlived
        hold = _ratio(min(self._in_arrivals(request.lifetime), remaining), typical_stay)
        revenue = sum(request.demand.cpu.tolist()) + sum(request.demand.bw.tolist())
        size = _ratio(revenue, self._cpu + self._bw)

        cpu_used, cpu_pressure = _load(
            resources.free_cpu, resources.total_cpu, self._cpu * typical_stay, returning
        )
        bw_used, bw_pressure = _load(
            resources.free_bw, resources.total_bw, self._bw * typical_stay, returning
        )
        context = (
            1.0,
            _squash(cpu_pressure / 0.7),
            _squash(bw_pressure / 0.4),
            _squash(size),
            _squash(hold),
            _squash(min(cpu_pressure, 10.0) ** 6),
            2 * cpu_used - 1,
            2 * bw_used - 0.6,
            4 * math.sqrt(self._failures) - 1,
            2 * math.sqrt(self._refusals) - 0.5,
            _squash(typical_stay / 20),
        )
        typical = self._cpu or 1.0, self._bw or 1.0, self._nodes
        lasting = 1 - returning
        expected = self.remaining > 0 and (self.horizon is not None or self.seen > WARM_UP)
        filling = lasting * max(cpu_pressure / SHORT_CPU, bw_pressure / SHORT_BW) > 1
        may_refuse = expected and (filling or self._failures > SHORT_FAILURES)
        return Outlook(np.array(context), *typical, size, hold, lasting, may_refuse)

    def _in_arrivals(self, time: float | None) -> float:
        if time == 0:
            return 0.0
        return math.inf if time is None or self._gap == 0 else time / self._gap


def _load(free: Floats, total: Floats, offered: float, returning: float) -> tuple[float, float]:
    """Return the share of a resource in use, and the load offered over the room for it."""
    left, whole = float(free.sum()), float(total.sum())
    return _ratio(whole - left, whole), _ratio(offered, left + returning * (whole - left))


def _ratio(part: float, whole: float) -> float:
    return min(part / whole, 1e6) if whole > 0 else 1.0


def _squash(ratio: float) -> float:
    """Map 0, 1 and infinity to -1, 0 and 1."""
    return (ratio - 1) / (ratio + 1)
