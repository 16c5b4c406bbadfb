"""The twin: what ideal VNFs would have done with the very packets that were sent."""

from collections.abc import Sequence

import numpy as np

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
