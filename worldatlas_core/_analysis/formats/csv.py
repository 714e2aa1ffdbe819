"""A table as CSV."""

import csv
import io
import re
from typing import Any

from ..._io.notices import printable
from ..._io.plain_data import to_json
from .table import Table

_FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r]")
_NUMERAL = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.ASCII | re.IGNORECASE)


def to_csv(table: Table, *, numerals: bool = False) -> str:
    """With `numerals`, text such as `-1` is left for the reader to take as a number."""
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(_inert(head.text, False) for head in table.columns)
    writer.writerows([_inert(value, numerals) for value in row] for row in table.rows)
    return buffer.getvalue()


def _inert(value: Any, numerals: bool) -> Any:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    if isinstance(value, dict | list | tuple):
        value = to_json(value, ensure_ascii=False)
    if not isinstance(value, str):
        return value
    live = _FORMULA.match(value) and not (numerals and _NUMERAL.fullmatch(value))
    return printable(f"'{value}" if live else value)
