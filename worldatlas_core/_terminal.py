"""Output to the terminal. Results go to `out`, and all else to `err`."""

import logging

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ._notices import printable

out = Console(markup=False, emoji=False, highlight=False)
err = Console(markup=False, emoji=False, highlight=False, stderr=True)

_WIDTH_IN_A_PIPE = 200


def text(content: object, style: str = "") -> Text:
    """Users' text, with nothing in it that a terminal would act on."""
    return Text(printable(content), style)


def say(content: object, style: str = "", *, console: Console = out) -> None:
    """Print one message, unwrapped so that paths and commands in it can be copied."""
    console.print(text(content, style), soft_wrap=True)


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
