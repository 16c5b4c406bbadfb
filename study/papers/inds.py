"""The experiment of the InDS paper, Section VI: its Figs. 5–14 and its claims."""

from dataclasses import replace
from pathlib import Path
from statistics import fmean

from slicebed.model.generate import preset
from slicebed.model.generate.substrates import equip
from slicebed.study import measures, summaries
from slicebed.study.charts import Chart, Panel
from slicebed.study.intervals import Estimate, estimate
from slicebed.study.measures import ACCEPTANCE, R2C, TOTAL_TIME, Measure
from slicebed.study.papers.claims import Claim, above, below, descending, ordering, verdict
from slicebed.study.papers.experiment import Experiment
from slicebed.study.results import Results
from slicebed.study.runs.cell import Requests, Trial

DEFAULT = "inds-beam (default)"
INDS, A3C, NRM, MWF, DPGA = "InDS", "A3C-GCN", "VNE-NRM", "VNE-MWF", "DPGA"
PLACERS = {DEFAULT: "inds-beam", INDS: "inds", A3C: "a3c-gcn", NRM: "nrm", MWF: "mwf", DPGA: "dpga"}
REQUESTS = (250, 500, 750, 1000)

_RIVALS = (A3C, NRM, MWF, DPGA)
_FIGURES = {
    6: ACCEPTANCE,
    7: measures.ACTIVE_SERVERS,
    8: R2C,
    9: measures.SERVER_UTILIZATION,
    10: measures.LINK_UTILIZATION,
    11: measures.PATH_LENGTH,
    12: measures.SERVER_STRESS,
    13: measures.LINK_STRESS,
    14: TOTAL_TIME,
}


def experiment(seeds: range, topology: Path | str | None = None) -> Experiment:
    """Return the paper's experiment, with fresh capacities and requests for each seed."""
    scenario = preset("inds").on(topology)
    built = [equip(scenario.substrate, "networks", seed) for seed in seeds]
    substrate = built[0].substrate
    name = built[0].topology.name if topology else "generated graph"
    size = f"{len(substrate.nodes):,} nodes and {len(substrate.links):,} links"
    trials = [
        Trial(name, count, seed, Requests.of(sized.draw(seed, equipped.substrate)))
        for count in REQUESTS
        for sized in [scenario.with_requests(count=count)]
        for seed, equipped in zip(seeds, built, strict=True)
    ]
    caveats = [
        "The paper's methods are slicebed's implementations of them, not their authors' code. "
        "DPGA evolves hosts as well as paths, as the paper's text has it."
    ]
    if topology is None:
        caveats.append(
            f"No topology was given, so each run has a generated graph of {size}, the size of the "
            "paper's. The paper used RedBestel, from the Internet Topology Zoo: pass its file as "
            "--topology."
        )
    return Experiment(
        title="The InDS paper, repeated",
        citation="T. G. Keerthan Kumar, S. K. Addya and S. G. Koolagudi, “InDS: Intelligent DRL "
        "Strategy for Effective Virtual Network Embedding of an Online Virtual Network Requests”, "
        "IEEE Access, 2024. doi:10.1109/ACCESS.2024.3424474",
        method="Capacities and requests follow the paper's Table 3 and are drawn anew for each "
        "run. Requests never leave, a quarter of them change their demands, and no link may fill "
        "beyond 94.5%. Each method decides them online, with the shipped weights.",
        caveats=caveats,
        settings=[("Substrate", f"{name}, {size}")],
        placers=PLACERS,
        trials=trials,
        measures=[_FIGURES[number] for number in (6, 8, 9, 10, 11, 14)],
        first_figure=5,
        charts=charts,
        claims=claims,
    )


