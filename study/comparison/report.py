"""The figures, tables and page of a comparison."""

from collections.abc import Sequence
from pathlib import Path

from slicebed.model.schema import Kind
from slicebed.study import summaries
from slicebed.study.charts import Chart, publish
from slicebed.study.comparison.sweeps import AXES
from slicebed.study.measures import COMPARED, Measure
from slicebed.study.page import (
    Block,
    Heading,
    Headlines,
    Notice,
    Paragraph,
    Plot,
    Plots,
    write_page,
)
from slicebed.study.results import Results
from slicebed.study.tables import Table


def shown_measures(results: Results) -> list[Measure]:
    """Return the measures that some run has: chains that leave have no bound, for instance."""
    present = {key for run in results.runs for key in run.values}
    return [measure for measure in COMPARED if measure.key in present] or [COMPARED[0]]


def write_report(
    folder: Path, results: Results, kind: Kind, settings: Sequence[tuple[str, str]], jobs: int
) -> None:
    """Write report.html, table.tex and figures/. The first placer is the baseline."""
    measures, baseline = shown_measures(results), results.placers[0]
    paired = measures[:2] if len(results.placers) > 1 else []
    means = [_chart(results, measure, None) for measure in measures]
    differences = [_chart(results, measure, baseline) for measure in paired]
    plots = publish([*means, *differences], folder / "figures", jobs)

    def section(title: str, charts: Sequence[Chart], table: Table) -> list[Block]:
        drawn = [plots[chart.name] for chart in charts]
        figures: Sequence[Plot | Plots] = drawn if charts[0].wide else [Plots(drawn)]
        short = len(table.rows) <= 30
        return [Heading(title), *([table, *figures] if short else [*figures, table])]

    tables = [summaries.summary_table(results, measures)]
    blocks = [_headlines(results), *summaries.notices(results), _method(results)]
    blocks += section("Results", means, tables[0])
    if paired:
        tables.append(summaries.summary_table(results, measures, baseline))
        blocks += section("Paired differences", differences, tables[1])
    blocks += summaries.record(results, settings)
    summaries.write_latex(folder, tables)
    subject = "VNF chains" if kind == "chains" else "virtual networks"
    write_page(folder / "report.html", f"Placers of {subject}", ", ".join(results.placers), blocks)


def _headlines(results: Results) -> Headlines:
    def counted(count: int, thing: str) -> tuple[str, str]:
        return f"{count:,}", thing if count == 1 else f"{thing}s"

    cells = len(results.runs)
    return Headlines(
        [
            counted(len(results.placers), "placer"),
            counted(len(results.workloads), "workload"),
            counted(len(results.seeds), "seed"),
            counted(len({run.workload_file for run in results.runs}), "request set"),
            (f"{cells - len(results.failed):,} of {cells:,}", "cells finished"),
        ]
    )


def _method(results: Results) -> Block:
    text = (
        "In each run every placer decides the same requests, online, on the analytic model. "
        "Intervals are Student's t intervals over the seeds."
    )
    if len(results.workloads) >= summaries.FEWEST_POOLED and not results.sweep:
        text += f" Those for “{summaries.ALL_WORKLOADS}” are over the workloads' means."
    if len(results.seeds) == 1:
        return Notice(f"{text} One seed gives no interval; add seeds with --seeds.", "plain")
    points = {(run.workload, run.point) for run in results.runs}
    if any(results.where(*point).repeats_requests for point in points):
        text += (
            " Where a workload lists its requests, seeds vary only the placers' own randomness, "
            "and an interval of zero says nothing about other requests. --redraw draws new "
            "requests for each seed."
        )
        return Notice(text, "plain")
    return Paragraph(text)


def _chart(results: Results, measure: Measure, baseline: str | None) -> Chart:
    if results.sweep:
        panels = summaries.sweep_panels(results, measure, AXES[results.sweep], baseline)
    else:
        parts = [results.where(name) for name in results.workloads]
        panels = [summaries.panel(parts, results.workloads, measure, baseline)]
    if baseline is None:
        name, caption = measure.key, f"{measure.name}, with 95% intervals."
    else:
        name = f"{measure.key}_difference"
        caption = f"{measure.name} minus that of {baseline}, paired, with 95% intervals."
    return Chart(
        name,
        caption,
        "lines" if results.sweep else "dots",
        panels,
        results.placers,
        logarithmic=measure.logarithmic and baseline is None,
        zero_line=baseline is not None,
        wide=len(panels) > 1,
    )
