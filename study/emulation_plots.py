"""The figures of a run on the testbed."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from slicebed.emulation.summary import FlowSummary
from slicebed.study import style
from slicebed.study.drawing import group_of_type

_MOST_NAMED = 32
_MOST_VECTOR_MARKS = 1500


def _marks(count: int) -> dict[str, float | bool | str]:
    """Points shrink as they grow in number, and in the end become one picture."""
    size = float(np.clip(50 / max(count, 1) ** 0.5, 2.0, 6.0))
    return {"linestyle": "", "markersize": size, "rasterized": count > _MOST_VECTOR_MARKS}


def _in_ms(seconds: Sequence[float | None]) -> list[float]:
    return [np.nan if value is None else 1e3 * value for value in seconds]


def _name_flows(axes: Axes, names: Sequence[str], what: str, room: int) -> None:
    """Name the flows along an x axis with `room` for so many letters; if many, count them."""
    texts = [style.label(name, 14) for name in names]
    if len(names) <= _MOST_NAMED:
        crowded = len(texts) * (max(map(len, texts)) + 1) > room
        axes.set_xticks(range(1, len(texts) + 1), texts, rotation=90 if crowded else 0, size=8)
        axes.set(xlabel=what, xlim=(0.3, len(texts) + 0.7))
    else:
        axes.set(xlabel=f"{what}s, in the table's order")


@style.styled()
def against_model(flows: Sequence[FlowSummary]) -> Figure:
    """Plot measured against modelled mean delay, and each chain's excess over its twin."""
    figure = Figure(figsize=(style.FULL_WIDTH, 3.5))
    left, right = figure.subplots(1, 2)
    chains = [(flow, flow.chain) for flow in flows if flow.chain]
    kinds = np.array([group_of_type(flow.type) for flow, _ in chains])
    model = np.array(_in_ms([chain.model_mean for _, chain in chains]))
    sample = np.array(_in_ms([flow.measured_mean for flow, _ in chains]))
    estimate = np.array(_in_ms([chain.estimated_mean for _, chain in chains]))
    excess = 100 * (estimate - model) / _in_ms([chain.deadline for _, chain in chains])
    places, marks = np.arange(1, len(chains) + 1), _marks(len(chains))

    for index, kind in enumerate(sorted(set(kinds))):
        look, chosen = style.look(index), kinds == kind
        shape = marks | {"marker": look.marker, "color": look.colour}
        left.plot(model[chosen], sample[chosen], mfc="none", mew=0.8, alpha=0.75, **shape)
        left.plot(model[chosen], estimate[chosen], mec="white", mew=0.4, zorder=3, **shape)
        right.plot(places[chosen], excess[chosen], **shape)
        if index < len(style.COLOURS):
            right.plot([], [], **shape | {"markersize": 6}, label=style.label(kind, 20))
    key = {"linestyle": "", "marker": "o", "markersize": 6, "color": style.GREY}
    left.plot([], [], mfc="none", label="mean of this run's packets", **key)
    left.plot([], [], label="estimated long-run mean", **key)
    left.axline((0, 0), slope=1, color=style.GREY, lw=0.8, zorder=1, label="equal to the model")
    left.set(xlabel="Modelled mean delay (ms)", ylabel="Measured mean delay (ms)")
    left.set(xlim=(0, 1.15 * model.max()), ylim=(0, 1.08 * np.nanmax([model, sample, estimate])))
    left.legend(loc="upper left")

    right.axhline(0, color=style.GREY, linewidth=0.8)
    low, high = right.get_ylim()
    right.set(ylabel="Excess over ideal VNFs (% of the deadline)", ylim=(low, max(high * 1.3, 2)))
    _name_flows(right, [str(flow.request) for flow, _ in chains], "Chain", room=45)
    right.legend(loc="upper left", ncols=4, columnspacing=0.8, handletextpad=0.1)
    return figure


@style.styled()
def of_virtual_links(flows: Sequence[FlowSummary]) -> Figure:
    """Plot each virtual link's delay above its loss."""
    figure = Figure(figsize=(style.FULL_WIDTH, 4.6))
    delay, loss = figure.subplots(2, 1, sharex=True, height_ratios=(3, 2))
    places, marks = np.arange(1, len(flows) + 1), _marks(len(flows))
    tails = _in_ms([flow.measured_p99 for flow in flows])
    means = _in_ms([flow.measured_mean for flow in flows])
    delay.plot(places, tails, marker="^", color=style.ORANGE, label="99th percentile", **marks)
    delay.plot(places, means, marker="o", color=style.BLUE, label="mean", **marks)
    delay.set(ylabel="One-way delay (ms)", ylim=(0, None))

    shares = np.array([100 * flow.lost / flow.sent if flow.sent else np.nan for flow in flows])
    for chosen, marker, colour in ((shares == 0, "o", style.GREY), (shares > 0, "X", style.RED)):
        loss.plot(places[chosen], shares[chosen], marker=marker, color=colour, **marks)
    top = 1.1 * max(1.0, float(np.nanmax(shares, initial=0)))
    loss.set(ylabel="Packets lost (%)", ylim=(-0.06 * top, top))
    _name_flows(loss, [f"{flow.request}/{flow.link}" for flow in flows], "Virtual link", room=100)
    figure.legend(loc="outside upper center", ncols=2, markerscale=6 / float(marks["markersize"]))
    return figure
