"""A leaderboard with a table for each ranking."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from ..benchmark.summaries import UNKNOWN
from ..formats.table import BLANK, Figure, Table, numbers
from ..means.cells import Cell, key_of, rankings
from ..reading.choice import place_of
from ..reading.collecting import Unscored
from ..verdicts.ranking import Board
from . import words


def leaderboard_tables(board: Board) -> Iterator[Table]:
    methods = Counter(key[:2] for key in set(map(key_of, board.cells)))
    for cells in rankings([*board.cells, *board.breakdown]):
        repeated = cells[0].stratum is not None and methods[key_of(cells[0])[:2]] == 1
        yield _ranking_table(cells, with_method=not repeated)
    if board.raw_means:
        figures = numbers("Raw mean", "Videos")
        yield Table(
            title="Informative metrics, not ranked",
            columns=("Suite", "Metric", "Model", *figures, "Backend", "Status"),
            rows=[
                (
                    *(one.suite, one.metric, one.model, words.raw_text(one.raw_mean)),
                    *(f"{one.numeric_count}/{one.expected_count}", one.backend, one.status),
                )
                for one in sorted(
                    board.raw_means,
                    key=lambda one: (one.suite, place_of(one.metric, board.metrics)),
                )
            ],
        )
    yield from unscored_table("Nothing scored", board.unscored)
    general = words.general_notes(board.cells, diagnostic=board.diagnostic)
    yield from words.notes_table([*warning_notes(board), *general])


def unscored_table(title: str, gaps: Iterable[Unscored]) -> Iterator[Table]:
    if rows := [(one.suite, one.metric or "any", one.model, one.reason) for one in gaps]:
        yield Table(title=title, columns=("Suite", "Metric", "Model", "Reason"), rows=rows)


def warning_notes(board: Board) -> list[str]:
    return [f"{code}: {meaning}" for code, meaning in board.warning_words.items()]


def _ranking_table(cells: Sequence[Cell], *, with_method: bool) -> Table:
    suite, metric, method = key_of(cells[0])
    stratum = cells[0].stratum
    moves = any(cell.motion is not None for cell in cells)
    figures = numbers("Score", "95% interval", "Motion", "Cases", "Videos", "Failed")
    seeds = words.has_seeds(cells)
    how = f"Method: {method}." if method.status != UNKNOWN else "Not ranked."
    return Table(
        title=f"{metric}{words.direction(cells[0])} on {suite}"
        + (f", {stratum[0]} {stratum[1]}" if stratum else ""),
        columns=(*numbers("Rank"), "Model", *figures, "Warnings", "Mark"),
        rows=[
            (
                str(cell.rank or BLANK),
                cell.model,
                Figure(format(cell.score, words.digits(cell)), cell.best),
                words.span(cell.interval, words.digits(cell)),
                words.motion_text(cell.motion) if moves else "",
                f"{cell.case_count}/{cell.expected_case_count}"
                if seeds and cell.case_count
                else "",
                f"{cell.numeric_count}/{cell.expected_count}" if cell.numeric_count else BLANK,
                str(cell.failed_count or ""),
                words.counts_text(cell.warning_counts),
                ", ".join(words.marks(cell)),
            )
            for cell in cells
        ],
        notes=[*words.best_note(cells), *words.shared_notes((c.model, c.notes) for c in cells)],
        small_print=[how] * with_method,
    )
