"""Choosing a dilation: a first guess from the load, and the next one after a failed attempt.

The costs here were measured on one machine. They only set where the search begins.
"""

import math
import statistics
from collections.abc import Iterable

from slicebed.emulation.fidelity import BYPASS_DELAY, TYPICAL_OVERHEAD, WORST_OVERHEAD, Strain
from slicebed.emulation.plan import Flow, flows_of
from slicebed.emulation.settings import Settings
from slicebed.model.placement import Slice
from slicebed.model.requests import ChainRequest

#: The severity that a dilation is chosen for. It leaves room for the machine to get busier.
COMFORTABLE = 0.7

_SENDS_PER_SECOND = 16_000  # By the source and the VNF hosts together.
_HOPS_PER_SECOND = 60_000  # Over veth pairs between switches.
_FASTEST_FLOW = 800  # Packets/s. Beyond that, the time that sending takes bends the gaps.
_POLL_SECONDS = 5e-6  # What each port adds to one round of the userspace switch daemon.


def dilation_for_load(slices: Iterable[Slice], settings: Settings) -> float:
    """Return the dilation that the offered load asks for, before anything is measured."""
    running = [(held, flow) for held in slices for flow in flows_of(held, settings)]
    flows = [flow for _, flow in running]
    total = sum(flow.rate for flow in flows)
    if not total:
        return 1.0
    wired = settings.veth or settings.kind == "networks"
    busy = sum(flow.rate * flow.legs for flow in flows) / _SENDS_PER_SECOND
    busy += wired * sum(flow.rate * flow.hops for flow in flows) / _HOPS_PER_SECOND
    fast = sum(flow.rate**2 for flow in flows) / total / _FASTEST_FLOW
    return rounded_up(max(busy, fast, _for_latency(running, settings, wired) / COMFORTABLE))


def higher_dilation(dilation: float, strain: Strain) -> float:
    """Return the dilation to try after one that gave `strain`.

    Near saturation a little more time brings much relief, so a step is at most a doubling.
    """
    return rounded_up(dilation * min(2.0, max(1.25, 1.2 * strain.severity / COMFORTABLE)))


def rounded_up(dilation: float) -> float:
    """Return a round figure of at least 1 and at least `dilation`."""
    step = 0.5 if dilation < 6 else 1.0
    return max(1.0, math.ceil(dilation / step) * step)


def _for_latency(running: list[tuple[Slice, Flow]], settings: Settings, wired: bool) -> float:
    """The dilation at which the delay of an idle switch daemon is just within the limits."""
    substrate = settings.substrate
    one_round = _POLL_SECONDS * (len(substrate.nodes) + wired * 2 * len(substrate.links))
    shares = [
        one_round * (flow.hops / 2 if wired else flow.legs) / held.request.deadline
        for held, flow in running
        if isinstance(held.request, ChainRequest)
    ]
    if not shares:
        return 3 * one_round / BYPASS_DELAY
    return max(statistics.median(shares) / TYPICAL_OVERHEAD, max(shares) / WORST_OVERHEAD)
