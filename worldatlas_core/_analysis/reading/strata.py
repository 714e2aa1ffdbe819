"""The manifest's columns by which scores are broken down."""

import math
import re
from collections.abc import Iterable, Sequence

from ..._contract.errors import unknown
from ..._contract.results import Row
from ..._io.benchmark.suites import STRATA
from ..._io.inputs.records import column_name
from ..._io.runs.records import manifest_columns
from ..._io.sharing import shared_fields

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
        self._labels: dict[str, dict[str, str]] = {field: {} for field in fields}

    def of(self, row: Row) -> tuple[str | None, ...]:
        if not self._fields:
            return ()
        columns = manifest_columns(row)
        self._known.update(columns)
        return tuple(self._label(field, columns.get(field)) for field in self._fields)

    def _label(self, field: str, value: object) -> str | None:
        """A path is shown by its last name, with a number if another path has the same."""
        if value is None:
            return None
        labels, whole = self._labels[field], _label(value)
        if whole not in labels:
            shown = _label(shared_fields({field: value})[field])
            taken = shown != whole and shown in labels.values()
            labels[whole] = f"{shown} #{len(labels) + 1}" if taken else shown
        return labels[whole]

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
