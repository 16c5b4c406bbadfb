"""Placing a workload, and measuring the placement with real packets."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from slicebed.agent.registry import PLACERS, PlacerSpec, spec_name, split_spec
from slicebed.agent.weights import load_weights
from slicebed.api.place import place
from slicebed.controller.process import checked_ryu_manager
from slicebed.emulation import outputs
from slicebed.emulation.emulator import Emulator, Progress
from slicebed.emulation.example import example_workload
from slicebed.emulation.fidelity import HEADROOM
from slicebed.emulation.live.functions import checked_functions
from slicebed.emulation.live.journal import Entry
from slicebed.emulation.live.script import Script, faulty_links, script_of
from slicebed.emulation.measurement import Measurement, Traffic, check_size, overdriven
from slicebed.emulation.outcomes import check_unbroken, summarise
from slicebed.emulation.prerequisites import check_machine
from slicebed.emulation.recording import Recording
from slicebed.emulation.settings import Settings
from slicebed.emulation.summary import Summary
from slicebed.model.calibration import Calibration
from slicebed.model.errors import InputError, InvalidPlacement
from slicebed.model.files import write_file
from slicebed.model.placement import Slice
from slicebed.model.reading import ResultSource, WorkloadSource, as_result, as_workload
from slicebed.model.replay import still_present
from slicebed.model.result import Result
from slicebed.model.validate import validate
from slicebed.model.workload import Workload, save_workload
lazy from slicebed.api.live import open_cli
lazy from slicebed.emulation.live.timeline import play
lazy from slicebed.study.emulation_report import write_emulation_report


@dataclass(frozen=True)
class Emulation:
    """A faithful run. `folder` holds its files, and `recording` every packet's times."""

    folder: Path
    workload: Workload
    result: Result
    summary: Summary
    recording: Recording


def emulate(
    workload: WorkloadSource | None = None,
    placer: PlacerSpec | None = None,
    *,
    placement: ResultSource | None = None,
    weights: Path | str | None = None,
    headroom: float | None = None,
    seconds: float = 3.0,
    dilation: float | None = None,
    faults: Calibration | None = None,
    overdrive: Mapping[str, float] | None = None,
    seed: int = 0,
    out: Path | str | None = None,
    overwrite: bool = False,
    pcap: bool = False,
    timeline: bool = False,
    until: float | None = None,
    link_down: Sequence[str] | None = None,
    link_up: Sequence[str] | None = None,
    vnf: Sequence[str] | None = None,
    ryu_manager: Path | str | None = None,
    cli: bool = False,
    on_progress: Progress | None = None,
    on_finished: Callable[[Emulation], None] = lambda run: None,
) -> Emulation:
    """Decide every request, run those still present for `seconds` of model time, and report.

    Needs root. The arguments are the options of `slicebed emulate`; without a `workload` it runs
    the built-in example. Raises `Overloaded`, and writes nothing, if the machine fell behind.
    `on_finished` is called once the files are written, before `cli` opens the Mininet CLI.
    """
    workload = example_workload() if workload is None else as_workload(workload)
    placement = None if placement is None else as_result(placement, workload)
    progress = on_progress or (lambda share, activity: None)
    traffic = Traffic(seconds, seed, dilation, overdriven(workload, overdrive or {}))
    settings = Settings.of(
        workload,
        faults=faults or Calibration(),
        wired=faulty_links(workload, link_down),
        functions=checked_functions(vnf or (), workload),
        ryu_manager=checked_ryu_manager(ryu_manager),
    )
    known = _calibration(placer, weights)
    if placement:
        _check_placement(workload, placement, placer, headroom)
    elif headroom is None:
        headroom = HEADROOM if workload.kind == "chains" else 0.0
    check_machine()

    with outputs.folder(out, workload.name, overwrite) as folder, ExitStack() as running:
        progress(0.0, "Placing the requests")
        result = placement or place(
            workload, placer, weights=weights, seed=seed, headroom=headroom or 0.0
        )
        script = script_of(
            workload,
            result,
            seconds,
            timeline=timeline,
            until=until,
            link_down=link_down,
            link_up=link_up,
        )
        slices = [] if script else still_present(workload, result)
        check_size(slices, settings, traffic)
        emulator = running.enter_context(Emulator(settings, progress=progress))
        with outputs.drafts(folder) as draft:
            with emulator.capturing(draft(outputs.CAPTURE) if pcap else None):
                measurement, events = _run(emulator, script, slices, traffic)
            progress(1.0, "Writing the report")
            summary = summarise(
                measurement,
                settings,
                result,
                known,
                workload=workload.name,
                seed=seed,
                seconds=script.seconds if script else seconds,
                timeline=timeline,
                headroom=headroom,
                ready_seconds=emulator.ready_seconds,
                events=events,
            )
            run = Emulation(folder, workload, result, summary, measurement.recording)
            _write(run, draft)
    on_finished(run)
    if cli:
        open_cli(
            workload,
            result,
            placer,
            settings=settings,
            known=known,
            dilation=dilation,
            weights=weights,
            seed=seed,
            headroom=headroom or 0.0,
        )
    check_unbroken(summary.flows)
    return run


def _run(
    emulator: Emulator, script: Script | None, slices: Sequence[Slice], traffic: Traffic
) -> tuple[Measurement, tuple[Entry, ...]]:
    if script is None:
        return emulator.run(slices, traffic), ()
    played = emulator.call(play, script, traffic)
    return played.measurement, played.events


def _calibration(placer: PlacerSpec | None, weights: Path | str | None) -> Calibration:
    """What measured training left in the weights. Those of one's own placer are in any format."""
    is_own = placer and split_spec(spec_name(placer))[0] not in PLACERS
    return Calibration() if is_own or weights is None else load_weights(weights).calibration


def _check_placement(
    workload: Workload, placement: Result, placer: PlacerSpec | None, headroom: float | None
) -> None:
    if placer or headroom is not None:
        raise InputError("--placement is run as it is, so it takes no --placer or --headroom")
    try:
        validate(workload, placement)
    except InvalidPlacement as error:
        raise InputError(f"the placement does not fit this workload: {error}") from None


def _write(run: Emulation, draft: Callable[[str], Path]) -> None:
    outputs.write_packets(draft(outputs.PACKETS), run.recording, run.workload.kind)
    save_workload(run.workload, draft(outputs.WORKLOAD))
    run.result.save(draft(outputs.RESULT))
    write_file(draft(outputs.SUMMARY), run.summary.model_dump_json(indent=1) + "\n")
    report = draft(outputs.REPORT)
    write_emulation_report(report, run.workload, run.result, run.summary, run.recording)
