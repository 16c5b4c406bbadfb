"""`slicebed emulate`."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from slicebed.cli.live import LinksDown, LinksUp, OpenCli, OwnVnfs, RyuManager, Timeline, Until
from slicebed.cli.options import PlacerName, Seed, SlowLinks, SlowServers, WeightsFile
lazy from slicebed.api.emulate import Emulation, emulate
lazy from slicebed.cli.printing import print_table
lazy from slicebed.cli.progress import progress
lazy from slicebed.emulation.example import example_workload
lazy from slicebed.emulation.outputs import FILES, REPORT
lazy from slicebed.emulation.settings import Settings
lazy from slicebed.model.calibration import parse_faults
lazy from slicebed.model.errors import InputError
lazy from slicebed.model.files import check_output
lazy from slicebed.model.parsing.source import naming
lazy from slicebed.model.reading import load_result, load_workload
lazy from slicebed.model.replay import still_present
lazy from slicebed.study.emulation_tables import flow_table, rejection_table

_Workload = Annotated[
    Path | None,
    typer.Argument(metavar="WORKLOAD", help="A workload; without one, the built-in example."),
]
_Placement = Annotated[
    Path | None, typer.Option(metavar="RESULT", help="Run these decisions, and not a placer's.")
]
_Headroom = Annotated[
    float | None,
    typer.Option(
        metavar="SHARE",
        help="Size chains to beat their deadlines by this share, which leaves room for the "
        "testbed's own delay.  [default: 0.05]",
    ),
]
_Seconds = Annotated[float, typer.Option(metavar="S", help="The model time for which to send.")]
_Dilation = Annotated[
    float | None,
    typer.Option(
        metavar="D", help="Run D times slower than model time. By default, as slowly as it must."
    ),
]
_Overdrive = Annotated[
    list[str] | None,
    typer.Option(metavar="ID=FACTOR", help="Let a request send that many times what it booked."),
]
_Out = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="The folder to write. By default, a new one under runs/."),
]
_Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace an earlier run in DIR.")]
_Pcap = Annotated[bool, typer.Option("--pcap", help="Also write packets.pcap, for Wireshark.")]


def command(
    path: _Workload = None,
    placer: PlacerName = None,
    placement: _Placement = None,
    weights: WeightsFile = None,
    headroom: _Headroom = None,
    seconds: _Seconds = 3.0,
    timeline: Timeline = False,
    until: Until = None,
    dilation: _Dilation = None,
    slow: SlowServers = None,
    slow_link: SlowLinks = None,
    link_down: LinksDown = None,
    link_up: LinksUp = None,
    overdrive: _Overdrive = None,
    vnf: OwnVnfs = None,
    ryu_manager: RyuManager = None,
    seed: Seed = 0,
    cli: OpenCli = False,
    out: _Out = None,
    overwrite: _Overwrite = False,
    pcap: _Pcap = False,
) -> None:
    """Place a workload, and measure it with real packets. Needs root."""
    workload = load_workload(path) if path else example_workload()
    with naming(path or workload.name):
        Settings.of(workload)  # The testbed's own limits, in a message that names the file.
    if out and overwrite:
        _spare_inputs(out, path, placement, weights)
    with ExitStack() as bar:

        def finish(run: Emulation) -> None:
            bar.close()
            _print(run)

        emulate(
            workload,
            placer,
            placement=load_result(placement, workload) if placement else None,
            weights=weights,
            headroom=headroom,
            seconds=seconds,
            dilation=dilation,
            faults=parse_faults(workload.substrate, slow or (), slow_link or ()),
            overdrive=dict(map(_factor, overdrive or ())),
            seed=seed,
            out=out,
            overwrite=overwrite,
            pcap=pcap,
            timeline=timeline,
            until=until,
            link_down=link_down,
            link_up=link_up,
            vnf=vnf,
            ryu_manager=ryu_manager,
            cli=cli,
            on_progress=bar.enter_context(progress(stages=True)),
            on_finished=finish,
        )


def _spare_inputs(out: Path, *inputs: Path | None) -> None:
    for name in FILES:
        check_output(out / name, *inputs)


def _factor(text: str) -> tuple[str, float]:
    name, _, factor = text.rpartition("=")
    try:
        return name, float(factor)
    except ValueError:
        raise InputError(f"--overdrive {text}: expected ID=FACTOR") from None


def _print(run: Emulation) -> None:
    summary, totals = run.summary, run.summary.totals
    for table in (flow_table(summary, run.recording), rejection_table(run.workload, run.result)):
        if table.rows:
            print_table(table)
    for event in summary.events:
        if event.is_fault:
            print(event)
    verdicts = ", ".join(f"{count:,} {verdict}" for verdict, count in totals.verdicts.items())
    flows = "Chains" if summary.kind == "chains" else "Virtual links"
    filtered = f", {totals.filtered:,} dropped by VNFs' functions" if totals.filtered else ""
    gone = 0 if summary.timeline else totals.accepted - len(still_present(run.workload, run.result))
    left = f"{gone:,} had left by the last arrival; --timeline plays them too.\n" if gone else ""
    print(
        f"Accepted {totals.accepted:,} of {totals.requests:,} requests. {left}"
        f"{flows} run: {verdicts or 'none'}.\n"
        f"Packets: {totals.requested:,.0f} requested, {totals.sent:,} sent, "
        f"{totals.delivered:,} delivered, {totals.lost:,} lost{filtered}.\n"
        f"{summary.seconds:g} s of model time at dilation {summary.dilation:g}, "
        f"on Open vSwitch's {summary.datapath} datapath.\n"
        f"Report: {run.folder / REPORT}",
        flush=True,
    )
