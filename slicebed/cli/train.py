"""`slicebed train`."""

import sys
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Annotated

import typer

from slicebed.cli.options import Seed, SlowLinks, SlowServers
from slicebed.cli.progress import progress
lazy from slicebed.agent.registry import split_spec
lazy from slicebed.agent.training import CurvePoint
lazy from slicebed.api.train import default_workload, train
lazy from slicebed.model.calibration import parse_faults
lazy from slicebed.model.files import check_output
lazy from slicebed.model.reading import load_workload


def command(
    agent: Annotated[
        str,
        typer.Argument(
            metavar="AGENT",
            help="saddqn, ddqn1, ddqn2, inds-beam, inds or a3c-gcn, then any @KEY=VALUE options.",
        ),
    ],
    path: Annotated[
        Path | None,
        typer.Argument(
            metavar="WORKLOAD",
            help="Train on requests drawn like these, in place of many random scenarios.",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="WEIGHTS", help="The file to write; by default a new one in runs/."),
    ] = None,
    measured: Annotated[
        bool, typer.Option("--measured", help="Learn from real packets too. Needs root.")
    ] = False,
    measured_only: Annotated[
        bool, typer.Option("--measured-only", help="Learn from them alone, for comparison.")
    ] = False,
    slow: SlowServers = None,
    slow_link: SlowLinks = None,
    weights: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Start from these. By default from nothing or, if measured, the shipped ones.",
        ),
    ] = None,
    minutes: Annotated[
        float | None,
        typer.Option(metavar="M", help="Train this long. By default in full, or 3 if measured."),
    ] = None,
    seed: Seed = 0,
) -> None:
    """Train an agent. After an interruption, the same command resumes."""
    name = split_spec(agent)[0]
    workload, faults = load_workload(path) if path else None, None
    if slow or slow_link:
        substrate = (workload or default_workload(name)).substrate
        faults = parse_faults(substrate, slow or (), slow_link or ())
    if out:
        check_output(out, path)
    else:
        fresh = (Path("runs", f"{name}-{number}.safetensors") for number in count(1))
        out = next(candidate for candidate in fresh if not candidate.exists())

    try:
        with progress() as show:
            done = train(
                agent,
                workload,
                out=out,
                weights=weights,
                measured="only" if measured_only else measured,
                faults=faults,
                minutes=minutes,
                seed=seed,
                on_progress=lambda share, curve: show(share, _describe(name, curve[-50:])),
            )
    except KeyboardInterrupt:
        print("Interrupted. The same command resumes from the last checkpoint.", file=sys.stderr)
        raise
    if done.errors:
        first, last = done.errors[0], done.errors[-1]
        print(f"Measured {last.packets:,} packets.")
        print(f"The model's error went from {first.error:.2%} to {last.error:.2%}.")
        print(done.weights.calibration.describe())
    print(f"Weights: {out}\nReport:  {done.report}")


def _describe(agent: str, curve: Sequence[CurvePoint]) -> str:
    latest = {point.source: point.reward for point in curve}
    rewards = (f"{source} reward {reward:.4g}" for source, reward in latest.items())
    return ", ".join([f"Training {agent}", *rewards])
