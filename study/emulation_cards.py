"""A card for each slice that ran: where it lies and, for a chain, how its delays are spread."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from slicebed.emulation.recording import FlowRecord, Recording
from slicebed.emulation.summary import MEANINGS, FlowSummary, Summary
from slicebed.model.delay import stage_slots
from slicebed.model.schema import Floats
from slicebed.model.simulation import real_rates
from slicebed.model.substrate import Substrate
from slicebed.model.twin import ideal_delays
from slicebed.study import style
from slicebed.study.drawing import Plan, group_of
from slicebed.study.emulation_tables import badge, milliseconds, run_together
from slicebed.study.page import Card, Cards
from slicebed.study.sketches import Map, histogram

_MILDEST_FIRST = ["idle", *(verdict for verdict in MEANINGS if verdict != "idle")]


def slice_cards(substrate: Substrate, where: Plan, summary: Summary, recording: Recording) -> Cards:
    """Return the cards in the order of the table's rows, coloured like the map of all slices."""
    small, speeds = Map(substrate, where), summary.calibration.speeds(substrate)
    groups = sorted({group_of(record.slice) for record in recording.flows})
    by_request = defaultdict(list)
    for flow, record in zip(summary.flows, recording.flows, strict=True):
        by_request[flow.request].append((flow, record))
    cards = []
    for pairs in by_request.values():
        flow, record = pairs[0]
        colour = style.look(groups.index(group_of(record.slice))).colour
        sketch = small.sketch(record.slice.placement, colour)
        if flow.chain:
            spread = _spread(record, speeds, flow.chain.deadline, colour)
            cards.append(_chain_card(flow, [sketch, *spread]))
        else:
            cards.append(_network_card([flow for flow, _ in pairs], sketch))
    return Cards(cards, small.shared)


def _spread(record: FlowRecord, speeds: Floats, deadline: float, colour: str) -> list[str]:
    if not record.delivered:
        return []
    placement, packets = record.slice.placement, record.packets
    delivered = ~np.isnan(packets.received)
    ideal = np.empty(0)
    if len(record.history) == 1:  # A chain that was moved has no one set of rates.
        rates = real_rates(record.slice, speeds)
        ideal = ideal_delays(packets.sent[delivered], rates, stage_slots(placement))
    return [histogram((packets.received - packets.sent)[delivered], ideal, deadline, colour)]


def _chain_card(flow: FlowSummary, sketches: Sequence[str]) -> Card:
    title = f"{flow.request} · {flow.type}" if flow.type else str(flow.request)
    delays = f"mean {milliseconds(flow.measured_mean)} ms, p99 {milliseconds(flow.measured_p99)} ms"
    note = f"{run_together(flow.hosts)}\n{delays if flow.delivered else 'nothing was delivered'}"
    return Card(title, badge(flow.verdict), sketches, note)


def _network_card(links: Sequence[FlowSummary], sketch: str) -> Card:
    worst = max((link.verdict for link in links), key=_MILDEST_FIRST.index)
    slowest = max((link.measured_mean for link in links if link.measured_mean), default=None)
    note = (
        f"{len(links)} link{'s' * (len(links) > 1)}, slowest mean {milliseconds(slowest)} ms\n"
        f"{sum(link.lost for link in links):,} of {sum(link.sent for link in links):,} packets lost"
    )
    return Card(str(links[0].request), badge(worst), [sketch], note)
