"""Reports: a list of blocks, written as one HTML file that loads nothing and runs nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2

from slicebed.model.files import write_file
from slicebed.study.tables import Badge, Table, Tone


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Notice:
    """What a reader must know before trusting the rest of the page."""

    text: str
    tone: Tone = "bad"


@dataclass(frozen=True)
class Headlines:
    """The few figures that sum a report up, as (value, what it is)."""

    items: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Definitions:
    """Terms and what each stands for, such as a run's settings."""

    items: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Plot:
    """A figure, as `style.svg` returns it. Without a `number` it takes the next one."""

    svg: str
    caption: str
    number: int | None = None


@dataclass(frozen=True)
class Plots:
    """Half-width plots, two to a row."""

    items: Sequence[Plot]


@dataclass(frozen=True)
class Card:
    """One slice at a glance. `sketches` are SVG elements, which go into the page as they are."""

    title: str
    verdict: Badge
    sketches: Sequence[str]
    note: str


@dataclass(frozen=True)
class Cards:
    """A grid of cards. `shared` is SVG that their sketches refer to."""

    items: Sequence[Card]
    shared: str


Block = Heading | Paragraph | Notice | Headlines | Definitions | Plot | Plots | Cards | Table


def write_page(path: Path, title: str, subtitle: str, blocks: Sequence[Block]) -> None:
    """Write a report whole or not at all. Every text in it is escaped."""
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["kind"] = lambda block: type(block).__name__
    page = templates.get_template("page.html.j2")
    write_file(path, page.render(title=title, subtitle=subtitle, blocks=blocks))
