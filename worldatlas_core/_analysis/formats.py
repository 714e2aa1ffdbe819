"""A leaderboard as CSV and Markdown, in which users' text stays text."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from typing import Any

import attrs

from .benchmark.rules import NOT_COMPARABLE
from .cells import Cell
from .leaderboard import Leaderboard
from .text_tables import TextTable, counts_text, leaderboard_tables, raw_text

_CSV_COLUMNS = (
    *("model", "suite", "metric", "stratum", "label", "rank", "score"),
    *("interval_low", "interval_high", "numeric_count", "expected_count", "failed_count"),
    *("not_applicable_count", "warning_counts", "raw_mean", "evidence", "backend", "policy"),
    *("normalization", "aggregation", "status", "variant", "provisional", "notes"),
    *("unit", "lower_is_better"),
)
_FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r]")
# An underscore inside a word is inert. `://`, `www.` and `@` would become links.
_MARKUP = re.compile(r"[\\`*\[\]<>|~&$#!@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", re.I)


def to_csv(board: Leaderboard) -> str:
    """A line for each cell, then for each informative metric and each gap, without a score."""
    buffer = io.StringIO()
    writer = csv.DictWriter(
        buffer,
        _CSV_COLUMNS,
        extrasaction="ignore",
        lineterminator="\n",
        quoting=csv.QUOTE_NONNUMERIC,
    )
    writer.writeheader()
    for record in _records(board):
        writer.writerow({key: _inert(value) for key, value in record.items()})
    return buffer.getvalue()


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


def _inert(value: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    if isinstance(value, dict):
        value = raw_text(value)
    if isinstance(value, float):
        return round(value, 6)
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def to_markdown(board: Leaderboard) -> str:
    blocks = [block for table in leaderboard_tables(board) for block in _blocks(table)]
    if board.warnings:
        blocks += ["### Warnings", _bullets(board.warnings)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _blocks(table: TextTable) -> list[str]:
    rule = ["---:" if column in table.numeric else "---" for column in table.columns]
    lines = [table.columns, rule, *(map(_escaped, row) for row in table.rows)]
    return [
        f"### {_escaped(table.title)}",
        _escaped(table.subtitle),
        "\n".join(f"| {' | '.join(line)} |" for line in lines),
        _bullets(table.notes),
    ]


def _bullets(texts: Sequence[str]) -> str:
    """A text that starts like a list item would open a list of its own."""
    items = (re.sub(r"^(\d*)([-+.)])", r"\1\\\2", _escaped(text)) for text in texts)
    return "\n".join(f"- {item}" for item in items)


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
