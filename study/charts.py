"""Charts of estimates with their intervals: described as data, then drawn and saved."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from slicebed.model.files import write_file
from slicebed.study import style
from slicebed.study.intervals import Estimate
from slicebed.study.page import Plot
from slicebed.study.pool import map_locally


@dataclass(frozen=True)
class Panel:
    """One pair of axes. Each series has an estimate for each of the `groups`.

    `marks` has a reference value for each group, such as a deadline, or nothing. The axis stops
    at the `possible` values, even where an interval does not.
    """

    groups: Sequence[str] | Sequence[float]
    series: Mapping[str, Sequence[Estimate]]
    value_label: str
    group_label: str = ""
    title: str = ""
    marks: Sequence[float] = ()
    possible: tuple[float, float] = (-math.inf, math.inf)


@dataclass(frozen=True)
class Chart:
    """A row of panels with one legend, saved under `name`.

    `lines` joins numeric groups, `bars` stands named groups side by side, and `dots` gives each
    named group a row. `order` fixes the series' colours, so that all charts of a study agree.
    """

    name: str
    caption: str
    kind: Literal["lines", "bars", "dots"]
    panels: Sequence[Panel]
    order: Sequence[str]
    logarithmic: bool = False
    zero_line: bool = False
    mark_label: str = ""
    wide: bool = False

    @property
    def names_its_rows(self) -> bool:
        """Whether each series has a row of dots to itself, and so needs no legend."""
        return self.kind == "dots" and len(self.panels[0].groups) == 1

    def look(self, series: str) -> style.Look:
        return style.look(self.order.index(series))


def _values(estimates: Sequence[Estimate]) -> tuple[list[float], list[float]]:
    return [point.mean for point in estimates], [point.margin for point in estimates]


def _offsets(count: int) -> tuple[list[float], float]:
    """Share 0.8 of the space between two groups among `count` series."""
    width = 0.8 / max(count, 1)
    return [(index - (count - 1) / 2) * width for index in range(count)], width


def _draw_lines(axes: Axes, panel: Panel, chart: Chart) -> None:
    for name, estimates in panel.series.items():
        look, (means, margins) = chart.look(name), _values(estimates)
        axes.errorbar(
            panel.groups,
            means,
            margins,
            color=look.colour,
            linestyle=look.dash,
            marker=look.marker,
            markerfacecolor="none",  # Series that coincide stay visible.
            markersize=5.5,
            elinewidth=0.9,
            capsize=2,
        )
    if len(panel.groups) <= 8:
        axes.set_xticks(panel.groups, [f"{group:,g}" for group in panel.groups])
    if chart.zero_line:
        axes.axhline(0, color=style.GREY, linewidth=0.9)
    axes.set(xlabel=panel.group_label, ylabel=panel.value_label)


def _draw_bars(axes: Axes, panel: Panel, chart: Chart) -> None:
    places = np.arange(len(panel.groups))
    offsets, width = _offsets(len(panel.series))
    for offset, (name, estimates) in zip(offsets, panel.series.items(), strict=True):
        look, (means, margins) = chart.look(name), _values(estimates)
        axes.bar(
            places + offset,
            means,
            width,
            yerr=margins,
            facecolor=look.colour,
            edgecolor="white",
            hatch=look.hatch,
            error_kw={"elinewidth": 0.9, "capsize": 1.5, "ecolor": style.BLACK},
        )
        for place, mean in zip(places + offset, means, strict=True):
            if not mean > 0:  # Tell a bar of no height from a gap between groups.
                text = "–" if math.isnan(mean) else "0"
                axes.text(place, 0, text, ha="center", va="bottom", color=look.colour, size=8)
    if panel.marks:
        axes.hlines(panel.marks, places - 0.45, places + 0.45, style.BLACK, "dashed", linewidth=1)
    axes.set_xticks(places, [style.wrapped(_group_text(group), 14) for group in panel.groups])
    axes.set(xlabel=panel.group_label, ylabel=panel.value_label)
    axes.set(xlim=(-0.55, len(places) - 0.45), ylim=(0, None))


def _draw_dots(axes: Axes, panel: Panel, chart: Chart) -> None:
    places = np.arange(len(panel.groups))
    offsets, _ = _offsets(len(panel.series))
    for offset, (name, estimates) in zip(offsets, panel.series.items(), strict=True):
        look, (means, margins) = chart.look(name), _values(estimates)
        axes.errorbar(
            means, places + offset, xerr=margins, fmt=look.marker, color=look.colour, capsize=2
        )
    for place in places[1::2]:
        axes.axhspan(place - 0.5, place + 0.5, color="#f5f7f9", zorder=0, linewidth=0)
    if chart.zero_line:
        axes.axvline(0, color=style.GREY, linewidth=0.9)
    if chart.names_its_rows:
        axes.set_yticks(offsets, [style.label(name, 28) for name in panel.series])
    else:
        axes.set_yticks(places, [style.wrapped(_group_text(group), 20) for group in panel.groups])
    axes.set(xlabel=panel.value_label, ylim=(len(places) - 0.5, -0.5))
    axes.locator_params(axis="x", nbins=5)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="y", visible=False)
    axes.grid(axis="x", visible=True)


def _scale_values(axes: Axes, panel: Panel, chart: Chart) -> None:
    across = chart.kind == "dots"
    axis = axes.xaxis if across else axes.yaxis
    if chart.logarithmic and any(p.mean > 0 for row in panel.series.values() for p in row):
        (axes.set_xscale if across else axes.set_yscale)("log")
        style.plain_log_ticks(axis)
        return
    (low, high), (least, most) = axes.get_xlim() if across else axes.get_ylim(), panel.possible
    spare = 0.04 * (min(high, most) - max(low, least))
    (axes.set_xlim if across else axes.set_ylim)(max(low, least - spare), min(high, most + spare))
    if max(-low, high) >= 1000:
        axis.set_major_formatter("{x:,.10g}")


def _group_text(group: str | float) -> str:
    return group if isinstance(group, str) else f"{group:,g}"


def _key(chart: Chart, name: str) -> Artist:
    look = chart.look(name)
    if chart.kind == "bars":
        return Patch(facecolor=look.colour, edgecolor="white", hatch=look.hatch)
    if chart.kind == "dots":
        return Line2D([], [], color=look.colour, marker=look.marker, linestyle="")
    return Line2D(
        [], [], color=look.colour, marker=look.marker, linestyle=look.dash, markerfacecolor="none"
    )


@style.styled()
def draw(chart: Chart) -> Figure:
    """Draw a chart as wide as a paper's column, or as its page if the chart is `wide`."""
    names = [name for name in chart.order if any(name in panel.series for panel in chart.panels)]
    keys, texts = [_key(chart, name) for name in names], [style.label(name, 34) for name in names]
    if chart.mark_label:
        keys.append(Line2D([], [], color=style.BLACK, linestyle="dashed", linewidth=1))
        texts.append(chart.mark_label)
    width = style.FULL_WIDTH if chart.wide else style.FULL_WIDTH / 2
    key_columns = max(1, int(width / (0.65 + 0.065 * max(map(len, texts), default=0))))
    key_rows = math.ceil(len(keys) / key_columns)

    columns = min(len(chart.panels), 3 if chart.wide else 1)
    rows = math.ceil(len(chart.panels) / columns)
    height = 2.8
    if chart.kind == "dots":
        height = 0.7 + len(chart.panels[0].groups) * max(0.4, 0.1 + 0.1 * len(names))
    if chart.names_its_rows:
        height, key_rows = 0.7 + 0.26 * len(names), 0
    figure = Figure(figsize=(width, min(40, rows * max(height, 1.6) + 0.22 * key_rows)))
    for index, panel in enumerate(chart.panels):
        axes = figure.add_subplot(rows, columns, index + 1)
        {"lines": _draw_lines, "bars": _draw_bars, "dots": _draw_dots}[chart.kind](
            axes, panel, chart
        )
        axes.set_title(style.label(panel.title))
        _scale_values(axes, panel, chart)
    if key_rows:
        figure.legend(
            keys,
            texts,
            loc="outside upper center",
            ncols=math.ceil(len(keys) / key_rows),
            columnspacing=1.3,
            handletextpad=0.5,
        )
    return figure


@style.styled()
def _render(chart: Chart) -> tuple[str, bytes, bytes]:
    figure = draw(chart)
    markup = style.svg(figure)
    figure.set_layout_engine("none")  # Laying out takes longer than drawing, so do it once.
    return markup, style.export(figure, "pdf"), style.export(figure, "png")


def publish(charts: Sequence[Chart], folder: Path, jobs: int) -> dict[str, Plot]:
    """Save each chart in `folder` as PDF and PNG, and return its plot for a page, by name."""
    plots = {}
    for chart, (markup, pdf, png) in zip(charts, map_locally(_render, charts, jobs), strict=True):
        plots[chart.name] = Plot(markup, chart.caption)
        write_file(folder / f"{chart.name}.pdf", pdf)
        write_file(folder / f"{chart.name}.png", png)
    return plots
