"""A leaderboard as a paper prints it: one row a model, and one column a metric."""

import itertools
from collections.abc import Iterator, Sequence

from ..formats.table import BLANK, Figure, Head, Table
from ..means.cells import Cell, RawMean
from ..verdicts.ranking import Board
from . import words
from .grid import Column, RowKey, columns_of, rows_of
from .rankings import closing_tables


def wide_tables(board: Board, *, by_rank: bool = False) -> Iterator[Table]:
    """The table, and after it what its author should know."""
    yield wide_table(board, by_rank=by_rank)
    columns = columns_of(board)
    remarks = words.shared_notes((one.label, _remarks(one)) for one in columns if one.cells)
    methods = words.shared_notes((one.label, [one.account]) for one in columns)
    yield from closing_tables(board, remarks, methods)


def wide_table(board: Board, *, by_rank: bool = False) -> Table:
    """Metrics that are not ranked have a column only if asked for, or if there is no other."""
    rows = rows_of(board, by_rank=by_rank)
    columns = [one for one in columns_of(board) if one.cells or board.metrics or not board.cells]
    heads = [Head("Model"), *[Head("Subset")] * bool(board.breakdown)]
    entries: list[Sequence[Figure | str]] = [[model for model, _ in rows]]
    entries += [[" ".join(stratum or ["all"]) for _, stratum in rows]] * bool(board.breakdown)
    for suite, members in itertools.groupby(columns, lambda one: one.head.group):
        motions: dict[RowKey, str] = {}
        for column in members:
            heads.append(column.head)
            entries.append([_entry(column, row, board.intervals) for row in rows])
            motions |= column.motions()
        if motions:
            heads.append(Head("Motion", numeric=True, group=suite))
            entries.append([motions.get(row, BLANK) for row in rows])
    scale = "Scores" + " out of 100" * ({cell.unit for cell in board.cells} == {None})
    return Table(
        title=words.caption(scale, board.cells or board.raw_means, intervals=board.intervals),
        columns=heads,
        pinned=1 + bool(board.breakdown),
        rows=list(zip(*entries, strict=True)),
        breaks=[n for n in range(1, len(rows)) if rows[n][1] != rows[n - 1][1]],
        notes=[
            *words.legend([*board.cells, *board.breakdown]),
            *words.sentence(clause for one in columns for clause in _meanings(one, columns)),
        ],
    )


def _entry(column: Column, row: RowKey, intervals: bool) -> Figure | str:
    entry, style = column.entries.get(row), column.style
    if not isinstance(entry, Cell):
        return words.raw_text(entry.raw_mean if isinstance(entry, RawMean) else None)
    ends = [format(end, style) for end in entry.interval or () if intervals]
    marks, detail = words.symbols(entry), words.set_detail(entry, style)
    return Figure(format(entry.score, style), entry.best, marks, ends, detail)


def _meanings(column: Column, columns: Sequence[Column]) -> Iterator[str]:
    """What a reader cannot tell from its head."""
    cells = column.cells.values()
    if column.out_of_100 and not all(one.out_of_100 for one in columns if one.cells):
        yield f"{column.head.text} is out of 100"
    if column.head.text != next(iter(column.entries.values())).title:
        yield f"{column.head.text} has {column.method}"
    if any(cell.provisional for cell in cells):
        yield f"{column.head.text} is provisional"
    if any(cell.floor is not None for cell in cells):
        yield words.FLOOR
    if columns[-1] is column and any(one.motions() for one in columns):
        yield words.MOTION_NOTE[:-1].replace("Motion", "motion")


def _remarks(column: Column) -> list[str]:
    """A training run's table says which step to keep."""
    whole = [cell for cell in column.cells.values() if not cell.stratum]
    best = words.best_note(whole) if any(cell.step is not None for cell in whole) else ()
    return [*best, *words.shared_notes((cell.model, words.remarks(cell)) for cell in whole)]
