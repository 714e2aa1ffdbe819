"""The terminal. Results go to `out`, and all else to `err`."""

from rich.console import Console
from rich.text import Text

from .notices import printable

out = Console(markup=False, emoji=False, highlight=False)
err = Console(markup=False, emoji=False, highlight=False, stderr=True)


def text(content: object, style: str = "") -> Text:
    """Users' text, with nothing in it that a terminal would act on."""
    return Text(printable(content), style)


def say(content: object, style: str = "", *, console: Console = out) -> None:
    """Print one message, unwrapped so that paths and commands in it can be copied."""
    console.print(text(content, style), soft_wrap=True)
