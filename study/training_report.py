"""The report of a training run: its rewards, and what the testbed's packets showed."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from slicebed.agent.training import CurvePoint, ErrorPoint
from slicebed.model.calibration import Calibration
from slicebed.model.schema import Floats
from slicebed.study import style
from slicebed.study.page import Block, Heading, Headlines, Notice, Paragraph, Plot, write_page
from slicebed.study.tables import Badge, Table

_MOST_POINTS = 600
_MOST_BARS = 48
_SLOW = 0.95
_SOURCES = {"analytic": "on the analytic model", "measured": "measured on the testbed"}


def write_training_report(
    path: Path,
    agent: str,
    curve: Sequence[CurvePoint],
    errors: Sequence[ErrorPoint] = (),
    calibration: Calibration | None = None,
) -> None:
    """Write the learning curve and, after measured training, the model's error and findings."""
    blocks: list[Block] = [_headlines(curve, errors), Heading("Learning curve")]
    if curve:
        caption = (
            "Reward while training, exploration included. Dots are single records, and a line is "
            "the running mean of a tenth of its source's records."
        )
        blocks.append(Plot(style.svg(_rewards(curve)), caption))
    else:
        blocks.append(Notice("Training ended before any reward was recorded.", "plain"))
    if errors:
        caption = (
            "Each measurement is predicted before the model learns from it. For chains the error "
            "is that of the mean delay, as a share of the deadline. For virtual networks it is "
            "that of the share of packets delivered."
        )
        blocks += [Heading("Model error"), Plot(style.svg(_model_error(errors)), caption)]
    if calibration is not None and calibration != Calibration():
        blocks += _findings(calibration)
    where = "the analytic model and real packets" if errors else "the analytic model alone"
    write_page(path, f"Training {agent}", f"Trained on {where}.", blocks)


def _headlines(curve: Sequence[CurvePoint], errors: Sequence[ErrorPoint]) -> Headlines:
    def change(values: Sequence[float], spec: str) -> str:
        tenth = max(1, len(values) // 10)
        return f"{np.mean(values[:tenth]):{spec}} → {np.mean(values[-tenth:]):{spec}}"

    items = []
    if curve:
        seconds = curve[-1].seconds
        spent = f"{seconds / 60:.1f} min" if seconds >= 120 else f"{seconds:.0f} s"
        items.append((spent, f"of training, {max(point.step for point in curve):,} steps"))
    for source, words in _SOURCES.items():
        if rewards := [point.reward for point in curve if point.source == source]:
            items.append((change(rewards, ".3g"), f"reward {words}, first and last tenth"))
    if errors:
        mistakes = [point.error for point in errors]
        items.append((change(mistakes, ".1%"), "model error, first and last tenth"))
        items.append((f"{len(errors):,}", f"measurements, {errors[-1].packets:,} packets in all"))
    return Headlines(items)


def _running_mean(values: Floats) -> Floats:
    """Average each value with its neighbours, over a window that narrows at the ends."""
    reach, places = len(values) // 20, np.arange(len(values))
    low, high = np.maximum(places - reach, 0), np.minimum(places + reach + 1, len(values))
    sums = np.concatenate([[0], np.cumsum(values)])
    return np.asarray((sums[high] - sums[low]) / (high - low))


def _time_axes(last_second: float) -> tuple[Figure, Axes, float]:
    """Return a figure with time across, and the seconds in one unit of that axis."""
    figure = Figure(figsize=(style.FULL_WIDTH, 3.3))
    unit, name = (60, "minutes") if last_second >= 120 else (1, "s")
    return figure, figure.add_subplot(xlabel=f"Training time ({name})"), unit


def _trace(axes: Axes, times: Floats, values: Floats, look: style.Look, name: str) -> None:
    shown = np.unique(np.linspace(0, len(values) - 1, _MOST_POINTS).astype(int))
    axes.plot(times[shown], values[shown], look.marker, c=look.colour, alpha=0.35, ms=3.2, mew=0)
    smooth = _running_mean(values)[shown]
    axes.plot(times[shown], smooth, color=look.colour, ls=look.dash, lw=2, label=name, zorder=3)


@style.styled()
def _rewards(curve: Sequence[CurvePoint]) -> Figure:
    figure, axes, unit = _time_axes(curve[-1].seconds)
    for index, (source, words) in enumerate(_SOURCES.items()):
        if points := [(point.seconds, point.reward) for point in curve if point.source == source]:
            seconds, rewards = np.array(points).T
            _trace(axes, seconds / unit, rewards, style.look(index), words)
    axes.set(ylabel="Reward", xlim=(0, None))
    figure.legend(loc="outside upper center", ncols=2)
    return figure


@style.styled()
def _model_error(errors: Sequence[ErrorPoint]) -> Figure:
    figure, axes, unit = _time_axes(errors[-1].seconds)
    seconds, _, mistakes = np.array(errors).T
    _trace(axes, seconds / unit, 100 * mistakes, style.look(1), "error")
    axes.set(ylabel="Error of the calibrated model (%)", xlim=(0, None), ylim=(0, None))
    return figure


def _findings(calibration: Calibration) -> list[Block]:
    blocks: list[Block] = [
        Heading("What the packets showed"),
        Paragraph(
            "These figures are saved with the weights, and placers that load them plan with them. "
            "A server or link that is not listed is taken at its declared figure. Each link "
            f"crossed adds {calibration.hop_overhead * 1e6:,.1f} µs of model time."
        ),
    ]
    for kind, quantity, shares in (
        ("server", "speed", calibration.server_speed),
        ("link", "capacity", calibration.link_capacity),
    ):
        if not shares:
            continue
        ranked = sorted(shares, key=shares.__getitem__)
        lowest = set(ranked[:_MOST_BARS])
        shown = {name: share for name, share in shares.items() if name in lowest}
        which = f"each {kind}" if len(shown) == len(shares) else f"the {len(shown)} slowest {kind}s"
        caption = f"The {quantity} of {which}. Hatched bars lie below {_SLOW:.0%} of the declared."
        rows = [
            [name, f"{shares[name]:.1%}", Badge("slow", "bad") if shares[name] < _SLOW else ""]
            for name in ranked
        ]
        blocks += [
            Plot(style.svg(_shares(shown, kind, quantity)), caption),
            Table(
                [kind.capitalize(), f"Share of the declared {quantity}", "Finding"],
                "lrl",
                rows,
                f"Every {kind} with an estimate, slowest first.",
            ),
        ]
    return blocks


@style.styled()
def _shares(shares: Mapping[str, float], kind: str, quantity: str) -> Figure:
    figure = Figure(figsize=(style.FULL_WIDTH, 2.9))
    axes = figure.add_subplot(xlabel=kind.capitalize(), ylabel=f"Found / declared {quantity} (%)")
    for place, share in enumerate(shares.values()):
        colour, hatch = (style.RED, "///") if share < _SLOW else (style.BLUE, "")
        axes.bar(place, 100 * share, 0.7, facecolor=colour, edgecolor="white", hatch=hatch)
        if share < _SLOW or len(shares) <= _MOST_BARS / 2:
            axes.text(
                place, 100 * share + 1, f"{100 * share:.0f}", ha="center", va="bottom", size=7
            )
    names = [style.label(name, 16) for name in shares]
    crowded = len(names) * (max(map(len, names)) + 1) > 110
    axes.set_xticks(range(len(names)), names, rotation=90 if crowded else 0)
    spare = max(0, 8 - len(names)) / 2 + 0.6
    axes.set(xlim=(-spare, len(names) - 1 + spare), ylim=(0, 110))
    return figure
