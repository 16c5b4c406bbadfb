"""A chain's long-run delay, from a few of its packets.

A chain near full load needs minutes of packets for a steady figure. The gap between its packets and
the twin's is steady at once, so that gap is added to the model's figure.
"""

from collections.abc import Sequence

import numpy as np

from slicebed.model.delay import exact_delay, percentile_delay
from slicebed.model.requests import ChainRequest
from slicebed.model.schema import Floats


def modelled_delay(request: ChainRequest, rates: Sequence[float], slots: Sequence[int]) -> float:
    """The model's figure for what the deadline bounds, with VNFs that really run at `rates`."""
    if request.percentile is None:
        return exact_delay(request.rate, rates, slots)
    return percentile_delay(request.rate, rates, slots, request.percentile)


def gap_to_twin(request: ChainRequest, delays: Floats, excesses: Floats) -> float:
    """Measured less twin in what the deadline bounds, from each delivered packet's two figures."""
    if request.percentile is None:
        return float(excesses.mean())
    measured, twin = np.percentile([delays, delays - excesses], request.percentile, axis=1)
    return float(measured - twin)
