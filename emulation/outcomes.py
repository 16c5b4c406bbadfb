"""From a flow's packets to its figures and its verdict."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from slicebed.emulation.excess import excesses_of
from slicebed.emulation.fidelity import health_of, overhead_of
from slicebed.emulation.measurement import Measurement
from slicebed.emulation.recording import FlowRecord, Recording
from slicebed.emulation.settings import VIRTUAL_LINK_FRAME_BYTES, Settings
from slicebed.emulation.summary import (
    Delays,
    FlowSummary,
    Retry,
    Scale,
    Summary,
    Totals,
    Verdict,
    VnfCounts,
)
from slicebed.model.calibration import Calibration
from slicebed.model.delay import exact_delay, modelled_delay, stage_slots
from slicebed.model.errors import SlicebedError
from slicebed.model.probe import VIRTUAL_LINK_LOAD
from slicebed.model.requests import ChainRequest
from slicebed.model.result import Result
from slicebed.model.schema import Floats
from slicebed.model.simulation import real_rates
from slicebed.model.substrate import Substrate
from slicebed.model.twin import gap_to_twin

#: A flow is broken if more than this share of its packets is lost for no known reason.
UNEXPLAINED_LOSS = 0.001


def summarise(
    measurement: Measurement, settings: Settings, result: Result, known: Calibration, **run: Any
) -> Summary:
    """Return the summary, given those of its fields that say how the `run` was asked for."""
    recording = measurement.recording
    flows = summarise_flows(recording, settings.substrate, known)
    scale = Scale(
        packets_per_unit=settings.packets_per_unit,
        load=VIRTUAL_LINK_LOAD,
        frame_bytes=VIRTUAL_LINK_FRAME_BYTES,
    )
    return Summary(
        kind=settings.kind,
        placer=result.placer,
        dilation=recording.dilation,
        retries=tuple(Retry(dilation=at, cause=cause) for at, cause in measurement.given_up),
        datapath=recording.datapath,
        controller="Ryu" if settings.ryu_manager else "os-ken",
        controller_restarts=recording.controller_restarts,
        faults=settings.faults,
        calibration=known,
        scale=scale if settings.kind == "networks" else None,
        health=health_of(recording),
        totals=_totals(result, flows),
        flows=flows,
        **run,
    )


def summarise_flows(
    recording: Recording, substrate: Substrate, known: Calibration
) -> tuple[FlowSummary, ...]:
    """Return each flow's figures. The model and the twin take the `known` speeds of servers."""
    speeds = known.speeds(substrate)
    return tuple(_summarise(flow, substrate, speeds, recording) for flow in recording.flows)


def check_unbroken(flows: Sequence[FlowSummary]) -> None:
    """Raise an error if the network did not carry some flow as it was decided."""
    if broken := [flow for flow in flows if flow.verdict == "broken"]:
        first = broken[0]
        others = f", and {len(broken) - 1:,} more flows are broken" if broken[1:] else ""
        what = f"{first.lost:,} vanished on the way"
        if first.misrouted:
            what = f"{first.misrouted:,} skipped a VNF or went astray"
        raise SlicebedError(
            f"the network did not carry request {first.request!r} as decided: "
            f"of its {first.sent:,} packets, {what}{others}"
        )


def _totals(result: Result, flows: Sequence[FlowSummary]) -> Totals:
    counts = ("requested", "sent", "delivered", "filtered", "lost")
    return Totals(
        requests=len(result.decisions),
        accepted=sum(decision.accepted for decision in result.decisions),
        verdicts=Counter(flow.verdict for flow in flows),
        **{name: sum(getattr(flow, name) for flow in flows) for name in counts},
    )


def _summarise(
    flow: FlowRecord, substrate: Substrate, speeds: Floats, recording: Recording
) -> FlowSummary:
    request, placement = flow.slice.request, flow.slice.placement
    delays = flow.packets.received - flow.packets.sent
    delays = delays[~np.isnan(delays)]
    if isinstance(request, ChainRequest):
        hosts, chain = placement.hosts, _chain_delays(flow, request, delays, speeds)
    else:
        path = placement.paths[flow.link or 0]
        hosts, chain = (path[0], path[-1]), None
    return FlowSummary(
        request=request.id,
        link=flow.link,
        type=request.type if isinstance(request, ChainRequest) else "",
        hosts=tuple(substrate.ids[host] for host in hosts),
        rate=flow.rate,
        rates=placement.rates,
        requested=flow.requested,
        sent=len(flow.packets.sent),
        delivered=flow.delivered,
        filtered=flow.filtered,
        lost=flow.lost,
        misrouted=flow.misrouted,
        vnfs=tuple(VnfCounts(**asdict(counters)) for counters in flow.counters),
        measured_mean=float(delays.mean()) if len(delays) else None,
        measured_p99=float(np.quantile(delays, 0.99)) if len(delays) else None,
        chain=chain,
        verdict=_verdict(flow, chain, recording),
        number=flow.number,
    )


def _chain_delays(
    flow: FlowRecord, request: ChainRequest, delays: Floats, speeds: Floats
) -> Delays:
    rates, slots = real_rates(flow.slice, speeds), stage_slots(flow.slice.placement)
    mean, model = exact_delay(request.rate, rates, slots), modelled_delay(request, rates, slots)
    excess = estimated_mean = estimated = None
    if len(delays):
        excesses = excesses_of(flow, speeds)
        excess = float(excesses.mean())
        estimated_mean, estimated = mean + excess, model + gap_to_twin(request, delays, excesses)
    return Delays(
        deadline=request.deadline,
        percentile=request.percentile,
        model_mean=mean,
        model=model,
        late=int(np.count_nonzero(delays > request.deadline)),
        excess=excess,
        estimated_mean=estimated_mean,
        estimated=estimated,
    )


def _verdict(flow: FlowRecord, chain: Delays | None, recording: Recording) -> Verdict:
    if flow.misrouted or flow.vanished > UNEXPLAINED_LOSS * len(flow.packets.sent):
        return "broken"
    if chain is None or chain.estimated is None or chain.estimated <= chain.deadline:
        return "lossy" if flow.lost else "met" if flow.delivered else "idle"
    # The slack covers rounding, and waits that the twin and the VNFs order differently.
    explained = (overhead_of(flow, recording) or 0.0) + 1e-4
    if chain.estimated > chain.deadline * (1 + explained):
        return "missed"
    return "lossy" if flow.lost else "borderline"
