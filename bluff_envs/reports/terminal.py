"""A report's tables on a terminal."""

from collections.abc import Sequence

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from bluff_envs.errors import printable
from bluff_envs.reports.tables import TextTable

_STYLES = {1: "bold green", 0: "", -1: "bold red"}
_MARKS = {1: " >", 0: "  ", -1: " <"}  # for where there is no colour
_GAP = 2
_NARROWEST_NAME = 16


def print_tables(console: Console, summary: str, tables: Sequence[TextTable], notes: Sequence[str] = ()) -> None:
    _line(console, summary, "")
    for note in notes:
        _line(console, f"Note: {note}", "yellow")
    for table in tables:
        console.print()
        _line(console, table.title, "bold")
        _print_table(console, table)
        if table.note:
            _line(console, table.note, "dim")
    if any(cell.side for table in tables for block in table.blocks for row in block for cell in row):
        console.print()
        zero = (
            " (for a difference, zero)"
            if any(table.topic in ("differences", "settings_apart") for table in tables)
            else ""
        )
        _line(console, f"> and <: the whole interval is above or below par{zero}.", "dim")


def _line(console: Console, text: str, style: str) -> None:
    console.print(Text(printable(text), style), soft_wrap=not console.is_terminal)


def _print_table(console: Console, table: TextTable) -> None:
    """No figure is ever cut short: on a narrow terminal names fold, and then columns go to a further table."""
    rows = [row for block in table.blocks for row in block]
    marked = [any(row[column].side for row in rows) for column in range(len(table.columns))]
    heads = [printable(head) + _MARKS[0] * mark for head, mark in zip(table.columns, marked, strict=True)]
    texts = [
        [
            Text(printable(cell.text) + _MARKS[cell.side] * mark, _STYLES[cell.side])
            for cell, mark in zip(row, marked, strict=True)
        ]
        for row in rows
    ]
    widths = [max(cell_len(head), *(row[column].cell_len for row in texts)) for column, head in enumerate(heads)]
    name = max(column for column, head in enumerate(table.columns) if table.is_name(column) and head != "verdict")
    room = console.width if console.is_terminal else 10**6
    excess = sum(widths) + _GAP * (len(widths) - 1) - room
    if excess > 0:
        widths[name] = min(widths[name], max(widths[name] - excess, _NARROWEST_NAME))

    def aligned(text: Text, column: int) -> Text:
        """Rich's own right-alignment would drop the space that is kept for a mark."""
        return text if table.is_name(column) else Text(" " * (widths[column] - text.cell_len)) + text

    labels = list(range(name + 1))
    parts = [labels.copy()]
    for column in range(name + 1, len(heads)):
        if parts[-1] != labels and sum(widths[x] + _GAP for x in parts[-1]) + widths[column] > room:
            parts.append(labels.copy())
        parts[-1].append(column)
    for part in parts:
        width = sum(widths[column] for column in part) + _GAP * (len(part) - 1)
        grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0), width=width)
        for column in part:
            grid.add_column(aligned(Text(heads[column]), column), width=widths[column], overflow="fold")
        for row in texts:
            grid.add_row(*(aligned(row[column], column) for column in part))
        console.print(grid, crop=False, width=width)
