"""A leaderboard as plain data, for a program to read."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import attrs

from ..formats.table import Table
from ..means.cells import Cell, RawMean
from ..verdicts.ranking import Board
from . import words
from .grid import columns_of, rows_of

_STANDING = ("best", "clearly_best", "tied_with_best", "flattered", "incomplete", "comparable")
_CELL_COLUMNS = (
    *("model", "suite", "metric", "stratum", "label", "rank", "score"),
    *("interval_low", "interval_high", "numeric_count", "expected_count", "failed_count"),
    *("not_applicable_count", "warning_counts", "raw_mean", "evidence", "backend", "policy"),
    *("normalization", "aggregation", "status", "variant", "provisional", "notes"),
    *("unit", "lower_is_better", "motion", "motion_ratio", "moves_little", "step"),
    *_STANDING,
    *("lost_count", "case_count", "expected_case_count"),
    *("reference_count", "floor", "floor_count", "title"),
)


def cell_records(board: Board) -> Table:
    """A row for each cell, informative metric and gap."""
    return _table(_CELL_COLUMNS, _records(board))


def model_records(board: Board) -> Table:
    """A row for each model, with the scores first."""
    columns = columns_of(board)
    heads = ["model", *("stratum", "label") * bool(board.breakdown)]
    records = {
        row: dict(zip(heads, (row[0], *(row[1] or ())), strict=False)) for row in rows_of(board)
    }
    heads += [column.name for column in columns]
    for column in columns:
        for row, entry in column.entries.items():
            parts = {column.name + suffix: value for suffix, value in _parts(entry).items()}
            records[row] |= parts
            heads += parts
    return _table(list(dict.fromkeys(heads)), records.values())


def _table(columns: Sequence[str], records: Iterable[dict[str, Any]]) -> Table:
    return Table.of_records(columns, ({k: _short(v) for k, v in one.items()} for one in records))


def _short(value: Any) -> Any:
    """Significant digits, not decimals: a value in a unit may be tiny."""
    if isinstance(value, dict):
        return words.raw_text(value)
    return float(f"{value:.8g}") if isinstance(value, float) else value


def _records(board: Board) -> Iterator[dict[str, Any]]:
    for cell in (*board.cells, *board.breakdown):
        low, high = cell.interval or (None, None)
        field, label = cell.stratum or (None, None)
        yield attrs.asdict(cell) | {
            "stratum": field,
            "label": label,
            "interval_low": low,
            "interval_high": high,
            "warning_counts": words.counts_text(cell.warning_counts),
            "notes": " ".join(cell.notes),
        }
    for mean in board.raw_means:
        yield attrs.asdict(mean) | {"notes": "Informative, not ranked."}
    for gap in board.unscored:
        yield attrs.asdict(gap) | {"numeric_count": 0, "notes": f"Nothing scored: {gap.reason}"}


def _parts(entry: Cell | RawMean) -> dict[str, Any]:
    shared = {".cases": entry.case_count, ".videos": entry.numeric_count, ".status": entry.status}
    if isinstance(entry, RawMean):
        return {"": entry.raw_mean, **shared}
    low, high = entry.interval or (None, None)
    parts = {"": entry.score, ".low": low, ".high": high, **shared, ".rank": entry.rank}
    parts |= {f".{name}": getattr(entry, name) for name in _STANDING}
    if entry.unit is not None:
        parts |= {".unit": entry.unit, ".lower_is_better": entry.lower_is_better}
    if entry.floor is not None:
        parts |= {".floor": entry.floor, ".floor_count": entry.floor_count}
    if entry.motion is not None:
        parts |= {".motion": entry.motion, ".moves_little": entry.moves_little}
    if notes := words.own_notes(entry.notes):
        parts[".notes"] = " ".join(notes)
    return parts
