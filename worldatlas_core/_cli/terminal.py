"""Tables and notices in the terminal."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

import rich.table
from rich import box
from rich.cells import cell_len
from rich.text import Text

from .._analysis.formats.table import Figure, Head, Table
from .._io.console import err, out, say, text

__all__ = ["NoticeHandler", "err", "out", "print_table", "print_tables", "say", "text"]

_WIDTH_IN_A_PIPE = 200
_GAP = 2
"""Characters between columns."""
_LONGEST_WORD = 30
"""Characters. A longer name may be folded, to leave room for the numbers."""


def print_table(table: Table) -> None:
    """Print its rows without the empty columns. What a terminal cannot hold follows below."""
    if not out.is_terminal:
        out.width = _WIDTH_IN_A_PIPE
    table = table.without_empty_columns()
    heads = list(map(_head, table.columns))
    rows = [list(map(_entry, row)) for row in table.rows]
    columns = list(zip(heads, *rows, strict=True))
    widest = [
        max(cell_len(line) for one in own for line in one.plain.split("\n")) for own in columns
    ]
    least = [_least_width(own, head) for own, head in zip(columns, table.columns, strict=True)]
    for number, places in enumerate(_parts(least, table.pinned)):
        drawn = rich.table.Table(
            box=box.SIMPLE_HEAD, padding=(0, 1, 0, 0), pad_edge=False, show_edge=False
        )
        for n, width in _widths({n: least[n] for n in places}, widest).items():
            side: Literal["left", "right"] = "right" if table.columns[n].numeric else "left"
            drawn.add_column(heads[n], justify=side, overflow="fold", width=width)
        for row in rows:
            drawn.add_row(*(row[n] for n in places))
        out.print(*[""] * bool(number), drawn)


def _lines(*lines: str) -> Text:
    return Text("\n").join(map(text, filter(None, lines)))


def _head(head: Head) -> Text:
    name = f"{head.aside or head.text} {head.arrow}".strip()
    return _lines(head.group, head.text * bool(head.aside), name, head.unit and f"({head.unit})")


def _entry(entry: object) -> Text:
    if not isinstance(entry, Figure):
        return entry if isinstance(entry, Text) else text(entry)
    lines = _lines(*entry.parts())
    lines.stylize("bold" * entry.bold, 0, len(entry.text))
    return lines


def _least_width(column: Sequence[Text], head: Head) -> int:
    """Words stay whole, and so do numbers with what they are printed with."""
    top, *entries = (one.plain for one in column)
    pieces = (piece for one in entries for piece in one.split("\n" if head.numeric else None))
    return min(
        max(map(cell_len, [*top.split(), f"{head.aside} {head.arrow}", *pieces])), _LONGEST_WORD
    )


def _parts(least: Sequence[int], pinned: int) -> Iterator[list[int]]:
    """The columns that fit side by side, each time after those that name the rows."""
    places: list[int] = []
    for n in range(len(least)):
        if len(places) > pinned and sum(least[i] + _GAP for i in places) + least[n] > out.width:
            yield places
            places = places[:pinned]
        places.append(n)
    yield from [places] * bool(places)


def _widths(widths: dict[int, int], widest: Sequence[int]) -> dict[int, int]:
    """The room that is left goes first to the columns that need least of it."""
    for n in sorted(widths, key=lambda n: widest[n] - widths[n]):
        spare = out.width - sum(widths.values()) - _GAP * (len(widths) - 1)
        widths[n] = min(widest[n], widths[n] + max(spare, 0))
    return widths


def print_tables(tables: Iterable[Table]) -> None:
    """Print each table with its title and notes."""
    for index, table in enumerate(tables):
        if index:
            say("")
        say(table.title, "bold")
        print_table(table)
        for note in table.notes:
            say(note, "yellow")
        for line in table.small_print:
            say(line, "dim")


class NoticeHandler(logging.Handler):
    """Shows the library's notices above any progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        style = "yellow" if record.levelno >= logging.WARNING else "dim"
        say(record.getMessage(), style, console=err)
