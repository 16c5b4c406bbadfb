"""Whether the machine kept up, judged by evidence that a slow server or link does not touch."""

from dataclasses import dataclass

import numpy as np

from slicebed.emulation.recording import FlowRecord, Recording
from slicebed.model.requests import ChainRequest
from slicebed.model.schema import Floats, Record

#: Chains are sized to beat their deadlines by this share, which the machine may then use up.
HEADROOM = 0.05
#: The delay that the machine may add to a chain's mean, as a share of its deadline.
TYPICAL_OVERHEAD = 0.019
WORST_OVERHEAD = 0.048
#: How far late sending may bend the distribution of gaps, as a Kolmogorov distance.
DISTORTION = 0.015
#: The mean delay of the bypass flow beside virtual networks, in seconds of model time.
BYPASS_DELAY = 0.002


class Health(Record):
    """How well the machine kept up. Times are in seconds of model time."""

    overhead_median: float
    """Over chains: the mean delay that the machine added, as a share of the deadline."""
    overhead_max: float
    gap_distortion: float
    """The Kolmogorov distance between the gaps as sent and as drawn."""
    source_lateness_mean: float
    source_lateness_max: float
    host_lateness_mean: float
    host_lateness_max: float
    bypass_delay_mean: float
    bypass_delay_max: float
    socket_drops: int


@dataclass(frozen=True)
class Strain:
    """The worst piece of evidence. Above a `severity` of 1, the run is not faithful."""

    severity: float
    cause: str
    lasting: bool = False
    """Whether the rest of a run cannot dilute it."""


def health_of(recording: Recording) -> Health:
    """Sum up the evidence."""
    shares = [
        share for flow in recording.flows if (share := overhead_of(flow, recording)) is not None
    ]
    lateness = _joined([flow.packets.sent - flow.packets.due for flow in recording.flows])
    bypass = recording.bypass_delays
    return Health(
        overhead_median=float(np.median(shares or [0.0])),
        overhead_max=max(shares, default=0.0),
        gap_distortion=_distortion(recording.flows),
        source_lateness_mean=float(lateness.mean()),
        source_lateness_max=float(lateness.max()),
        host_lateness_mean=recording.host_lateness[0],
        host_lateness_max=recording.host_lateness[1],
        bypass_delay_mean=float(bypass.mean()),
        bypass_delay_max=float(bypass.max()),
        socket_drops=recording.socket_drops,
    )


def strain_of(recording: Recording, finished: bool = True) -> Strain:
    """Hold each piece of evidence against its limit, and return the worst."""
    health = health_of(recording)
    packets = max(1, sum(len(flow.packets.sent) for flow in recording.flows))
    found = [
        Strain(
            health.overhead_median / TYPICAL_OVERHEAD,
            f"the machine added {health.overhead_median:.1%} of the deadline to a typical "
            f"chain's delay ({_lags(health, recording.dilation)})",
        ),
        Strain(
            health.overhead_max / WORST_OVERHEAD,
            f"the machine added {health.overhead_max:.1%} of the deadline to one chain's delay "
            f"({_lags(health, recording.dilation)})",
        ),
        Strain(
            # Among few packets, a handful of displaced gaps is a large share.
            health.gap_distortion / (DISTORTION + 0.3 / packets**0.5 + 2 / packets),
            f"the source sent {_ms(health.source_lateness_mean * recording.dilation)} late on "
            "average, so its traffic was not Poisson",
        ),
    ]
    if health.socket_drops:
        cause = f"{health.socket_drops:,} frames were dropped because nothing read them in time"
        found.append(Strain(4.0, cause, lasting=True))
    if any(flow.shaped for flow in recording.flows):
        found += _strains_on_queues(recording, health, finished)
    if finished and not recording.links_failed and _bypass_went_silent(recording):
        found.append(Strain(2.0, "the switch daemon stopped forwarding", lasting=True))
    return max(found, key=lambda strain: strain.severity)


def _strains_on_queues(recording: Recording, health: Health, finished: bool) -> list[Strain]:
    """Where links have queues, their delay cannot be told from the machine's but by the bypass."""
    found = []
    if any(flow.link is not None for flow in recording.flows):
        cause = f"the machine was too slow beside the links ({_lags(health, recording.dilation)})"
        lag = max(health.bypass_delay_mean, health.source_lateness_mean)
        found.append(Strain(lag / BYPASS_DELAY, cause))
    pause = max(health.bypass_delay_max, health.source_lateness_max, health.host_lateness_max)
    lost = any(flow.shaped and flow.delivered < len(flow.packets.sent) for flow in recording.flows)
    if finished and lost:
        cause = (
            f"the machine paused for {_ms(pause * recording.dilation)}, "
            "which may itself have overflowed a link's queue"
        )
        found.append(Strain(pause / recording.longest_stall, cause, lasting=True))
    return found


def overhead_of(flow: FlowRecord, recording: Recording) -> float | None:
    """What the machine added to the delay that a chain's deadline bounds, as a share of that."""
    request, packets = flow.slice.request, flow.packets
    if not flow.delivered or not isinstance(request, ChainRequest):
        return None
    if flow.shaped:  # Its packets cannot tell a link's queue from the machine, but the bypass can.
        switches = (flow.legs + flow.shaped) * float(recording.bypass_delays.mean())
        return (switches + flow.legs * recording.host_lateness[0]) / request.deadline
    delays = np.array([packets.received, packets.ideal]) - packets.sent
    added = np.nanmean(delays[0] - delays[1])
    if request.percentile is not None:
        added = max(added, np.subtract(*np.nanpercentile(delays, request.percentile, axis=1)))
    return float(added) / request.deadline


def _bypass_went_silent(recording: Recording) -> bool:
    return bool(np.isnan(recording.bypass.received[-5:]).sum() == 5)


def _distortion(flows: tuple[FlowRecord, ...]) -> float:
    drawn, sent = [], []
    for flow in flows:
        due = flow.packets.due
        if len(due) > 1 and due[-1] > due[0]:
            rate = (len(due) - 1) / (due[-1] - due[0])
            # The mean gap of very few packets says little, but scales both samples alike.
            drawn.append(np.diff(due) * rate)
            sent.append(np.diff(flow.packets.sent) * rate)
    if not drawn:
        return 0.0
    edges = np.concatenate([[0.0], np.geomspace(1e-3, 10, 80), [np.inf]])
    counts = [np.histogram(np.concatenate(gaps), edges)[0] for gaps in (drawn, sent)]
    return float(np.abs(np.cumsum(counts[0] - counts[1])).max() / max(1, counts[1].sum()))


def _joined(arrays: list[Floats]) -> Floats:
    joined = np.concatenate([np.empty(0), *arrays])
    return joined if len(joined) else np.zeros(1)


def _lags(health: Health, dilation: float) -> str:
    switches = f"the switches took {_ms(health.bypass_delay_mean * dilation)} to pass a frame"
    if not health.host_lateness_max:
        return f"{switches}, and the source sent {_ms(health.source_lateness_mean * dilation)} late"
    return f"{switches}, and VNF hosts sent {_ms(health.host_lateness_mean * dilation)} late"


def _ms(seconds: float) -> str:
    return f"{seconds * 1e3:,.{2 if seconds < 0.01 else 0}f} ms"
