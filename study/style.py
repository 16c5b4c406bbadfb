"""One look for every figure: colours, fonts, and export as SVG, PDF and PNG."""

import io
import re
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

import matplotlib
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY, BLACK, YELLOW = COLOURS = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#d55e00",
    "#cc79a7",
    "#56b4e9",
    "#222222",
    "#d6c800",
)
GREY, PALE = "#66707a", "#ccd2d8"
MARKERS = ("o", "s", "^", "D", "v", "P", "X")
Dash = Literal["-", "--", "-.", ":"]
DASHES: tuple[Dash, ...] = ("-", "--", "-.", ":")
HATCHES = ("", "///", "...", "\\\\\\", "xxx", "---", "++")

FULL_WIDTH = 9.6
"""Inches. A figure of this width fills a report's page; half of it fills a paper's column."""

_SETTINGS = {
    "text.parse_math": False,  # A name with dollar signs in it is still a name.
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "slicebed",
    "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans"],
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "axes.edgecolor": GREY,
    "axes.linewidth": 0.7,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.formatter.use_mathtext": False,
    "axes.formatter.limits": (-5, 8),
    "grid.color": "#e6e9ec",
    "grid.linewidth": 0.7,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": BLACK,
    "ytick.labelcolor": BLACK,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    "lines.linewidth": 1.5,
    "lines.markersize": 4.5,
    "hatch.linewidth": 0.6,
    "figure.constrained_layout.use": True,
    "savefig.dpi": 200,
}


@dataclass(frozen=True)
class Look:
    """How one series is drawn. Shape and pattern repeat what colour says, for print in grey."""

    colour: str
    marker: str
    dash: Dash
    hatch: str


def look(index: int) -> Look:
    """Return the look of a figure's `index`-th series."""
    return Look(
        COLOURS[index % len(COLOURS)],
        MARKERS[index % len(MARKERS)],
        DASHES[index % len(DASHES)],
        HATCHES[index % len(HATCHES)],
    )


@contextmanager
def styled() -> Iterator[None]:
    """Apply the style to a block or, as a decorator, to a function that builds a figure."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcParams.update(_SETTINGS)  # type: ignore[arg-type,unused-ignore]
        # A browser draws such characters from its own fonts.
        warnings.filterwarnings("ignore", message="Glyph .* missing from")
        yield


def label(name: object, width: int = 40) -> str:
    """Return a user's name for something as one printable line of at most `width` characters."""
    text = "".join(char if char.isprintable() else " " for char in str(name))
    if len(text) <= width:
        return text
    tail = width // 2  # Paths and options differ at their ends.
    return f"{text[: width - 1 - tail]}…{text[-tail:]}"


def wrapped(name: object, width: int) -> str:
    """Return a name broken into lines of at most `width` characters."""
    return textwrap.fill(label(name, 4 * width), width)


def plain_log_ticks(axis: Axis) -> None:
    """Label a logarithmic axis 0.1, 1, 10 and so on, with 2 and 5 between if it is short."""
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,)))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
    axis.set_minor_formatter(NullFormatter())


@styled()
def svg(figure: Figure) -> str:
    """Return a figure as an `<svg>` element that scales with the page it is put in."""
    text = io.StringIO()
    figure.savefig(
        text, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"])
    )
    root = re.search(r'<svg [^>]*(viewBox="[^"]*")[^>]*>', text.getvalue())
    assert root is not None
    return f"<svg {root[1]}>{text.getvalue()[root.end() :]}"


@styled()
def export(figure: Figure, file_format: str) -> bytes:
    """Return a figure as the content of a file, such as a "pdf" or a "png"."""
    content = io.BytesIO()
    figure.savefig(content, format=file_format)
    return content.getvalue()
