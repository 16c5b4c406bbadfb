"""The end-to-end delay of a chain, in seconds."""

import math
from collections.abc import Sequence

from slicebed.model.placement import Placement
from slicebed.model.requests import ChainRequest
from slicebed.model.tail import wait_quantile


def stage_slots(placement: Placement) -> list[int]:
    """Return how many service times a packet spends at and after each VNF.

    The VNF takes one to process it and one to send it, and so does each switch up to the next
    VNF or the gateway (Eq. 7).
    """
    return [2 + 2 * max(len(path) - 2, 0) for path in placement.paths[1:]]


def mean_wait(arrival: float, service: float) -> float:
    """The mean wait in an M/D/1 queue, with both rates in packets/s."""
    return arrival / (2 * service * (service - arrival)) if service > arrival else math.inf


def _transit(rates: Sequence[float], slots: Sequence[int]) -> float:
    return sum(count / rate for count, rate in zip(slots, rates, strict=True))


def exact_delay(arrival: float, rates: Sequence[float], slots: Sequence[int]) -> float:
    """The exact mean: deterministic queues in tandem wait as long as the slowest would alone."""
    return _transit(rates, slots) + mean_wait(arrival, min(rates))


def paper_delay(arrival: float, rates: Sequence[float], slots: Sequence[int]) -> float:
    """SADDQN's Eq. 3–8, which add a wait at the first VNF and at every drop in rate."""
    before = [math.inf, *rates]
    drops = [rate for rate, earlier in zip(rates, before, strict=False) if rate < earlier]
    return _transit(rates, slots) + sum(mean_wait(arrival, rate) for rate in drops)


def mean_delay(request: ChainRequest, placement: Placement) -> float:
    """The exact mean delay of a placed chain."""
    return exact_delay(request.rate, placement.rates, stage_slots(placement))


def percentile_delay(
    arrival: float, rates: Sequence[float], slots: Sequence[int], percentile: float
) -> float:
    """The delay that `percentile` per cent of the packets do not exceed."""
    wait = wait_quantile(float(arrival), float(min(rates)), percentile / 100)
    return _transit(rates, slots) + wait


def modelled_delay(request: ChainRequest, rates: Sequence[float], slots: Sequence[int]) -> float:
    """The delay that a chain's deadline bounds: its percentile if it has one, else its mean."""
    if request.percentile is None:
        return exact_delay(request.rate, rates, slots)
    return percentile_delay(request.rate, rates, slots, request.percentile)


def bounded_delay(request: ChainRequest, placement: Placement) -> float:
    """The `modelled_delay` at the rates that were booked."""
    return modelled_delay(request, placement.rates, stage_slots(placement))
