"""A leaderboard as CSV and Markdown, in which users' text stays text."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import attrs

from .._io.notices import printable
from .benchmark.rules import NOT_COMPARABLE
from .cells import Cell
from .leaderboard import Leaderboard
from .spreadsheets import csv_text
from .text_tables import TextTable, counts_text, leaderboard_tables, raw_text
from .wide import wide_records, wide_tables

_CSV_COLUMNS = (
    *("model", "suite", "metric", "stratum", "label", "rank", "score"),
    *("interval_low", "interval_high", "numeric_count", "expected_count", "failed_count"),
    *("not_applicable_count", "warning_counts", "raw_mean", "evidence", "backend", "policy"),
    *("normalization", "aggregation", "status", "variant", "provisional", "notes"),
    *("unit", "lower_is_better", "motion", "motion_estimated", "motion_ratio", "moves_little"),
)
# An underscore inside a word is inert. `://`, `www.` and `@` would become links.
_MARKUP = re.compile(r"[\\`*\[\]<>|~&$#!@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", re.I)


def to_csv(board: Leaderboard, *, wide: bool = False) -> str:
    """A line for each cell, informative metric and gap or, if `wide`, for each model."""
    columns, records = wide_records(board) if wide else (_CSV_COLUMNS, _records(board))
    return csv_text(columns, ({k: _short(v) for k, v in one.items()} for one in records))


def _records(board: Leaderboard) -> Iterator[dict[str, Any]]:
    yield from map(_cell_record, [*board.cells, *board.breakdown])
    for mean in board.raw_means:
        notes = "Informative, not ranked." + f" {NOT_COMPARABLE}" * (mean.status == "diagnostic")
        yield attrs.asdict(mean) | {"notes": notes}
    for gap in board.unscored:
        yield attrs.asdict(gap) | {"numeric_count": 0, "notes": f"Nothing scored: {gap.reason}"}


def _cell_record(cell: Cell) -> dict[str, Any]:
    low, high = cell.interval or (None, None)
    field, label = cell.stratum or (None, None)
    return attrs.asdict(cell) | {
        "stratum": field,
        "label": label,
        "interval_low": low,
        "interval_high": high,
        "warning_counts": counts_text(cell.warning_counts),
        "notes": " ".join(cell.notes),
    }


def _short(value: Any) -> Any:
    """Significant digits, not decimals: a value in a unit may be tiny."""
    if isinstance(value, dict):
        return raw_text(value)
    return float(f"{value:.8g}") if isinstance(value, float) else value


def to_markdown(board: Leaderboard, *, wide: bool = False) -> str:
    tables = wide_tables(board) if wide else leaderboard_tables(board)
    blocks = [block for table in tables for block in _blocks(table)]
    if board.warnings:
        blocks += ["### Warnings", _bullets(board.warnings)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _blocks(table: TextTable) -> list[str]:
    used = table.used_columns()
    lines = [
        [_escaped(table.columns[i]) for i in used],
        ["---:" if table.columns[i] in table.numeric else "---" for i in used],
        *(
            [("**{}**" if (n, i) in table.bold else "{}").format(_escaped(row[i])) for i in used]
            for n, row in enumerate(table.rows)
        ),
    ]
    return [
        f"### {_escaped(table.title)}",
        "\n".join(f"| {' | '.join(line)} |" for line in lines if line),
        _bullets([*table.notes, *table.small_print]),
    ]


def _bullets(texts: Sequence[str]) -> str:
    """A text that starts like a list item would open a list of its own."""
    items = (re.sub(r"^(\d*)([-+.)])", r"\1\\\2", _escaped(text)) for text in texts)
    return "\n".join(f"- {item}" for item in items)


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(printable(text).split()))
