"""Tables and notices in the terminal."""

import logging

from rich import box
from rich.table import Table

from .._io.console import err, out, say, text

__all__ = ["NoticeHandler", "err", "out", "say", "show", "table", "text"]

_WIDTH_IN_A_PIPE = 200


def table(*columns: str, right: tuple[str, ...] = ()) -> Table:
    """An empty table whose cells wrap rather than lose their ends. Fill it with `text`."""
    result = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for column in columns:
        justify = "right" if column in right else "left"
        result.add_column(text(column), justify=justify, overflow="fold")  # type: ignore[arg-type]
    return result


def show(content: Table) -> None:
    """Print a table, at its full width unless a terminal limits it."""
    if not out.is_terminal:
        out.width = _WIDTH_IN_A_PIPE
    out.print(content)


class NoticeHandler(logging.Handler):
    """Shows the library's notices above any progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        style = "yellow" if record.levelno >= logging.WARNING else "dim"
        say(record.getMessage(), style, console=err)
