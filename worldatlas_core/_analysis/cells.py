"""A leaderboard's entries: one model's score on one suite and metric."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any, Literal

import attrs

from .._contract.results import Raw
from .benchmark.rules import NOT_COMPARABLE
from .comparability import Method
from .motion import ESTIMATED, Movement, against_the_others, movement, moves_less, ratio_text
from .statistics import FEWEST_FOR_A_VERDICT, Interval, bootstrap
from .video_scores import GroupKey, VideoScores


@attrs.frozen(kw_only=True)
class Cell:
    """One model on one suite and metric."""

    model: str
    suite: str
    metric: str
    score: float
    """From 0 to 100, unless there is a `unit`."""
    interval: Interval | None = None
    """The 95% bootstrap interval. None for a historical cell or a single video."""
    rank: int | None = None
    """Its place among the cells that share its suite, metric and the next six fields."""
    backend: str
    policy: str
    normalization: str
    aggregation: str
    status: str
    variant: str
    evidence: Literal["per_sample", "historical"]
    formula: str = ""
    provisional: bool = False
    """Whether its normalization is not fit to publish. `notes` says why."""
    numeric_count: int | None = None
    expected_count: int | None = None
    failed_count: int | None = None
    not_applicable_count: int | None = None
    warning_counts: Mapping[str, int] = attrs.Factory(dict)
    raw_mean: Raw | None = None
    stratum: tuple[str, str] | None = None
    """In a breakdown, the field and its value."""
    notes: tuple[str, ...] = ()
    unit: str | None = None
    lower_is_better: bool = False
    motion: float | None = None
    """Its videos' mean motion, as a share of the diagonal a frame, if stillness flatters it."""
    motion_estimated: bool = False
    """Whether that is worked out from results that were stored without it."""
    motion_ratio: float | None = None
    """How many times as much it moves as the others of its ranking: the median over those."""
    moves_little: bool = False
    """Whether that is under a half, or half its videos barely move without being asked to."""

    @property
    def coverage(self) -> float | None:
        """The share of the run's videos of this suite that the score rests on."""
        if self.numeric_count is None or not self.expected_count:
            return None
        return self.numeric_count / self.expected_count


@attrs.frozen(kw_only=True)
class RawMean:
    """One model on a metric that is informative and has no score."""

    model: str
    suite: str
    metric: str
    raw_mean: Raw
    numeric_count: int
    expected_count: int
    backend: str
    status: str
    variant: str


def key_of(cell: Cell) -> GroupKey:
    method = Method(**{name: getattr(cell, name) for name in attrs.fields_dict(Method)})
    return cell.suite, cell.metric, method


def make_cells(members: Sequence[VideoScores]) -> list[Cell]:
    """A cell for each series of one ranking."""
    cells = [_cell(series) for series in members]
    if not members[0].scale.metric.flattered_by_stillness:
        return cells
    return list(map(_with_motion, cells, map(movement, members), against_the_others(members)))


def _with_motion(cell: Cell, moves: Movement, ratio: float | None) -> Cell:
    cell = attrs.evolve(
        cell,
        motion=moves.mean,
        motion_estimated=moves.estimated,
        motion_ratio=ratio,
        moves_little=moves.barely_moves or moves_less(ratio),
    )
    notes = [still_note(cell), *moves.unknown_notes(), ESTIMATED * moves.estimated]
    return attrs.evolve(cell, notes=(*cell.notes, *filter(None, notes)))


def stillness(cell: Cell) -> str:
    """The words that follow the name of a model that moves little."""
    if cell.motion_ratio is not None and moves_less(cell.motion_ratio):
        return f"moves only {ratio_text(cell.motion_ratio)} times as much as the others"
    return "barely moves in at least half of its videos"


def still_note(cell: Cell) -> str:
    return f"It {stillness(cell)}, which flatters this score." if cell.moves_little else ""


def _cell(series: VideoScores) -> Cell:
    scale, scores = series.scale, series.scores()
    interval = bootstrap(scale.aggregation.aggregate, scores)
    caveats = scale.normalization.caveats()
    failed = sum(omission.failed for omission in series.omissions)
    warnings = Counter(code for one in series.measurements.values() for code in one.warnings)
    remarks = [*standing_notes(series.method, caveats), *series.notes]
    if interval and len(scores) < FEWEST_FOR_A_VERDICT:
        remarks.append(f"With under {FEWEST_FOR_A_VERDICT} videos the interval is not reliable.")
    return Cell(
        model=series.model,
        suite=series.suite,
        metric=series.metric,
        score=scale.factor * scale.aggregation.aggregate(scores),
        interval=interval and (scale.factor * interval[0], scale.factor * interval[1]),
        **attrs.asdict(series.method),
        evidence="per_sample",
        formula=scale.formula,
        provisional=bool(caveats),
        numeric_count=len(scores),
        expected_count=len(series.cases),
        failed_count=failed,
        not_applicable_count=len(series.omissions) - failed,
        warning_counts=dict(sorted(warnings.items())),
        raw_mean=_raw_mean(series),
        notes=tuple(remarks),
        unit=scale.unit,
        lower_is_better=scale.lower_is_better,
    )


def make_raw_mean(series: VideoScores) -> RawMean:
    return RawMean(
        model=series.model,
        suite=series.suite,
        metric=series.metric,
        raw_mean=_raw_mean(series),
        numeric_count=len(series.measurements),
        expected_count=len(series.cases),
        backend=series.method.backend,
        status=series.method.status,
        variant=series.method.variant,
    )


def standing_notes(method: Method, caveats: Mapping[str, str]) -> list[str]:
    """What must be said wherever a score of this method is shown."""
    notes = [NOT_COMPARABLE] if method.status == "diagnostic" else []
    return notes + [f"Provisional: {reason}" for reason in caveats.values()]


def ranked(cells: Iterable[Cell]) -> list[Cell]:
    """Cells of one method, best first. Equal scores share a place."""
    placed: list[Cell] = []
    best_first = sorted(cells, key=lambda cell: cell.score if cell.lower_is_better else -cell.score)
    for place, cell in enumerate(best_first, start=1):
        tied = placed and abs(placed[-1].score - cell.score) < 1e-9
        placed.append(attrs.evolve(cell, rank=placed[-1].rank if tied else place))
    return placed


def _raw_mean(series: VideoScores) -> Raw:
    raws: list[Any] = [one.raw for one in series.measurements.values()]
    numbers = [raw for raw in raws if not isinstance(raw, dict)]
    if numbers:
        return fmean(numbers)
    parts = {key: [raw[key] for raw in raws if raw.get(key) is not None] for key in raws[0]}
    return {key: fmean(values) for key, values in sorted(parts.items()) if values}
