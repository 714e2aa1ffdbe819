"""A leaderboard as a paper prints it: one row a model, and one column a metric."""

import itertools
from collections.abc import Iterator, Sequence

from ..formats.table import BLANK, Figure, Head, Table
from ..means.cells import Cell, RawMean
from ..reading.scales import Method
from ..verdicts.ranking import Board
from . import words
from .grid import Column, RowKey, columns_of, rows_of
from .rankings import unscored_table, warning_notes


def wide_tables(board: Board) -> Iterator[Table]:
    yield wide_table(board)
    yield from unscored_table("Nothing scored", board.unscored)
    counted = [
        f"{board.titles[cell.metric]}, {cell.model}: {words.counts_text(cell.warning_counts)}."
        for cell in board.cells
        if cell.warning_counts
    ]
    yield from words.notes_table([*counted, *warning_notes(board)])


def wide_table(board: Board) -> Table:
    rows, columns = rows_of(board), columns_of(board)
    heads = [Head("Model")]
    entries: list[Sequence[Figure | str]] = [[model for model, _ in rows]]
    if board.breakdown:
        heads.append(Head("Videos"))
        entries.append([" ".join(stratum or ["all"]) for _, stratum in rows])
    for column, following in itertools.zip_longest(columns, columns[1:]):
        heads.append(column.head)
        entries.append([_entry(column, row) for row in rows])
        motions = column.motions()
        if motions and not (following and following.motions() == motions):
            heads.append(Head("Motion", numeric=True, group=column.head.group))
            entries.append([motions.get(row, BLANK) for row in rows])
    in_units = any(cell.unit for cell in board.cells)
    return Table(
        title=f"Scores out of 100{' unless a unit is given' * in_units}, with 95% intervals",
        columns=heads,
        rows=list(zip(*entries, strict=True)),
        breaks=[n for n in range(1, len(rows)) if rows[n][1] != rows[n - 1][1]],
        notes=[
            *words.symbol_notes([*board.cells, *board.breakdown]),
            *words.shared_notes((one.label, _notes(one)) for one in columns if one.cells),
            *words.general_notes(board.cells, diagnostic=board.diagnostic),
        ],
        small_print=words.shared_notes((one.label, [_method(one)]) for one in columns),
    )


def _entry(column: Column, row: RowKey) -> Figure | str:
    entry, style = column.entries.get(row), column.style
    if entry is None:
        return BLANK
    if isinstance(entry, RawMean):
        return words.raw_text(entry.raw_mean)
    ends = [format(end, style) for end in entry.interval or ()]
    return Figure(format(entry.score, style), entry.best, words.symbols(entry), ends)


def _notes(column: Column) -> list[str]:
    """A training run's table says which step to keep."""
    whole = [cell for cell in column.cells.values() if not cell.stratum]
    best = words.best_note(whole) if any(cell.step is not None for cell in whole) else ()
    return [*best, *words.shared_notes((cell.model, list(_cell_notes(cell))) for cell in whole)]


def _cell_notes(cell: Cell) -> Iterator[str]:
    if cell.failed_count and not cell.lost_count:
        yield f"Failed on {cell.failed_count} of {cell.expected_count} videos, which are left out."
    yield from cell.notes


def _method(column: Column) -> str:
    whole = [one for row, one in column.entries.items() if not row[1] and one.numeric_count]
    videos = _range([one.numeric_count for one in whole])
    cases = _range([one.case_count for one in whole])
    over = f"{videos} videos" if cases == videos else f"{cases} cases ({videos} videos)"
    if not isinstance(column.method, Method):
        return f"Raw mean of {over}, not ranked; backend {column.method}."
    if column.method.status == "official" and cases != videos:
        over = f"{videos} videos ({cases} cases)"
    how = f"{column.method.aggregation.capitalize()} of {over}" if whole else "Summary"
    return f"{how}; {column.method}."


def _range(counts: Sequence[int | None]) -> str:
    known = sorted(filter(None, counts))
    return " to ".join(map(str, dict.fromkeys(known[:1] + known[-1:])))
