"""Setting packets against what the calibrated model expected of them."""

from collections.abc import Sequence

import numpy as np

from slicebed.agent.training import Verdict
from slicebed.model.calibration import Calibration
from slicebed.model.delay import modelled_delay, stage_slots
from slicebed.model.placement import Slice
from slicebed.model.probe import Trace
from slicebed.model.requests import ChainRequest
from slicebed.model.simulation import real_rates
from slicebed.model.substrate import Substrate
from slicebed.model.twin import excess_delays, gap_to_twin

RESOLUTION = 0.02
"""A chain misses its deadline only by more than this share of it: the testbed's own error."""


def delay_error(
    chain: Slice, trace: Trace, substrate: Substrate, known: Calibration
) -> float | None:
    """How far the model's mean was off for these packets, as a share of the deadline."""
    assert isinstance(chain.request, ChainRequest)
    if trace.lost == len(trace.sent):
        return None
    rates, slots = real_rates(chain, known.speeds(substrate)), stage_slots(chain.placement)
    beyond = float(excess_delays(trace.sent, trace.received, rates, slots).mean())
    overhead = known.hop_overhead * sum(len(path) - 1 for path in chain.placement.paths)
    return abs(beyond - overhead) / chain.request.deadline


def chain_verdict(chain: Slice, trace: Trace, substrate: Substrate, known: Calibration) -> Verdict:
    """Judge a chain by its long-run delay: the calibrated model's, plus the gap to the twin."""
    request = chain.request
    assert isinstance(request, ChainRequest)
    if trace.lost == len(trace.sent):
        return Verdict(False, float("inf"), 1.0)
    rates, slots = real_rates(chain, known.speeds(substrate)), stage_slots(chain.placement)
    delays = (trace.received - trace.sent)[~np.isnan(trace.received)]
    excesses = excess_delays(trace.sent, trace.received, rates, slots)
    delay = modelled_delay(request, rates, slots) + gap_to_twin(request, delays, excesses)
    met = delay <= request.deadline * (1 + RESOLUTION) and not trace.lost
    return Verdict(met, delay, trace.lost / len(trace.sent))


def network_verdict(traces: Sequence[Trace]) -> Verdict:
    """Judge a virtual network by its links' traces: it is served if none lost a packet."""
    sent, lost = sum(len(t.sent) for t in traces), sum(t.lost for t in traces)
    means = [float(np.nanmean(t.received - t.sent)) for t in traces if t.lost < len(t.sent)]
    return Verdict(not lost, max(means, default=0.0), lost / max(sent, 1))
