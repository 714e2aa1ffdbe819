"""Tables and notices in the terminal."""

import logging
from collections.abc import Iterable

import rich.table
from rich import box
from rich.text import Text

from .._analysis.formats.table import Table, is_bold
from .._io.console import err, out, say, text

__all__ = ["NoticeHandler", "err", "out", "print_table", "print_tables", "say", "text"]

_WIDTH_IN_A_PIPE = 200


def print_table(table: Table) -> None:
    """Print its rows without the empty columns, at their full width unless a terminal limits it."""
    table = table.without_empty_columns()
    drawn = rich.table.Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for head in table.columns:
        drawn.add_column(text(head), justify="right" if head.numeric else "left", overflow="fold")
    for row in table.rows:
        drawn.add_row(*(e if isinstance(e, Text) else text(e, "bold" * is_bold(e)) for e in row))
    if not out.is_terminal:
        out.width = _WIDTH_IN_A_PIPE
    if table.columns:
        out.print(drawn)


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
