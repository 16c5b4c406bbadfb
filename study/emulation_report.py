"""The report of a run on the testbed."""

from dataclasses import replace
from pathlib import Path

from slicebed.emulation.recording import Recording
from slicebed.emulation.summary import MEANINGS, Summary
from slicebed.model.calibration import Calibration
from slicebed.model.result import Result
from slicebed.model.substrate import Substrate
from slicebed.model.workload import Workload
from slicebed.study import drawing, emulation_plots, style
from slicebed.study.emulation_cards import slice_cards
from slicebed.study.emulation_tables import flow_table, milliseconds, rejection_table
from slicebed.study.page import (
    Block,
    Definitions,
    Heading,
    Headlines,
    Notice,
    Paragraph,
    Plot,
    write_page,
)
from slicebed.study.tables import Table

_FLOWS = {"chains": "chains", "networks": "virtual links"}


def write_emulation_report(
    path: Path, workload: Workload, result: Result, summary: Summary, recording: Recording
) -> None:
    """Write one page on what was placed, and on what its packets showed."""
    substrate, where = workload.substrate, drawing.plan(workload.substrate)
    blocks: list[Block] = [_headlines(summary), *_notices(summary)]
    blocks += [Heading("Topology"), _topology(substrate, where, recording)]
    if summary.flows:
        blocks += _delays(summary)
        blocks += [
            Heading(_FLOWS[summary.kind].capitalize()),
            *_flow_tables(summary, recording),
            Definitions([(name, MEANINGS[name]) for name in summary.totals.verdicts]),
        ]
    if summary.totals.accepted < summary.totals.requests:
        blocks += [Heading("Rejections"), rejection_table(workload, result, whole=True)]
    if summary.events:
        blocks += [Heading("Events"), _events(summary)]
    if summary.flows:
        blocks += [*_about_cards(summary), slice_cards(substrate, where, summary, recording)]
    blocks += [Heading("Measured and imposed"), _method(summary)]
    blocks += [Heading("The testbed"), _testbed(summary)]
    subtitle = (
        f"Placed by {summary.placer or 'a given result'} with seed {summary.seed}, and run for "
        f"{summary.seconds:,.4g} s of model time on Open vSwitch at time dilation "
        f"{summary.dilation:g}."
    )
    write_page(path, f"{summary.workload} on the testbed", subtitle, blocks)


def _headlines(summary: Summary) -> Headlines:
    totals = summary.totals
    goal = "meet their deadline" if summary.kind == "chains" else "lose no packet"
    met = f"{totals.verdicts.get('met', 0):,} of {len(summary.flows):,}"
    filtered = f", {totals.filtered:,} filtered" if totals.filtered else ""
    return Headlines(
        [
            (f"{totals.accepted:,} of {totals.requests:,}", "requests accepted"),
            (met, f"{_FLOWS[summary.kind]} {goal}"),
            (f"{totals.sent:,}", f"packets sent; {totals.requested:,.0f} were requested"),
            (f"{totals.lost:,}", f"lost, {totals.delivered:,} delivered{filtered}"),
            (f"{summary.dilation:g}×", "time dilation"),
        ]
    )


def _shortfalls(known: Calibration) -> str:
    kinds = ("server", known.server_speed), ("link", known.link_capacity)
    return ", ".join(
        f"{kind} {name} at {share:.0%}"
        for kind, shares in kinds
        for name, share in shares.items()
        if share < 1
    )


def _notices(summary: Summary) -> list[Block]:
    found: list[Block] = [
        Notice(f"{count:,} of the {_FLOWS[summary.kind]}: {MEANINGS[verdict]}.")
        for verdict, count in summary.totals.verdicts.items()
        if count and verdict in ("missed", "lossy", "broken")
    ]
    if not summary.flows:
        found.append(Notice("No slice carried traffic, so nothing was measured.", "plain"))
    if faults := _shortfalls(summary.faults):
        found.append(Notice(f"Faults were put into the testbed: {faults}.", "plain"))
    if learned := _shortfalls(summary.calibration):
        found.append(Notice(f"From its weights, the placer expected {learned}.", "plain"))
    return found


def _topology(substrate: Substrate, where: drawing.Plan, recording: Recording) -> Plot:
    slices = list({flow.slice.request.id: flow.slice for flow in recording.flows}.values())
    figure = drawing.draw_substrate(substrate, slices, where=where)
    caption = "The paths of the slices that ran. The wider a link is drawn, the more cross it."
    return Plot(style.svg(figure), caption)


