"""`slicebed compare`."""

from pathlib import Path
from typing import Annotated

import typer

from slicebed.cli.studies import Folder, Jobs, Scheduler, conclude, counting_cells
lazy from slicebed.api.compare import compare
lazy from slicebed.study.comparison.report import shown_measures
lazy from slicebed.study.summaries import summary_table


def command(
    paths: Annotated[
        list[Path], typer.Argument(metavar="WORKLOAD...", help="Workloads, all of one kind.")
    ],
    out: Folder,
    placers: Annotated[
        list[str] | None,
        typer.Option(
            metavar="A,B",
            help="Names or module:Class, each with any @KEY=VALUE, such as @weights=FILE or "
            "@label=TEXT. The first is the baseline. By default, every built-in placer that fits.",
        ),
    ] = None,
    seeds: Annotated[int, typer.Option(metavar="N", help="Run the seeds 0 to N - 1.")] = 3,
    redraw: Annotated[
        bool, typer.Option("--redraw", help="Draw new requests like the workload's for each seed.")
    ] = False,
    sweep: Annotated[
        str | None,
        typer.Option(
            metavar="SETTING=A,B", help="Vary load, requests or servers, as in load=0.5,1,2."
        ),
    ] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Compare placers on the same requests. After an interruption, the same command resumes."""
    with counting_cells() as show:
        results = compare(
            paths,
            ",".join(placers or ()),
            out=out,
            seeds=seeds,
            sweep=sweep,
            redraw=redraw,
            jobs=jobs,
            scheduler=scheduler,
            on_progress=show,
        )
    *quality, time = shown_measures(results)
    conclude(summary_table(results, [*quality[:2], time]), results, out)
