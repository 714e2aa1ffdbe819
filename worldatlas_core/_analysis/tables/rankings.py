"""A leaderboard with a table for each ranking."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from ..benchmark.summaries import UNKNOWN
from ..formats.table import BLANK, Figure, Head, Table, numbers
from ..means.cells import Cell, key_of, rankings
from ..reading.collecting import Unscored
from ..verdicts.ranking import Board
from . import words


def leaderboard_tables(board: Board, *, after_wide: bool = False) -> Iterator[Table]:
    methods = Counter(key[:2] for key in set(map(key_of, board.cells)))
    found = rankings([*board.cells, *board.breakdown])
    for cells in sorted(found, key=lambda own: (bool(own[0].stratum), board.place(own[0]))):
        repeated = cells[0].stratum is not None and methods[key_of(cells[0])[:2]] == 1
        yield _ranking_table(cells, board, with_method=not repeated)
    has_motion = any(cell.motion is not None for cell in board.cells)
    yield from closing_tables(board, [words.MOTION_NOTE] * (has_motion and not after_wide))


def closing_tables(
    board: Board, remarks: Sequence[str], methods: Sequence[str] = ()
) -> Iterator[Table]:
    if rows := [
        (
            *(words.named(one) + words.on(one.suite), one.model, words.raw_text(one.raw_mean)),
            *(f"{one.numeric_count}/{one.expected_count}", one.backend),
        )
        for one in sorted(board.raw_means, key=board.place)
    ]:
        columns: list[Head | str] = ["Metric", "Model", *numbers("Raw mean", "Videos"), "Backend"]
        yield Table(title="Informative metrics, not ranked", columns=columns, rows=rows)
    yield from unscored_table("Nothing scored", board.unscored)
    warnings = [f"{code}: {meaning}" for code, meaning in board.warning_words.items()]
    yield from words.notes_table([*remarks, *warnings, *words.general_notes(board.cells)], methods)


def unscored_table(title: str, gaps: Iterable[Unscored]) -> Iterator[Table]:
    if rows := [
        ((one.metric or "any") + words.on(one.suite), one.model, one.reason) for one in gaps
    ]:
        yield Table(title=title, columns=("Metric", "Model", "Reason"), rows=rows)


def _ranking_table(cells: Sequence[Cell], board: Board, *, with_method: bool) -> Table:
    (suite, _, method), stratum, style = key_of(cells[0]), cells[0].stratum, words.digits(cells[0])
    moves = any(cell.motion is not None for cell in cells)
    figures = numbers("Score", "95% interval", "Floor", "Motion", "Cases", "Videos")
    seeds = words.has_seeds(cells)
    how = f"Method: {method}." if method.status != UNKNOWN else "Not ranked."
    return Table(
        title=words.named(cells[0])
        + words.on(suite)
        + (f", {stratum[0]} {stratum[1]}" if stratum else ""),
        columns=(*numbers("Rank"), "Model", *figures, "Mark"),
        pinned=2,
        rows=[
            (
                str(cell.rank or BLANK),
                cell.model,
                Figure(format(cell.score, style), cell.best),
                words.span(cell.interval, style) * board.intervals,
                "" if cell.floor is None else f"{cell.floor:{style}} at {cell.floor_count}",
                words.motion_text(cell.motion) if moves else "",
                f"{cell.case_count}/{cell.expected_case_count}"
                if seeds and cell.case_count
                else "",
                f"{cell.numeric_count}/{cell.expected_count}" if cell.numeric_count else BLANK,
                ", ".join(words.marks(cell)),
            )
            for cell in cells
        ],
        notes=[
            *words.best_note(cells),
            *words.shared_notes((c.model, words.remarks(c)) for c in cells),
        ],
        small_print=[how] * with_method,
    )
