"""`slicebed reproduce`."""

from typing import Annotated

import typer

from slicebed.cli.studies import Folder, Jobs, Scheduler, conclude, counting_cells
lazy from slicebed.api.reproduce import reproduce
lazy from slicebed.study.papers.claims import claims_table


def command(
    paper: Annotated[str, typer.Argument(metavar="{saddqn,inds}", help="The paper to repeat.")],
    out: Folder,
    topology: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            help="For inds: the substrate, RedBestel in the paper. By default a generated graph.",
        ),
    ] = None,
    seeds: Annotated[int, typer.Option(metavar="N", help="Runs for each point.")] = 10,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Repeat a paper's experiment, draw its figures and judge its claims."""
    with counting_cells() as show:
        done = reproduce(
            paper,
            out=out,
            topology=topology,
            seeds=seeds,
            jobs=jobs,
            scheduler=scheduler,
            on_progress=show,
        )
    conclude(claims_table(done.claims), done.results, out)