def charts(results: Results) -> list[Chart]:
    """Return Figs. 5–14."""
    parts = [results.where(point=count) for count in results.points]
    asked = {
        name: [part.mean(metric, results.placers[0]) for part in parts]
        for name, metric in (
            ("virtual nodes", "requested_nodes"),
            ("virtual links", "requested_links"),
        )
    }
    panel = Panel(results.points, asked, "Number requested", "Requests")
    found = [Chart("fig05_requests", "Virtual nodes and links.", "bars", [panel], list(asked))]
    for number, measure in _FIGURES.items():
        found.append(
            Chart(
                f"fig{number:02}_{measure.key}",
                f"{measure.name}.",
                "lines" if measure.logarithmic else "bars",
                summaries.sweep_panels(results, measure, "Requests"),
                results.placers,
                logarithmic=measure.logarithmic,
            )
        )
    return found


def _gain(results: Results, measure: Measure, placer: str) -> Estimate:
    """Estimate how far a placer lies above the mean of the four baselines, as a share of that."""
    gains = []
    for seed in results.seeds:
        part = replace(results, runs=tuple(run for run in results.runs if run.seed == seed))
        baseline = fmean(part.mean(measure.key, rival).mean for rival in _RIVALS)
        if baseline > 0 and not part.failed:
            gains.append(part.mean(measure.key, placer).mean / baseline - 1)
    return estimate(gains)


def _headline(results: Results, measure: Measure, claimed: float) -> Claim:
    gain = _gain(results, measure, INDS)
    return Claim(
        "Abstract",
        f"{measure.name} is {claimed:.0%} higher with InDS than with the baselines (read as at "
        "least that share of their mean).",
        f"{INDS} {gain:+.1%}; {DEFAULT} {_gain(results, measure, DEFAULT):+.1%}.",
        verdict([replace(gain, mean=gain.mean - claimed)]),
    )


def _decline(results: Results) -> Claim:
    fewest, most = (results.where(point=results.points[end]) for end in (0, -1))
    first, last = (
        {
            run.seed: run.values["acceptance"]
            for run in part.runs
            if run.placer == INDS and run.values
        }
        for part in (fewest, most)
    )
    drop = estimate(100 * (first[seed] - last[seed]) for seed in first if seed in last)
    text = f"InDS loses {drop:.1f} points from {results.points[0]:g} to {results.points[-1]:g}."
    return Claim("Fig. 6", "Acceptance falls as requests grow in number.", text, verdict([drop]))


def claims(results: Results) -> list[Claim]:
    """Judge what the paper's abstract and Section VI-C say of its figures."""
    highest = above(INDS, _RIVALS)

    def of_figure(number: int, statement: str, pairs: list[tuple[str, str]]) -> Claim:
        return ordering(results, f"Fig. {number}", statement, _FIGURES[number], pairs)

    def ranking(number: int, *placers: str) -> Claim:
        statement = f"The baselines rank {', '.join(placers)}."
        return of_figure(number, statement, descending(*placers))

    return [
        _headline(results, ACCEPTANCE, 0.28),
        _headline(results, R2C, 0.45),
        of_figure(6, "InDS accepts the most requests.", highest),
        ranking(6, NRM, A3C, MWF, DPGA),
        _decline(results),
        of_figure(7, "InDS keeps the most servers active.", highest),
        of_figure(8, "InDS has the highest revenue to cost.", highest),
        ranking(8, A3C, NRM, MWF, DPGA),
        of_figure(9, "InDS uses the most server capacity.", highest),
        of_figure(9, "Of the baselines, VNE-NRM uses the most.", above(NRM, _RIVALS)),
        of_figure(10, "InDS uses the most link capacity.", highest),
        of_figure(11, "InDS takes the longest paths.", highest),
        of_figure(11, "A3C-GCN takes the shortest paths.", below(A3C, (INDS, *_RIVALS))),
        of_figure(12, "Server stress ranks InDS, VNE-NRM, A3C-GCN.", descending(INDS, NRM, A3C)),
        of_figure(13, "InDS embeds the most virtual links per substrate link.", highest),
        of_figure(14, "DPGA takes the longest.", above(DPGA, (INDS, *_RIVALS))),
        of_figure(
            14,
            "InDS and A3C-GCN take less time than VNE-NRM and VNE-MWF.",
            [*above(NRM, (INDS, A3C)), *above(MWF, (INDS, A3C))],
        ),
    ]
