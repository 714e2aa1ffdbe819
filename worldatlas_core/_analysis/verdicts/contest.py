"""Who is the best of one ranking, who is marked, and why. Every format shows what this decides."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import attrs
import numpy as np

from ..means.cells import Cell, make_cell
from ..means.motion import moves_less
from ..reading.video_scores import VideoScores
from .fairness import unlike
from .lineup import Lineup
from .paired import Difference, difference

MOVES_LESS = "moves far less"

_EQUAL = 1e-9
"""Points. Scores that differ by less share a rank."""
_NOT_BEHIND = ("no clear difference", "too few videos", "better")


@attrs.frozen
class Contest:
    """The cells of one suite, metric and method, best first."""

    cells: Sequence[Cell]
    gaps: Mapping[str, Difference] = attrs.Factory(dict)
    """Each other model against the first."""
    leads: Mapping[str, Difference] = attrs.Factory(dict)
    """The first against each other model."""


class _Entrant(NamedTuple):
    cell: Cell
    merit: float
    """What it is ranked by, the larger the better."""


def contest(
    members: Sequence[VideoScores], summaries: Sequence[Cell] = (), confidence: float | None = None
) -> Contest:
    """Rank some series and summaries. With a `confidence`, test the best against the rest."""
    lineup = Lineup.of(members) if members else None
    field = [*(_entrants(lineup) if lineup else ()), *(_Entrant(c, c.score) for c in summaries)]
    field.sort(key=lambda one: (bool(one.cell.flattered), -one.merit, one.cell.lost_count))
    cells = _placed(field)
    if reasons := unlike(members):
        return Contest([_not_comparable(cell, reasons) for cell in cells])
    if _contested(field):
        cells = [attrs.evolve(cell, best=cell.rank == 1) for cell in cells]
    return _tested(cells, lineup, confidence) if lineup and confidence else Contest(cells)


def _entrants(lineup: Lineup) -> Iterator[_Entrant]:
    """No model gains by a video that it lacks, or by one in which it did less."""
    scale = lineup.scale
    for row, series in enumerate(lineup.members):
        cell = make_cell(series)
        ratio = None if cell.motion is None else lineup.motion_ratio(row)
        slow = scale.rewards_stillness and moves_less(ratio)
        cell = attrs.evolve(
            cell,
            motion_ratio=ratio,
            flattered=lineup.mark(row) or (MOVES_LESS if slow else None),
            lost_count=len(lineup.ids) - len(series.measurements),
        )
        cell = attrs.evolve(cell, notes=(*cell.notes, *_notes(cell, lineup, row)))
        earned = lineup.scores if cell.flattered else lineup.unflattered
        counted = np.nan_to_num(earned[row], nan=lineup.worst)
        yield _Entrant(cell, scale.sign * scale.factor * scale.aggregation.aggregate(counted))


def _notes(cell: Cell, lineup: Lineup, row: int) -> Iterator[str]:
    """Say why its rank may not follow from its score."""
    if cell.lost_count:
        share = f"{cell.lost_count} of {len(lineup.ids)} videos"
        yield f"It has no score for {share}, and is ranked as if they had the worst."
    capped = (lineup.unflattered[row] != lineup.scores[row])[lineup.scored[row]].sum()
    if capped and not cell.flattered:
        share = f"{lineup.flattered[row].sum()} of {cell.numeric_count} videos"
        yield f"It {lineup.flattery(row)} in {share}, and gains no rank by those."
    if lineup.scale.rewards_stillness and cell.motion is None:
        yield "Its motion is unknown, and a still picture scores well here."


def _placed(field: Sequence[_Entrant]) -> list[Cell]:
    """Equals share a place. If all of several models are flattered, none has one."""
    if len(field) > 1 and field[0].cell.flattered:
        return [one.cell for one in field]
    cells: list[Cell] = []
    for index, (cell, merit) in enumerate(field):
        above, above_merit = field[index - 1]
        alike = (above.moves_little, above.lost_count) == (cell.moves_little, cell.lost_count)
        rank = cells[-1].rank if cells and alike and above_merit - merit < _EQUAL else index + 1
        passed = any(_shown(other) < _shown(cell) + _EQUAL for other in cells if other.rank != rank)
        incomplete = bool(cell.lost_count and passed and not cell.flattered)
        cells.append(attrs.evolve(cell, rank=rank, incomplete=incomplete))
    return cells


def _shown(cell: Cell) -> float:
    return -cell.score if cell.lower_is_better else cell.score


def _not_comparable(cell: Cell, reasons: Sequence[str]) -> Cell:
    """An official cell keeps its place, since the benchmark ranks whatever it is given."""
    rank = cell.rank if cell.status == "official" else None
    notes = (*cell.notes, *reasons)
    return attrs.evolve(cell, rank=rank, comparable=False, incomplete=False, notes=notes)


def _contested(field: Sequence[_Entrant]) -> bool:
    """A slower model may be the calmer and better one, so a lone rival does not win by default."""
    if len(field) < 2 or field[0].cell.flattered:
        return False
    slower = (one.merit for one in field if one.cell.flattered == MOVES_LESS)
    return not field[1].cell.flattered or all(merit < field[0].merit for merit in slower)


def _tested(cells: Sequence[Cell], lineup: Lineup, confidence: float) -> Contest:
    rows = {series.model: row for row, series in enumerate(lineup.members)}
    first, *rest = cells
    gaps, leads = {}, {}
    for model, row in rows.items() if first.model in rows else ():
        pair = rows[first.model], row
        if model != first.model and lineup.pair(*pair).scored.all(axis=0).any():
            gaps[model] = difference(lineup.pair(*pair), confidence)
            leads[model] = difference(lineup.pair(*pair[::-1]), confidence)
    if not first.best:
        return Contest(cells, gaps, leads)
    beaten = {model for model, lead in leads.items() if lead.verdict == "better"}
    rivals = {cell.model for cell in rest if not cell.flattered}
    level = {
        model
        for model in (rivals - beaten) & gaps.keys()
        if gaps[model].verdict in _NOT_BEHIND or leads[model].verdict == "incomplete"
    }
    return Contest(
        [
            attrs.evolve(first, clearly_best=bool(beaten) and rivals <= beaten),
            *(attrs.evolve(c, tied_with_best=c.model in level and not c.best) for c in rest),
        ],
        gaps,
        leads,
    )
