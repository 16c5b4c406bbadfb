"""CSV, as spreadsheets save it: any usual separator, a title above the header, decimal commas."""

import csv
import io
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from slicebed.model.errors import InputError
from slicebed.model.parsing.document import tidy_key
from slicebed.model.parsing.records import unknown_word

_SEPARATORS = ",;\t|"
_HEADER_WITHIN_LINES = 30
_IGNORED_COLUMN = re.compile(r"notes?|comments?|remarks?|unnamed:_\d+")
_BLANKS = {"", "-", "na", "n/a", "#n/a", "null", "none", "\\n"}
_GROUPING = re.compile(r"(?<=\d)[ \u00a0\u202f'’](?=\d{3}(?!\d))")
_GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}
_OTHER_MARK = {".": ",", ",": "."}


@dataclass(frozen=True)
class Row:
    """The cells of one line that are not blank, by column."""

    line: int
    cells: dict[str, str]


def parse_table(
    data: bytes, columns: Sequence[str], numeric: Collection[str], most_rows: int
) -> list[Row]:
    """Return the rows under a header made of some of `columns`.

    Cells of the `numeric` columns come back with a decimal point and no other separator.
    """
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line}: not UTF-8 text; save the file as CSV UTF-8") from None
    separator, header_line = _find_header(text, columns)
    lines = (found for found in _lines(text, separator) if found[0] >= header_line)
    header = _header(*next(lines), columns)
    body = list(islice(lines, most_rows + 1))
    if len(body) > most_rows:
        raise InputError(f"more rows than the limit of {most_rows:,}")
    rows = [
        _row(line, cells, header, numeric)
        for line, cells in body
        if tidy_key(cells[0]) != header[0] or [*map(tidy_key, cells)] != header
    ]
    if not rows:
        raise InputError("there are no rows under the header")
    _respell_numbers(rows, numeric, separator)
    return rows


def _lines(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the number and the cells of each line that is neither empty nor a comment."""
    source = io.StringIO(text, newline=None)
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True)
    try:
        for raw in reader:
            cells = [cell.strip() for cell in raw]
            if any(cells) and cells[0][:2] != "# " and not (len(cells) == 1 and cells[0][0] == "#"):
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: not valid CSV: {error}") from None


def _find_header(text: str, columns: Sequence[str]) -> tuple[str, int]:
    """Return the separator and the first line with which the most columns are named."""
    start = text[: csv.field_size_limit() - 1]
    candidates = [
        (len({*map(tidy_key, cells)} & {*columns}), separator, line)
        for separator in _SEPARATORS
        for line, cells in islice(_lines(start, separator), _HEADER_WITHIN_LINES)
    ]
    named, separator, line = max(candidates, key=lambda found: found[0], default=(0, "", 0))
    if not named:
        raise InputError(f"no header row names any of the columns {', '.join(columns)}")
    return separator, line


def _header(line: int, cells: list[str], columns: Sequence[str]) -> list[str]:
    header = [tidy_key(cell) for cell in cells]
    for name in header:
        if name and name not in columns and not _IGNORED_COLUMN.fullmatch(name):
            raise InputError(f"line {line}: {unknown_word('column', name, columns)}")
        if name in columns and header.count(name) > 1:
            raise InputError(f"line {line}: the column {name!r} appears twice")
    while not header[-1]:
        header.pop()
    return header


def _row(line: int, cells: list[str], header: list[str], numeric: Collection[str]) -> Row:
    if len(cells) < len(header) or any(cells[len(header) :]):
        raise InputError(
            f"line {line}: expected {len(header)} cells, as in the header, not {len(cells)}"
        )
    return Row(
        line,
        {
            name: cell
            for name, cell in zip(header, cells, strict=False)
            if name and cell and not _IGNORED_COLUMN.fullmatch(name)
            if not (name in numeric and cell.lower() in _BLANKS)
        },
    )


def _respell_numbers(rows: list[Row], numeric: Collection[str], separator: str) -> None:
    """Drop thousands separators and use a decimal point, where the file shows which is which."""
    marked = []
    for row in rows:
        for name in row.cells.keys() & numeric:
            cell = row.cells[name] = _GROUPING.sub("", row.cells[name])
            if "," in cell or "." in cell:
                marked.append((row, name))
    shown = {_decimal_mark(row.cells[name]) for row, name in marked} - {None}
    for row, name in marked:
        cell = row.cells[name]
        mark = _decimal_mark(cell) or (next(iter(shown)) if len(shown) == 1 else None)
        if mark is None and (separator == ";" or "," in cell):
            raise InputError(
                f"line {row.line}: {name}: {cell!r} could hold decimals or thousands; "
                "write it without the separator, or with one more decimal"
            )
        mark = mark or "."
        whole, _, decimals = cell.partition(mark)
        if _GROUPED[_OTHER_MARK[mark]].fullmatch(whole):
            whole = whole.replace(_OTHER_MARK[mark], "")
        row.cells[name] = f"{whole}.{decimals}" if mark in cell else whole


def _decimal_mark(cell: str) -> str | None:
    """Return the decimal mark that a number with a comma or point shows, or None as for 1,234."""
    last = cell[max(cell.rfind(","), cell.rfind("."))]
    if not _GROUPED[last].fullmatch(cell):
        return last
    return _OTHER_MARK[last] if cell.count(last) > 1 else None
