"""Printing a report's table on the terminal."""

import sys

lazy from rich import box
lazy from rich.console import Console
lazy from rich.table import Table as RichTable
lazy from rich.text import Text

lazy from slicebed.study.tables import Badge, Cell, Strong, Table

_WIDTH_IN_A_FILE = 160
_ROOMY = 110


def print_table(table: Table) -> None:
    """Print a table whole: cells fold where the terminal is narrow, and are never cut."""

    def styled(cell: Cell) -> Text:
        if isinstance(cell, Badge) and cell.tone == "bad":
            return Text(cell.text, "bold red")
        return Text(str(cell), "bold" if isinstance(cell, Strong) else "")

    console = Console(width=None if sys.stdout.isatty() else _WIDTH_IN_A_FILE)
    padding = (0, 1 if console.width >= _ROOMY else 0, 0, 0)
    shown = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=padding)
    for index, (name, side) in enumerate(zip(table.columns, table.align, strict=True)):
        if side == "r":  # Only its heading may wrap.
            parts = [*name.split(), *(str(row[index]) for row in table.rows)]
            width = None if console.width >= _ROOMY else max(map(len, parts))
            shown.add_column(Text(name), justify="right", overflow="fold", width=width)
        else:
            shown.add_column(Text(name), overflow="fold")
    for row in table.rows:
        shown.add_row(*map(styled, row))
    console.print(shown)
    if table.note:
        console.print(Text(table.note))
