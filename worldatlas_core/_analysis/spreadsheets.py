"""CSV in which users' text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from .._io.notices import printable
from .._io.plain_data import to_json

_FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r]")
_NUMERAL = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.ASCII | re.IGNORECASE)


def csv_text(
    columns: Sequence[str], records: Iterable[Mapping[str, Any]], *, numerals: bool = False
) -> str:
    """With `numerals`, text such as `-1` is left for the reader to take as a number."""
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(_inert(column, False) for column in columns)
    for record in records:
        writer.writerow(_inert(record.get(column), numerals) for column in columns)
    return buffer.getvalue()


def _inert(value: Any, numerals: bool) -> Any:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    if isinstance(value, dict | list | tuple):
        value = to_json(value, ensure_ascii=False)
    if not isinstance(value, str):
        return value
    live = _FORMULA.match(value) and not (numerals and _NUMERAL.fullmatch(value))
    return printable(f"'{value}" if live else value)
