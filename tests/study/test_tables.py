"""Whatever a cell holds stays text."""

import csv
import io
import re

from hypothesis import given
from hypothesis import strategies as st

from slicebed.study.tables import Table, csv_text, latex

texts = st.text("=+-@ \t\r\n,\"'\\{}$&#%_^~<>[]a1")


@given(texts)
def test_no_csv_cell_is_a_formula(text):
    ((header,), (cell, number)) = csv.reader(io.StringIO(csv_text([text], [[text, -1.5]]), ""))
    assert header == cell
    assert cell in (text, f"'{text}")
    assert not cell.lstrip().startswith(("=", "+", "-", "@"))
    assert number == "-1.5"


@given(texts)
def test_no_latex_cell_is_a_command(text):
    row = latex(Table(["A", "B"], "ll", [[text, "end"]])).split("\\midrule\n")[1].split("\n")[0]
    assert row.endswith(r" & end \\")
    harmless = (
        r"\\[&%$#_{}]|\\text(backslash|asciitilde|asciicircum|less|greater|bar)\{\}|\{[][]?\}"
    )
    assert not set(re.sub(harmless, "", row.removesuffix(r" & end \\"))) & set("\\{}$&#%_^~<>[]")


def test_greek_letters_become_maths():
    assert r"$\varepsilon$-greedy $\Omega$$\leq$2" in latex(Table(["A"], "l", [["ε-greedy Ω≤2"]]))