def _delays(summary: Summary) -> list[Block]:
    if summary.kind == "networks":
        caption = "The measured delay and loss of each virtual link."
        figure = emulation_plots.of_virtual_links(summary.flows)
        return [Heading("Delay and loss"), Plot(style.svg(figure), caption)]
    caption = (
        "Left: where a queue runs nearly full, a short run's mean (hollow) scatters widely even on "
        "ideal VNFs, and tends low because the queue starts empty. The estimate (filled) takes "
        "both out. Right: how much longer the packets took than they would have on ideal VNFs."
    )
    figure = emulation_plots.against_model(summary.flows)
    return [Heading("Measured against modelled delay"), Plot(style.svg(figure), caption)]


def _flow_tables(summary: Summary, recording: Recording) -> list[Table]:
    """Return the whole table, after its worst rows if they would be hard to find in it."""
    worst, whole = flow_table(summary, recording), flow_table(summary, recording, whole=True)
    if summary.totals.lost and len(worst.rows) < len(whole.rows):
        return [replace(worst, caption="The virtual links that fared worst.", note=""), whole]
    return [whole]


def _about_cards(summary: Summary) -> list[Block]:
    if summary.kind == "networks":
        return [Heading("Network by network"), Paragraph("Black squares are the network's hosts.")]
    text = (
        "Above, the chain's path, with its servers as black squares. Below, its measured delays as "
        "bars, and as a thin line those of the same packets on ideal VNFs. A deadline on the mean "
        "lets a good share of the packets be late."
    )
    return [Heading("Chain by chain"), Paragraph(text)]


def _events(summary: Summary) -> Table:
    rows = [
        [
            f"{event.time:.3f}",
            event.kind,
            str(event.subject),
            "–" if event.milliseconds is None else f"{event.milliseconds:.1f}",
            event.detail,
        ]
        for event in summary.events
    ]
    names = ["Model time (s)", "Event", "Of", "Took (ms of wall time)", "Detail"]
    return Table(names, "rllrl", rows, "What changed while traffic ran.")


def _method(summary: Summary) -> Definitions:
    measured = (
        "Each packet is a real frame, forwarded by Open vSwitch along the controller's rules. Its "
        "delay runs from its observed send time to the kernel's time of receipt."
    )
    dilation = (
        f"Every rate on the wire was divided by {summary.dilation:g}, and so was every measured "
        "time. All figures on this page are in model time, unless they say otherwise."
    )
    if summary.scale:
        imposed = (
            f"A unit of bandwidth stands for {summary.scale.packets_per_unit:g} packets/s of "
            f"{summary.scale.frame_bytes:,} bytes. Links are shaped to their capacity, and each "
            f"virtual link sends Poisson traffic at {summary.scale.load:.0%} of its bandwidth. "
            "CPU is booked, and not used."
        )
        return Definitions([("Measured", measured), ("Imposed", imposed), ("Dilation", dilation)])
    items = [
        ("Measured", f"{measured} It carries proof of the VNFs it passed, and of their order."),
        (
            "Imposed",
            "Sources send Poisson traffic at the requested rates. Each VNF is a queue served at "
            "its decided rate. The model charges two service times for each switch, which a real "
            "switch does not take, so the sending VNF holds the packet that long.",
        ),
        (
            "Estimated",
            "The observed send times are replayed through ideal VNFs. The estimate is the model's "
            "delay plus the excess of the measured delays over those ideal ones.",
        ),
        ("Dilation", dilation),
    ]
    if summary.headroom is not None:
        kept = f"Chains were sized to beat their deadlines by {100 * summary.headroom:g}%."
        items.append(("Headroom", kept))
    return Definitions(items)


def _testbed(summary: Summary) -> Definitions:
    def spread(mean: float, worst: float) -> str:
        return f"{milliseconds(mean)} ms on average, {milliseconds(worst)} ms at worst"

    health = summary.health
    restarts = f", restarted {summary.controller_restarts}×" if summary.controller_restarts else ""
    items = [
        ("Switches", f"Open vSwitch, {summary.datapath} datapath, OpenFlow 1.3"),
        ("Controller", summary.controller + restarts),
        ("Ready in", f"{summary.ready_seconds:.1f} s of wall time"),
        ("Source sent late by", spread(health.source_lateness_mean, health.source_lateness_max)),
        ("A frame past all queues took", spread(health.bypass_delay_mean, health.bypass_delay_max)),
    ]
    if summary.kind == "chains":
        late = spread(health.host_lateness_mean, health.host_lateness_max)
        items.append(("VNF hosts sent late by", late))
    items += [(f"Gave up dilation {retry.dilation:g}", retry.cause) for retry in summary.retries]
    return Definitions(items)
