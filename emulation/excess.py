"""Holding a chain's packets against the twin, through every change of its paths and rates."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from slicebed.emulation.recording import FlowRecord
from slicebed.model.delay import stage_slots
from slicebed.model.placement import Slice
from slicebed.model.schema import Floats
from slicebed.model.simulation import real_rates
from slicebed.model.twin import excess_delays, ideal_delays


def excesses_of(flow: FlowRecord, speeds: Floats) -> Floats:
    """Return measured less twin delay for each delivered packet.

    VNFs keep their queues when a chain is rerouted, so the twin starts each form with the backlog
    of the one before. It is through with that `earliest` if no lost packet queued, and `latest` if
    all did.
    """
    parts, earliest, latest = [], -math.inf, -math.inf
    for held, sent, received in _by_form(flow):
        rates, slots = real_rates(held, speeds), stage_slots(held.placement)
        most = excess_delays(np.maximum(sent, earliest), received, rates, slots)
        least = excess_delays(np.maximum(sent, latest), received, rates, slots)
        parts.append(np.clip(0.0, least, most))
        earliest = _free_at(sent[~np.isnan(received)], earliest, rates)
        latest = _free_at(sent, latest, rates)
    return np.concatenate(parts)


def _by_form(flow: FlowRecord) -> Iterator[tuple[Slice, Floats, Floats]]:
    """Yield each form of a chain, with the times of the packets that were sent while it held."""
    sent, received = flow.packets.sent, flow.packets.received
    edges = np.searchsorted(sent, [-math.inf, *(since for since, _ in flow.history[1:]), math.inf])
    for (_, held), first, last in zip(flow.history, edges[:-1], edges[1:], strict=True):
        yield held, sent[first:last], received[first:last]


def _free_at(sent: Floats, busy_until: float, rates: Sequence[float]) -> float:
    """When the slowest VNF is through with these packets."""
    ready = np.maximum(sent, busy_until)
    return float(np.max(ready + ideal_delays(ready, [min(rates)], [1]), initial=busy_until))
