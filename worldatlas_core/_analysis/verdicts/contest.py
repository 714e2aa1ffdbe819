"""Who is the best of one ranking, who is marked, and why. Every format shows what this decides."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import attrs
import numpy as np

from ..means.cells import Cell, make_cell, plain_mean
from ..reading.video_scores import VideoScores, noun_for
from .doing_less import MOVES_LESS, SHORTER, Shortfall, earned, flattery, motion_ratio, shortfall
from .fairness import unlike
from .lineup import Lineup
from .paired import Difference, difference

_EQUAL = 1e-9
"""Points. Scores that differ by less share a rank."""
_NOT_BEHIND = ("no clear difference", "better")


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
        cells = [_crowned(cell, cells, lineup) if cell.rank == 1 else cell for cell in cells]
    return _tested(cells, lineup, confidence) if lineup and confidence else Contest(cells)


def _entrants(lineup: Lineup) -> Iterator[_Entrant]:
    """No model gains by a case that it lacks, or by a video in which it did less."""
    scale, capped = lineup.scale, earned(lineup)
    for row, series in enumerate(lineup.members):
        cell, less, ratio = make_cell(series), shortfall(lineup, row), motion_ratio(lineup, row)
        cell = attrs.evolve(
            cell,
            motion_ratio=None if math.isnan(ratio) else ratio,
            flattered=less.mark if less else None,
            lost_count=len(lineup.cases) - len(series.cases.names),
        )
        notes = list(_notes(cell, lineup, less))
        if not less and (capped[row] != lineup.scores[row])[lineup.scored[row]].any():
            notes.append(f"{flattery(lineup, row).why}, and gains no rank by those.")
        counted = np.nan_to_num((lineup.scores if less else capped)[row], nan=lineup.worst)
        if cell.status == "official":
            counts = lineup.video_counts[row]
            merit = plain_mean(counted, np.nan_to_num(counts, nan=np.nanmax(counts)))
        else:
            merit = scale.aggregation.aggregate(counted)
        cell = attrs.evolve(cell, notes=(*cell.notes, *notes))
        yield _Entrant(cell, scale.sign * scale.factor * merit)


def _notes(cell: Cell, lineup: Lineup, less: Shortfall | None) -> Iterator[str]:
    """Say why its rank may not follow from its score."""
    if cell.lost_count:
        share = f"{cell.lost_count} of {len(lineup.cases)} {noun_for(lineup.members)}s"
        yield f"It has no score for {share}, and is ranked as if they had the worst."
    if less and less.remedy:
        yield f"{less.why}. {less.remedy}"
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
    """A slower or shorter model may be the better one, so a lone rival does not win by default."""
    if len(field) < 2 or field[0].cell.flattered:
        return False
    slower = (one.merit for one in field if one.cell.flattered in (MOVES_LESS, SHORTER))
    return not field[1].cell.flattered or all(merit < field[0].merit for merit in slower)


def _crowned(cell: Cell, cells: Sequence[Cell], lineup: Lineup | None) -> Cell:
    """A leader is the best, unless it has one case or does less than any one rival."""
    if cell.case_count == 1:
        return cell
    models = [series.model for series in lineup.members] if lineup else []
    rivals = [one.model for one in cells if one is not cell and not one.flattered]
    for rival in rivals if cell.model in models else ():
        pair = lineup and rival in models and lineup.pair(*map(models.index, (rival, cell.model)))
        if pair and (less := shortfall(pair, 1)):
            note = f"{less.why}, so it is not called the best. {less.remedy}".strip()
            return attrs.evolve(cell, notes=(*cell.notes, note))
    return attrs.evolve(cell, best=True)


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
        if gaps[model].interval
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
