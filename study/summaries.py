"""The parts that the reports of all studies share: tables, panels, notices and the files."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from slicebed.model.files import write_file
from slicebed.study.charts import Panel
from slicebed.study.intervals import Estimate
from slicebed.study.measures import Measure
from slicebed.study.page import Block, Definitions, Heading, Notice
from slicebed.study.results import Results
from slicebed.study.runs.provenance import code_digest, versions
from slicebed.study.tables import Cell, Strong, Table, latex

ALL_WORKLOADS = "all workloads"
FEWEST_POOLED = 3
"""So many workloads get rows for all of them together. An interval from two would say nothing."""


def estimates(results: Results, measure: Measure, baseline: str | None) -> dict[str, Estimate]:
    """Return each placer's mean or, given a baseline, each other's paired difference from it."""
    if baseline is None:
        return {name: results.mean(measure.key, name, measure.scale) for name in results.placers}
    return {
        name: results.difference(measure.key, name, baseline, measure.scale)
        for name in results.placers
        if name != baseline
    }


def panel(
    parts: Sequence[Results],
    groups: Sequence[str] | Sequence[float],
    measure: Measure,
    baseline: str | None = None,
    *,
    group_label: str = "",
    title: str = "",
) -> Panel:
    """Return a panel with a series for each placer, and one of the `groups` for each part."""
    columns = [estimates(part, measure, baseline) for part in parts]
    series = {name: [column[name] for column in columns] for name in columns[0]}
    if baseline is not None:
        return Panel(groups, series, f"Δ {measure.difference_label}", group_label, title)
    possible = 0, 100 if measure.unit == "%" else math.inf
    return Panel(groups, series, measure.label, group_label, title, possible=possible)


def sweep_panels(
    results: Results, measure: Measure, axis: str, baseline: str | None = None
) -> list[Panel]:
    """Return a panel for each workload, with the swept setting along its `axis`."""
    panels = []
    for name in results.workloads:
        points = results.where(name).points
        parts = [results.where(name, point) for point in points]
        title = name if len(results.workloads) > 1 else ""
        panels.append(panel(parts, points, measure, baseline, group_label=axis, title=title))
    return panels


def _groups(results: Results) -> Iterator[tuple[list[str], Results]]:
    """Yield the leading cells and the results of each block of a table's rows."""
    if not results.sweep:
        yield from (([name], results.where(name)) for name in results.workloads)
        if len(results.workloads) >= FEWEST_POOLED:
            yield [ALL_WORKLOADS], results
        return
    for name in results.workloads:
        for point in results.where(name).points:
            yield [name, f"{point:,g}"], results.where(name, point)


def summary_table(
    results: Results, measures: Sequence[Measure], baseline: str | None = None
) -> Table:
    """Tabulate means with the best in bold, or paired differences with the clear ones in bold."""
    rows: list[list[Cell]] = []
    for leading, part in _groups(results):
        columns = [_column(part, measure, baseline) for measure in measures]
        ran = [placer for placer in part.placers if placer != baseline]
        for index, placer in enumerate(ran):
            opening = leading if index == 0 else [""] * len(leading)
            rows.append([*opening, placer, *(column[placer] for column in columns)])
    leading = ["Workload", *([results.sweep.capitalize()] if results.sweep else []), "Placer"]
    if baseline is None:
        names = [measure.label for measure in measures]
        caption = "Means with 95% intervals. The best of each block is in bold."
    else:
        names = [measure.difference_label for measure in measures]
        caption = (
            f"Each placer minus {baseline} on the same requests, with 95% intervals. A difference "
            "is in bold if several sets of requests ran and its interval excludes zero."
        )
    return Table([*leading, *names], "l" * len(leading) + "r" * len(names), rows, caption)


def _column(part: Results, measure: Measure, baseline: str | None) -> dict[str, Cell]:
    found = estimates(part, measure, baseline)
    if baseline is None:
        spec = measure.spec
        scores = {name: measure.better * each.mean for name, each in found.items() if each.count}
        best = max(scores.values(), default=0)
        bold = {name for name, score in scores.items() if score == best}
        bold = bold if len(bold) < len(scores) else set()
    else:
        spec = f"+{measure.spec}"
        bold = {name for name, each in found.items() if each.sign and not part.repeats_requests}
    texts = {name: format(each, spec) for name, each in found.items()}
    return {name: Strong(text) if name in bold else text for name, text in texts.items()}


def warnings(results: Results) -> list[str]:
    """Say which placers failed, and whose placements the ledger refused."""
    failures = Counter((run.placer, run.error) for run in results.failed)
    cells = Counter(run.placer for run in results.runs)
    found = [
        f"{placer} failed in {count} of its {cells[placer]} cells, which its means omit: "
        f"{error[:300]}"
        for (placer, error), count in failures.most_common(10)
    ]
    for placer in results.placers:
        runs = [run for run in results.runs if run.placer == placer]
        if refused := sum(run.values.get("refused", 0) for run in runs):
            found.append(
                f"The ledger refused {refused:,.0f} placements by {placer}, which count as "
                "rejections. Its result files give the reasons."
            )
    return found


def notices(results: Results) -> list[Block]:
    """Return the warnings as blocks of a page."""
    return [Notice(text) for text in warnings(results)]


def record(results: Results, settings: Sequence[tuple[str, str]]) -> list[Block]:
    """Return the closing part of a report: what it takes to repeat the study."""
    used = {item for run in results.runs for item in run.versions.items()} or versions().items()
    items = [
        *settings,
        ("Seeds", ", ".join(map(str, results.seeds))),
        ("Versions", ", ".join(f"{name} {version}" for name, version in sorted(used))),
        ("Fingerprint of the code", code_digest()),
        (
            "Files",
            "results.csv has a row for each run, table.tex the tables, and figures/ each figure "
            "as PDF and PNG. workloads/ and cells/ hold the requests and decisions of every run.",
        ),
    ]
    return [Heading("Settings"), Definitions(items)]


def write_latex(folder: Path, tables: Sequence[Table]) -> None:
    """Write the tables as one file for a paper to `\\input`."""
    write_file(folder / "table.tex", "\n".join(["% Needs booktabs.", *map(latex, tables)]))
