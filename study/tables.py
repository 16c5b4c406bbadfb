"""Tables, and their CSV and LaTeX forms. Whatever a cell holds stays text in both."""

import csv
import io
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

Tone = Literal["good", "bad", "plain"]


@dataclass(frozen=True)
class Badge:
    """A verdict. The page colours it, and its words say the same."""

    text: str
    tone: Tone = "plain"

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Strong:
    """A cell set in bold, such as the best of a column."""

    text: str

    def __str__(self) -> str:
        return self.text


Cell = str | Badge | Strong


@dataclass(frozen=True)
class Table:
    """Rows of formatted cells. `align` has an `l` or an `r` for each column, as in LaTeX."""

    columns: Sequence[str]
    align: str
    rows: Sequence[Sequence[Cell]]
    caption: str = ""
    note: str = ""
    """Stands below the rows, on the page and on the terminal."""

    def __post_init__(self) -> None:
        if any(len(row) != len(self.columns) for row in [self.align, *self.rows]):
            raise ValueError("every row, and the alignment, needs one entry for each column")


_MATHS = {
    char: f"$\\{name}$"
    for char, name in zip(
        "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ±×≤≥≈∞",
        """alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma
        tau upsilon varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega
        pm times leq geq approx infty""".split(),  # noqa: SIM905
        strict=True,
    )
}
"""pdfLaTeX stops at these in text, as in a label such as ε-greedy."""

_LATEX = str.maketrans(
    {char: "\\" + char for char in "&%$#_{}"}
    | {char: "{" + char + "}" for char in "[]*"}  # After a row's end they would be its options.
    | _MATHS
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "–": "--",
        "\n": " ",
        "\r": " ",
    }
)


def _latex_cell(cell: Cell, side: str = "l") -> str:
    text = str(cell).replace("--", "-\0-").translate(_LATEX).replace("\0", "{}")
    if side == "r" and str(cell).startswith("-"):
        text = "$-$" + text[1:]
    return rf"\textbf{{{text}}}" if isinstance(cell, Strong) else text


def _latex_heading(name: str, side: str) -> str:
    lines = [_latex_cell(part) for part in textwrap.wrap(name, 14, break_long_words=False)]
    return rf"\shortstack[{side}]{{" + r"\\".join(lines) + "}" if lines[1:] else "".join(lines)


def latex(table: Table) -> str:
    """Return a `table*` environment, which needs the booktabs package and no other."""

    def line(cells: Iterable[str]) -> str:
        return "    " + " & ".join(cells) + r" \\"

    lines = [
        r"\begin{table*}",
        r"  \centering\scriptsize\setlength{\tabcolsep}{3pt}\setlength{\belowcaptionskip}{4pt}",
        rf"  \caption{{{_latex_cell(table.caption)}}}",
        rf"  \begin{{tabular}}{{{table.align}}}",
        r"    \toprule",
        line(map(_latex_heading, table.columns, table.align, strict=True)),
        r"    \midrule",
        *(line(map(_latex_cell, row, table.align, strict=True)) for row in table.rows),
        r"    \bottomrule",
        r"  \end{tabular}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def _csv_cell(value: object) -> object:
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value


def csv_text(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Return CSV. Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_csv_cell, columns))
    writer.writerows(map(_csv_cell, row) for row in rows)
    return text.getvalue()
