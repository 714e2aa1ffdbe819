"""The manifest's columns by which scores are broken down."""

import math
import re
import sys
from collections.abc import Iterable, Sequence

from ..._contract.errors import unknown
from ..._contract.results import Row
from ..._io.benchmark.suites import STRATA
from ..._io.inputs.records import column_name
from ..._io.runs.records import manifest_columns

NO_LABEL = "(none)"
_WHOLE = re.compile(r"(-?\d+)\.0+")


def field_names(by: str | Iterable[str]) -> list[str]:
    typed = by.split(",") if isinstance(by, str) else by
    return list(dict.fromkeys(column_name(field) for field in typed if field.strip()))


class Strata:
    """Reads some fields from rows, and notes which others there are."""

    def __init__(self, fields: Sequence[str]) -> None:
        self._fields = fields
        self._known = set(STRATA)

    def of(self, row: Row) -> tuple[str | None, ...]:
        if not self._fields:
            return ()
        columns = manifest_columns(row)
        self._known.update(columns)
        values = map(columns.get, self._fields)
        return tuple(None if value is None else sys.intern(_label(value)) for value in values)

    def check(self) -> None:
        """Refuse a field that no row had."""
        for field in self._fields:
            if field not in self._known:
                raise unknown("field for a breakdown", field, self._known)


def _label(value: object) -> str:
    """One label for a value, whether a CSV file gave it as text or a JSON file as data."""
    if isinstance(value, list):
        return ", ".join(map(_label, value))
    text = str(value)
    if text.lower() in ("true", "false"):
        return text.lower()
    return whole[1] if (whole := _WHOLE.fullmatch(text)) else text


def label_order(label: str) -> tuple[float, str]:
    """Numbers come first, by size."""
    try:
        size = float(label)
    except ValueError:
        size = math.inf
    return (size if math.isfinite(size) else math.inf, label)
