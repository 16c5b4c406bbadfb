"""What it takes to repeat a paper's experiment, and the report that comes of it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from slicebed.model.files import write_file
from slicebed.study import summaries
from slicebed.study.charts import Chart, publish
from slicebed.study.measures import Measure
from slicebed.study.page import Block, Heading, Headlines, Notice, Paragraph, Plots, write_page
from slicebed.study.papers.claims import FAILS, HOLDS, UNCLEAR, Claim, claims_table
from slicebed.study.results import Results
from slicebed.study.runs.cell import Trial
from slicebed.study.tables import csv_text


@dataclass(frozen=True)
class Experiment:
    """`placers` maps the names in the figures to placers, with slicebed's default first.

    `only_on` gives the one workload of each placer that cannot run them all.
    """

    title: str
    citation: str
    method: str
    caveats: Sequence[str]
    settings: Sequence[tuple[str, str]]
    placers: Mapping[str, str]
    trials: Sequence[Trial]
    measures: Sequence[Measure]
    first_figure: int
    charts: Callable[[Results], list[Chart]]
    claims: Callable[[Results], list[Claim]]
    only_on: Mapping[str, str] = field(default_factory=dict)


def write_report(folder: Path, experiment: Experiment, results: Results, jobs: int) -> list[Claim]:
    """Write report.html, claims.csv, table.tex and figures/, and return the judged claims."""
    claims, charts = experiment.claims(results), experiment.charts(results)
    plots = publish(charts, folder / "figures", jobs)
    plots[charts[0].name] = replace(plots[charts[0].name], number=experiment.first_figure)
    verdicts = claims_table(claims)
    table = summaries.summary_table(results, experiment.measures)
    pooled = replace(results, sweep="")
    against = summaries.summary_table(pooled, experiment.measures, baseline=results.placers[0])
    tally = [
        (f"{sum(claim.verdict == verdict for claim in claims)} of {len(claims)}", words)
        for verdict, words in (
            (HOLDS, "claims hold"),
            (FAILS, "do not hold"),
            (UNCLEAR, "are not shown either way"),
        )
    ]
    runs = str(len(results.seeds)), "runs for each point, on the same requests for every method"
    blocks: list[Block] = [
        Headlines([*tally, runs]),
        *summaries.notices(results),
        *(Notice(text, "plain") for text in experiment.caveats),
        Paragraph(experiment.method),
        Heading("The paper's claims"),
        verdicts,
        Heading("The paper's figures"),
        Paragraph("They are numbered as in the paper. Whiskers are 95% intervals over the runs."),
        *(plots[chart.name] for chart in charts if chart.wide),
        Plots([plots[chart.name] for chart in charts if not chart.wide]),
        Heading("slicebed's default"),
        Paragraph("These differences are averaged over all numbers of requests."),
        against,
        Heading("All results"),
        table,
        *summaries.record(results, [*experiment.settings, *experiment.placers.items()]),
    ]
    rows = ([str(cell) for cell in row] for row in verdicts.rows)
    write_file(folder / "claims.csv", csv_text(["source", "claim", "measured", "verdict"], rows))
    summaries.write_latex(folder, [table, against])
    write_page(folder / "report.html", experiment.title, experiment.citation, blocks)
    return claims
