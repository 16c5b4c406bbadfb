"""Small SVG drawings, one or two for each slice of a report.

They are written as text, since a page may hold hundreds and matplotlib takes 50 ms for each. They
contain numbers only, so nothing in them needs escaping.
"""

import numpy as np
from matplotlib.ticker import MaxNLocator

from slicebed.model.placement import Placement
from slicebed.model.schema import Floats
from slicebed.model.substrate import Substrate
from slicebed.study import style
from slicebed.study.drawing import Plan, links_crossed

_WIDTH, _MARGIN = 230, 7
_TOP, _FLOOR = 14, 62
_BINS = 36


class Map:
    """A substrate in small. `shared` goes into the page once, and each `sketch` refers to it."""

    def __init__(self, substrate: Substrate, where: Plan) -> None:
        inner = _WIDTH - 2 * _MARGIN
        self._substrate = substrate
        self._points = (where.points * (1, -1) + (0, where.height)) * inner + _MARGIN
        self._height = where.height * inner + 2 * _MARGIN

    @property
    def shared(self) -> str:
        links = self._lines(list(range(len(self._substrate.links))), style.PALE, 0.7)
        size = float(np.clip(22 / len(self._points) ** 0.5, 1.2, 3.6))
        nodes = self._dots(list(range(len(self._points))), "#9aa3ad", size, "round")
        return f'<g id="map">{links}{nodes}</g>'

    def sketch(self, placement: Placement, colour: str) -> str:
        """Draw a slice's paths in `colour`, and its hosts as black squares."""
        paths = self._lines(sorted(links_crossed(placement, self._substrate)), colour, 2.2)
        hosts = self._dots(sorted(set(placement.hosts)), style.BLACK, 6.5, "square")
        return _svg(self._height, f'<use href="#map"/>{paths}{hosts}')

    def _lines(self, links: list[int], colour: str, width: float) -> str:
        ends = self._points[self._substrate.graph.ends[links]].tolist()
        return _stroke("".join(f"M{_xy(*u)}L{_xy(*v)}" for u, v in ends), colour, width)

    def _dots(self, nodes: list[int], colour: str, size: float, cap: str) -> str:
        moves = "".join(f"M{_xy(*point)}h.01" for point in self._points[nodes].tolist())
        return _stroke(moves, colour, size, f' style="stroke-linecap:{cap}"')


def histogram(measured: Floats, ideal: Floats, deadline: float, colour: str) -> str:
    """Draw measured delays as bars and ideal ones as a line over them, with the deadline.

    All are in seconds. The last bar takes in the slowest half per cent, if they lie far out.
    """
    low, high = min(deadline, measured.min()), max(deadline, np.quantile(measured, 0.995))
    margin = 0.05 * high + 0.02 * (high - low)
    start, end = max(0.0, float(low - margin)), float(high + margin)
    edges = np.linspace(start, end, _BINS + 1)
    shares = [
        np.histogram(np.clip(delays, start, end), edges)[0] / max(len(delays), 1)
        for delays in (measured, ideal)
    ]
    highest = max(float(share.max()) for share in shares)

    def across(delay: float) -> float:
        return _MARGIN + (delay - start) / (end - start) * (_WIDTH - 2 * _MARGIN)

    def outline(share: Floats) -> str:
        tops = (_FLOOR - share / highest * (_FLOOR - _TOP)).tolist()
        bars = zip(tops, edges[1:].tolist(), strict=True)
        moves = "".join(f"V{top:.1f}H{across(edge):.1f}" for top, edge in bars)
        return f"M{_MARGIN} {_FLOOR}{moves}V{_FLOOR}"

    limit = across(deadline)
    side, nudge = ("end", -3) if limit > _WIDTH / 2 else ("start", 3)
    steps = MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(start * 1e3, end * 1e3)
    ticks = [tick for tick in steps if _MARGIN <= across(tick / 1e3) <= _WIDTH - 32]
    parts = [
        f'<path d="{outline(shares[0])}" fill="{colour}" fill-opacity=".55"/>',
        _stroke(outline(shares[1]), style.BLACK, 0.7) if len(ideal) else "",
        _stroke(f"M{_MARGIN} {_FLOOR}H{_WIDTH - _MARGIN}", style.GREY, 0.9),
        _stroke(f"M{limit:.1f} 2V{_FLOOR}", style.BLACK, 1, ' stroke-dasharray="3 2"'),
        _text(limit + nudge, 10, "deadline", side),
        *(_text(across(tick / 1e3), _FLOOR + 13, f"{tick:g}", "middle") for tick in ticks),
        _text(_WIDTH, _FLOOR + 13, "ms", "end"),
    ]
    return _svg(_FLOOR + 16, "".join(parts))


def _xy(x: float, y: float) -> str:
    return f"{x:.1f} {y:.1f}"


def _stroke(moves: str, colour: str, width: float, more: str = "") -> str:
    return f'<path d="{moves}" fill="none" stroke="{colour}" stroke-width="{width:.2g}"{more}/>'


def _text(x: float, y: float, words: str, anchor: str) -> str:
    return f'<text x="{x:.1f}" y="{y}" text-anchor="{anchor}">{words}</text>'


def _svg(height: float, content: str) -> str:
    return f'<svg viewBox="0 0 {_WIDTH} {height:.0f}">{content}</svg>'
