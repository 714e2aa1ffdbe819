"""The library's logger. Notices quote users' text, so they are made safe for any handler."""

import contextlib
import logging
import re
import unicodedata
from collections.abc import Iterator, Sequence

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(content: object) -> str:
    """Escape what a terminal would act on, and what UTF-8 cannot hold."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], str(content))


def one_line(content: object) -> str:
    """`printable`, with each accent joined to its letter and no line breaks."""
    return " ".join(unicodedata.normalize("NFC", printable(content)).split())


def some(names: Sequence[str], most: int = 3) -> str:
    """The first few of many names, for a message."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")


@contextlib.contextmanager
def without_repeats() -> Iterator[None]:
    """Log each message once, for work that goes over many runs."""
    seen: set[str] = set()

    def is_new(record: logging.LogRecord) -> bool:
        new = record.getMessage() not in seen
        seen.add(record.getMessage())
        return new

    log.addFilter(is_new)
    try:
        yield
    finally:
        log.removeFilter(is_new)


def _escape(record: logging.LogRecord) -> bool:
    record.msg, record.args = printable(record.getMessage()), None
    return True


log = logging.getLogger("worldatlas")
log.addFilter(_escape)
