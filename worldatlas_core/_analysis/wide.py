"""A leaderboard as a paper prints it: one row a model, and one column a metric."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import attrs

from .benchmark.rules import NOT_COMPARABLE
from .cells import Cell, RawMean, key_of, still_note
from .comparability import Method
from .leaderboard import Leaderboard
from .motion import motion_text
from .text_tables import (
    BLANK,
    GENERAL_NOTES,
    TextTable,
    closing_notes,
    counts_text,
    raw_text,
    shared_notes,
    unscored_table,
)

RowKey: TypeAlias = tuple[str, tuple[str, str] | None]
"""A model and, in a breakdown, a field and its value."""

STILL_MARK = "\N{DAGGER}"
STILL_NOTE = (
    "Barely moves, or moves under half as much as the other models, which flatters this score."
)
BOLD_NOTE = "The best of a column is in bold."
BOLD_NOTE_WITH_STILL = "Bold is the best among the models that move enough."
_SIGNIFICANT = 3
"""Digits of a value in a unit."""
_MOST_DECIMALS = 8


@attrs.frozen(kw_only=True)
class Column:
    """The entries of one suite, metric and method."""

    suite: str
    metric: str
    title: str
    method: Method | str
    """Only its backend, for a metric that is not ranked."""
    cells: Mapping[RowKey, Cell] = attrs.Factory(dict)
    means: Mapping[RowKey, RawMean] = attrs.Factory(dict)
    qualifier: str = ""
    """What tells it from the other methods of its suite and metric."""
    suite_shown: bool = False

    @property
    def entries(self) -> Mapping[RowKey, Cell | RawMean]:
        return self.cells or self.means

    @property
    def name(self) -> str:
        """For a program to read."""
        return "/".join(filter(None, [self.suite * self.suite_shown, self.metric, self.qualifier]))

    @property
    def label(self) -> str:
        """For a person to read."""
        return self.short_label + f" on {self.suite}" * self.suite_shown

    @property
    def head(self) -> str:
        return " ".join(filter(None, [self.label, self.unit and f"({self.unit})", self.arrow]))

    @property
    def short_label(self) -> str:
        return f"{self.title} [{self.qualifier}]" if self.qualifier else self.title

    @property
    def unit(self) -> str | None:
        return next((cell.unit for cell in self.cells.values()), None)

    @property
    def arrow(self) -> str:
        """Points to the better end. Empty for a metric that is not ranked."""
        lower = any(cell.lower_is_better for cell in self.cells.values())
        return ("\N{DOWNWARDS ARROW}" if lower else "\N{UPWARDS ARROW}") if self.cells else ""

    @property
    def style(self) -> str:
        """One format for the whole column, so that its points line up."""
        sizes = [abs(cell.score) for cell in self.cells.values() if cell.score]
        if self.unit is None or not sizes:
            return ".1f"
        smallest = max(min(sizes), max(sizes) / 100)
        decimals = _SIGNIFICANT - 1 - math.floor(math.log10(smallest))
        return f".{min(max(decimals, 0), _MOST_DECIMALS)}f"

    def is_best(self, row: RowKey) -> bool:
        """A model that moves little is never the best, nor is one that has no rival."""
        ranks = {key: cell for key, cell in self.cells.items() if key[1] == row[1] and cell.rank}
        moving = {key: cell.rank or 0 for key, cell in ranks.items() if not cell.moves_little}
        return len(ranks) > 1 and row in moving and moving[row] == min(moving.values())

    def motions(self) -> dict[RowKey, str]:
        return {
            row: motion_text(cell.motion, cell.motion_estimated)
            for row, cell in self.cells.items()
            if cell.motion is not None
        }


@attrs.frozen
class Grid:
    rows: Sequence[RowKey]
    columns: Sequence[Column]

    @property
    def broken_down(self) -> bool:
        return any(stratum for _, stratum in self.rows)

    @property
    def has_still(self) -> bool:
        return any(cell.moves_little for one in self.columns for cell in one.cells.values())

    @property
    def has_bold(self) -> bool:
        return any(one.is_best(row) for one in self.columns for row in self.rows)

    def motions_after(self, index: int) -> dict[RowKey, str]:
        """The motion to show after a column. Neighbours that have the same show it once."""
        column, following = self.columns[index], self.columns[index + 1 : index + 2]
        if any((one.suite, one.motions()) == (column.suite, column.motions()) for one in following):
            return {}
        return column.motions()

    def notes(self) -> list[str]:
        """What must be said of single entries, each sentence once. The mark speaks of motion."""
        names: dict[str, list[str]] = {}
        for column in self.columns:
            said = {*GENERAL_NOTES, *(still_note(cell) for cell in column.cells.values())}
            own = (
                (cell.model, [*_coverage(cell), *(one for one in cell.notes if one not in said)])
                for cell in column.cells.values()
                if not cell.stratum
            )
            for note in shared_notes(own):
                names.setdefault(note, []).append(column.label)
        ranked = sum(bool(column.cells) for column in self.columns)
        return [
            note if len(labels) == ranked else f"{', '.join(labels)}: {note}"
            for note, labels in names.items()
        ]


def _coverage(cell: Cell) -> Iterator[str]:
    if cell.failed_count:
        yield f"Failed on {cell.failed_count} of {cell.expected_count} videos, which are left out."


def grid(board: Leaderboard) -> Grid:
    """Models stand in the order given. Scores that stillness flatters come first in a suite."""
    cells: dict[tuple[str, str, Method], dict[RowKey, Cell]] = {}
    for cell in (*board.cells, *board.breakdown):
        cells.setdefault(key_of(cell), {})[cell.model, cell.stratum] = cell
    means: dict[tuple[str, str, str, str], dict[RowKey, RawMean]] = {}
    for one in board.raw_means:
        means.setdefault((one.suite, one.metric, one.backend, one.variant), {})[one.model, None] = (
            one
        )
    columns = [
        Column(suite=suite, metric=metric, title=board.titles[metric], method=method, cells=own)
        for (suite, metric, method), own in cells.items()
    ] + [
        Column(suite=suite, metric=metric, title=board.titles[metric], method=backend, means=own)
        for (suite, metric, backend, _), own in means.items()
    ]
    columns.sort(key=lambda one: (one.suite, not one.motions()))
    strata = dict.fromkeys(cell.stratum for cell in board.breakdown)
    filled = {row for column in columns for row in column.cells}
    rows: list[RowKey] = [(model, None) for model in board.models]
    rows += [(model, one) for one in strata for model in board.models if (model, one) in filled]
    return Grid(rows, list(_told_apart(columns)))


def _told_apart(columns: Sequence[Column]) -> Iterator[Column]:
    """Number the methods of a metric that has several."""
    several_suites = len({one.suite for one in columns}) > 1
    totals = Counter((one.suite, one.metric) for one in columns)
    seen: Counter[tuple[str, str]] = Counter()
    for one in columns:
        place = one.suite, one.metric
        seen[place] += 1
        qualifier = str(seen[place]) if totals[place] > 1 else ""
        yield attrs.evolve(one, qualifier=qualifier, suite_shown=several_suites)


def subset_text(row: RowKey) -> str:
    return " ".join(row[1]) if row[1] else "all"


def method_text(column: Column) -> str:
    if isinstance(column.method, Method):
        return f"{column.label}: {column.method}."
    return f"{column.label}: the raw mean, not ranked; backend {column.method}."


def wide_tables(board: Leaderboard) -> Iterator[TextTable]:
    table = grid(board)
    heads, texts = ["Model"], [[model for model, _ in table.rows]]
    if table.broken_down:
        heads.append("Videos")
        texts.append(list(map(subset_text, table.rows)))
    named, bold = len(heads), set()
    for index, column in enumerate(table.columns):
        bold |= {(n, len(heads)) for n, row in enumerate(table.rows) if column.is_best(row)}
        heads.append(column.head)
        texts.append([_entry_text(column, row) for row in table.rows])
        if motions := table.motions_after(index):
            heads.append("Motion")
            texts.append([motions.get(row, BLANK) for row in table.rows])
    counted = [
        f"{column.label}, {cell.model}: warnings {counts_text(cell.warning_counts)}."
        for column in table.columns
        for cell in column.cells.values()
        if cell.warning_counts and not cell.stratum
    ]
    yield TextTable(
        title="Scores, with 95% intervals",
        columns=heads,
        numeric=heads[named:],
        rows=list(zip(*texts, strict=True)),
        bold=bold,
        notes=[
            *[f"{STILL_MARK} {STILL_NOTE} {BOLD_NOTE_WITH_STILL}"] * table.has_still,
            *table.notes(),
            *counted,
        ],
        small_print=list(map(method_text, table.columns)),
    )
    yield from unscored_table(board)
    yield from closing_notes(board)


def _entry_text(column: Column, row: RowKey) -> str:
    if mean := column.means.get(row):
        return raw_text(mean.raw_mean)
    if (cell := column.cells.get(row)) is None:
        return BLANK
    ends = ", ".join(format(end, column.style) for end in cell.interval or ())
    return f"{cell.score:{column.style}}{STILL_MARK * cell.moves_little}" + f" ({ends})" * bool(
        ends
    )


def wide_records(board: Leaderboard) -> tuple[list[str], list[dict[str, Any]]]:
    """The names of the columns, the scores first, and a record for each row."""
    table = grid(board)
    heads = ["model", *("stratum", "label") * table.broken_down]
    heads += [column.name for column in table.columns]
    records: dict[RowKey, dict[str, Any]] = {
        row: dict(zip(heads, (row[0], *(row[1] or ())), strict=False)) for row in table.rows
    }
    beside: dict[str, None] = {}
    for column in table.columns:
        for row, entry in column.entries.items():
            parts = {column.name + suffix: value for suffix, value in _parts(entry).items()}
            records[row] |= parts
            beside |= dict.fromkeys(parts)
    return list(dict.fromkeys([*heads, *beside])), list(records.values())


def _parts(entry: Cell | RawMean) -> dict[str, Any]:
    shared = {".videos": entry.numeric_count, ".status": entry.status}
    if isinstance(entry, RawMean):
        return {"": entry.raw_mean, **shared}
    low, high = entry.interval or (None, None)
    parts = {"": entry.score, ".low": low, ".high": high, **shared}
    if entry.unit is not None:
        parts |= {".unit": entry.unit, ".lower_is_better": entry.lower_is_better}
    if entry.motion is not None:
        parts |= {".motion": entry.motion, ".moves_little": entry.moves_little}
    if notes := [note for note in entry.notes if note != NOT_COMPARABLE]:
        parts[".notes"] = " ".join(notes)
    return parts
