"""The twin: what ideal VNFs would have done with the very packets that were sent."""

from collections.abc import Sequence

import numpy as np

from slicebed.model.requests import ChainRequest
from slicebed.model.schema import Floats


def ideal_delays(sent: Floats, rates: Sequence[float], slots: Sequence[int]) -> Floats:
    """Return each packet's delay through deterministic stages, given ascending send times.

    A packet waits as long as it would at the slowest stage alone, which is Lindley's recursion
    written as a running maximum.
    """
    backlog = sent - np.arange(len(sent)) / min(rates)
    transit = sum(count / rate for count, rate in zip(slots, rates, strict=True))
    return np.maximum.accumulate(backlog) - backlog + transit


def excess_delays(
    sent: Floats, received: Floats, rates: Sequence[float], slots: Sequence[int]
) -> Floats:
    """Return measured minus ideal delay for each delivered packet; `received` is NaN if lost.

    A lost packet may or may not have queued before it vanished, so the ideal delay lies between
    that with the delivered packets alone and that with all of them.
    """
    delivered = ~np.isnan(received)
    measured = (received - sent)[delivered]
    least = ideal_delays(sent[delivered], rates, slots)
    most = ideal_delays(sent, rates, slots)[delivered]
    return np.asarray(measured - np.clip(measured, least, most))


def gap_to_twin(request: ChainRequest, delays: Floats, excesses: Floats) -> float:
    """Measured less twin in what the deadline bounds, from each delivered packet's two figures.

    A chain near full load needs minutes of packets for a steady delay. This gap is steady at once,
    so the long-run delay is estimated as the model's plus the gap.
    """
    if request.percentile is None:
        return float(excesses.mean())
    measured, twin = np.percentile([delays, delays - excesses], request.percentile, axis=1)
    return float(measured - twin)
