"""Training an agent, on the analytic model and on packets."""

import pkgutil
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from slicebed.agent.registry import TRAINERS, check_placer, find_placer, split_spec
from slicebed.agent.training import CurvePoint, ErrorPoint, TrainJob
from slicebed.agent.weights import Weights, load_weights
from slicebed.model.calibration import Calibration, checked_faults
from slicebed.model.errors import InputError, SlicebedError, suggestion
from slicebed.model.files import check_output, write_file
from slicebed.model.generate import preset
from slicebed.model.probe import Probe
from slicebed.model.reading import WorkloadSource, as_workload
from slicebed.model.workload import Workload
lazy from slicebed.agent.measured.feedback import MeasuredFeedback
lazy from slicebed.emulation.emulator import Emulator
lazy from slicebed.emulation.settings import Settings
lazy from slicebed.study.training_report import write_training_report

MEASURED_MINUTES = 3.0


@dataclass(frozen=True)
class Training:
    """A finished training run. `errors` is empty unless packets were measured."""

    weights: Weights
    curve: Sequence[CurvePoint]
    errors: Sequence[ErrorPoint]
    report: Path


def train(
    agent: str,
    workload: WorkloadSource | None = None,
    *,
    out: Path | str,
    weights: Path | str | None = None,
    measured: bool | Literal["only"] = False,
    faults: Calibration | None = None,
    probe: Probe | None = None,
    minutes: float | None = None,
    seed: int = 0,
    on_progress: Callable[[float, Sequence[CurvePoint]], None] = lambda done, curve: None,
) -> Training:
    """Train `agent` on requests drawn like those of `workload`, and write its weights to `out`.

    Analytic training starts from nothing, and `measured` training from the shipped weights, unless
    `weights` are given. The latter starts a testbed with `faults` in it, or uses `probe`. With
    `measured="only"` there are no analytic steps and no calibration. The learning curve and a
    report are written beside `out`. After an interruption, the same call resumes.
    """
    name, options = split_spec(agent)
    workload = None if workload is None else as_workload(workload)
    _check_request(name, workload, minutes, seed)
    if not measured and (probe or faults not in (None, Calibration())):
        raise InputError("faults exist on the testbed only; add --measured")
    check_output(out := Path(out))
    start = load_weights(weights, name) if weights or measured else None
    job = TrainJob(name, out, workload, start, minutes, seed, options, on_progress=on_progress)

    errors: Sequence[ErrorPoint] = ()
    with ExitStack() as running:
        if measured:
            workload = workload or default_workload(name)
            faults = checked_faults(faults or Calibration(), workload.substrate)
            probe = probe or running.enter_context(_testbed(workload, faults))
            feedback = MeasuredFeedback(
                probe, workload, job.calibration, seed=seed, alone=measured == "only"
            )
            errors = feedback.errors
            minutes = minutes or MEASURED_MINUTES
            job = replace(job, workload=workload, feedback=feedback, minutes=minutes)
        trained: Weights = pkgutil.resolve_name(TRAINERS[name])(job)
    if measured and not errors:
        raise SlicebedError("no measurement was completed; train for more --minutes")

    trained = replace(trained, calibration=job.calibration)
    trained.save(out)
    job.checkpoint_path.unlink(missing_ok=True)
    return Training(trained, job.curve, errors, _write_records(job, errors))


def default_workload(agent: str) -> Workload:
    """Return what measured training runs on unless told: a k = 4 fat-tree, or 40 nodes."""
    _check_agent(agent)
    if find_placer(agent).kind == "chains":
        return preset("saddqn-16").draw()
    return preset("virne-geant").on("waxman:40:61").draw()


def _testbed(workload: Workload, faults: Calibration) -> AbstractContextManager[Probe]:
    return Emulator(Settings.of(workload, faults=faults))


def _check_agent(name: str) -> None:
    if name not in TRAINERS:
        raise InputError(
            f"there is no agent {name!r} to train.{suggestion(name, TRAINERS)} "
            f"Choose from {', '.join(TRAINERS)}."
        )


def _check_request(name: str, workload: Workload | None, minutes: float | None, seed: int) -> None:
    _check_agent(name)
    if workload:
        check_placer(find_placer(name), name, workload, {})
    if minutes is not None and not 0 < minutes < float("inf"):
        raise InputError(f"--minutes must be above 0 and finite, not {minutes:g}")
    if seed < 0:
        raise InputError(f"a seed is 0 or more, not {seed}")


def _write_records(job: TrainJob, errors: Sequence[ErrorPoint]) -> Path:
    rows = [f"{p.seconds:.2f},{p.step},{p.source},{p.reward:.6g}\n" for p in job.curve]
    header = ",".join(CurvePoint._fields) + "\n"
    write_file(job.out.with_name(f"{job.out.stem}.curve.csv"), header + "".join(rows))
    report = job.out.with_name(f"{job.out.stem}.report.html")
    write_training_report(report, job.agent, job.curve, errors, job.calibration)
    return report
