"""Reads the records of a JSON Lines or CSV manifest, as editors and spreadsheets save them."""

import contextlib
import csv
import io
import json
import math
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ..._contract.errors import UsageError
from ..files import read_text

SUFFIXES = (".jsonl", ".ndjson", ".csv", ".tsv")
MAX_MIB = 512

_KEY_FIELDS = {"prediction_path", "sample_id"}
_DELIMITERS = ",;\t|"


def read_records(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield each record with its line number. Names are in lower case; blanks are left out."""
    reader = _csv_records if path.suffix.lower() in (".csv", ".tsv") else _json_records
    for line, pairs in reader(path, read_text(path, MAX_MIB)):
        record: dict[str, Any] = {}
        for name, value in pairs:
            value = value.strip() if isinstance(value, str) else value
            if value in (None, "") or is_nan(value):
                continue
            if record.setdefault(column_name(name), value) != value:
                raise UsageError(f"{path}, line {line}: `{column_name(name)}` is given twice.")
        if record:
            yield line, record


def is_manifest(path: Path) -> bool:
    """Whether the file starts as a manifest does, which a training log does not."""
    if path.suffix.lower() in SUFFIXES and path.is_file():
        with contextlib.suppress(UsageError, StopIteration):
            return not _KEY_FIELDS.isdisjoint(next(read_records(path))[1])
    return False


def is_nan(value: object) -> bool:
    """That is how pandas gives an empty cell."""
    return isinstance(value, float) and math.isnan(value)


def column_name(typed: str) -> str:
    """`CFG scale` and `cfg-scale` are both `cfg_scale`."""
    return re.sub(r"[\s-]+", "_", typed.strip().lower())


def _json_records(path: Path, text: str) -> Iterator[tuple[int, Iterable[tuple[str, Any]]]]:
    for line, content in enumerate(text.split("\n"), start=1):
        if not content.strip():
            continue
        try:
            record = json.loads(content)
        except (ValueError, RecursionError) as error:
            raise UsageError(
                f"{path}, line {line}: not valid JSON ({getattr(error, 'msg', error)}). "
                "A manifest has one whole object on each line."
            ) from None
        if not isinstance(record, dict):
            raise UsageError(f"{path}, line {line}: each line must be a JSON object.")
        yield line, record.items()


def _csv_records(path: Path, text: str) -> Iterator[tuple[int, Iterable[tuple[str, Any]]]]:
    lines = io.StringIO(text).readlines()
    start, delimiter = _find_header(path, lines)
    rows = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        names = [column_name(name) for name in next(rows)]
        for cells in rows:
            line = start + rows.line_num
            if any(cell.strip() for cell in cells[len(names) :]):
                raise UsageError(
                    f"{path}, line {line}: {len(cells)} values for {len(names)} columns. "
                    f"Put double quotes around a value that contains {delimiter!r}."
                )
            if [column_name(cell) for cell in cells] != names:  # Joined files repeat the header.
                yield line, [(n, _cell(cell)) for n, cell in zip(names, cells, strict=False) if n]
    except csv.Error as error:
        raise UsageError(f"{path}, line {start + rows.line_num}: {error}.") from None


def _find_header(path: Path, lines: list[str]) -> tuple[int, str]:
    """The first line that names a key column, and the delimiter under which it does."""
    for index, line in enumerate(lines):
        for delimiter in _DELIMITERS:
            if _KEY_FIELDS & {column_name(cell.strip(' "\n')) for cell in line.split(delimiter)}:
                # A lone column holds paths, whose commas and semicolons separate nothing.
                return index, delimiter if delimiter in line else "\t"
    raise UsageError(f"{path} has no header row with a column `prediction_path` or `sample_id`.")


def _cell(text: str) -> Any:
    """A cell is text, unless it is a JSON list or object."""
    if not text.lstrip().startswith(("[", "{")):
        return text
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
