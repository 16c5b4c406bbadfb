"""Repeating the experiments of the SADDQN and InDS papers."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path

from slicebed.model.errors import InputError, suggestion
from slicebed.study.comparison.trials import seed_range
from slicebed.study.papers import inds, saddqn
from slicebed.study.papers.claims import Claim
from slicebed.study.papers.experiment import Experiment, write_report
from slicebed.study.results import Results
from slicebed.study.runs.entrant import enter
from slicebed.study.runs.runner import Progress, Workers, run_study


@dataclass(frozen=True)
class Reproduction:
    """The runs of a paper's experiment, and its claims as those runs judge them."""

    results: Results
    claims: list[Claim]


def reproduce(
    paper: str,
    *,
    out: Path | str,
    topology: Path | str | None = None,
    seeds: int = 10,
    jobs: int | None = None,
    scheduler: str | None = None,
    on_progress: Progress | None = None,
) -> Reproduction:
    """Run the experiment of "saddqn" or "inds", and write its figures, claims and report.

    `topology` is the substrate for "inds"; without it, a graph of the paper's size is generated.
    Cells that `out` holds already are not run again.
    """
    folder, workers = Path(out), Workers(jobs, scheduler)
    experiment = _experiment(paper.lower(), seed_range(seeds), topology)
    for caveat in experiment.caveats:
        logging.getLogger("slicebed").info(caveat)
    example = experiment.trials[0].requests.unpack()
    entrants = [
        replace(enter(spec, example, name), only_on=experiment.only_on.get(name))
        for name, spec in experiment.placers.items()
    ]
    results = run_study(experiment.trials, entrants, folder, workers, "requests", on_progress)
    return Reproduction(results, write_report(folder, experiment, results, workers.jobs))


def _experiment(paper: str, seeds: range, topology: Path | str | None) -> Experiment:
    if paper == "inds":
        return inds.experiment(seeds, topology)
    if paper != "saddqn":
        hint = suggestion(paper, ["saddqn", "inds"])
        raise InputError(f"there is no paper {paper!r}.{hint} Choose saddqn or inds.")
    if topology is not None:
        raise InputError("--topology is for inds; the SADDQN paper runs on its two fat-trees")
    return saddqn.experiment(seeds)
