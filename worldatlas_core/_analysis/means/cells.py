"""A leaderboard's entries: one model's score on one suite and metric."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from statistics import fmean
from typing import Any, Literal

import attrs
import numpy as np

from ..._contract.results import Raw
from ..._io.benchmark.reports import NOT_COMPARABLE
from ..._io.runs.motion import typical_motion
from ..reading.scales import Method
from ..reading.video_scores import GroupKey, VideoScores, noun_for
from .statistics import FEWEST_FOR_A_VERDICT, Interval, Values, bootstrap


@attrs.frozen(kw_only=True)
class Cell(Method):
    """One model on one suite and metric."""

    model: str
    suite: str
    metric: str
    score: float
    """From 0 to 100, unless there is a `unit`."""
    interval: Interval | None = None
    """The 95% bootstrap interval over cases. None for a historical cell or a single case."""
    rank: int | None = None
    """Its place among the cells that share its suite, metric and method, if it has one."""
    evidence: Literal["per_sample", "historical"]
    formula: str = ""
    provisional: bool = False
    """Whether its normalization is not fit to publish. `notes` says why."""
    case_count: int | None = None
    expected_case_count: int | None = None
    """The cases that have a score, and all of the run's. The next four count videos."""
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
    """Its run's typical motion, as a share of the diagonal a second, if stillness flatters it."""
    motion_ratio: float | None = None
    """How many times as much it moves as the others of its ranking: the median over those."""
    step: int | None = None
    """The number that ends its name, if it is a checkpoint of a training run."""
    best: bool = False
    """Whether it stands in bold."""
    clearly_best: bool = False
    """Whether its lead over every rival is more than chance."""
    tied_with_best: bool = False
    """Whether it is not the best, but cannot be told from that."""
    flattered: str | None = None
    """How it does less than the others, such as `barely moves`. It then ranks after them."""
    moves_little: bool = attrs.field(
        init=False, default=attrs.Factory(lambda self: bool(self.flattered), takes_self=True)
    )
    lost_count: int = 0
    """Cases that only other models have a score for. In its rank they count as the worst."""
    incomplete: bool = False
    """Whether those cost it a place."""
    comparable: bool = True
    """False if the models of its ranking were measured on unlike terms. `notes` says how."""
    reference_count: int | None = None
    """For a metric of a whole set, the real videos that it was measured against."""
    floor: float | None = None
    floor_count: int | None = None
    """What so many of those get against the others."""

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
    case_count: int
    numeric_count: int
    expected_count: int
    backend: str
    status: str
    variant: str
    title: str


def key_of(cell: Cell) -> GroupKey:
    method = Method(**{name: getattr(cell, name) for name in attrs.fields_dict(Method)})
    return cell.suite, cell.metric, method


def make_cell(series: VideoScores) -> Cell:
    """A cell that is yet to be set against the others."""
    scale, scores, case_of = series.scale, series.cases.values, series.case_of
    statistic: Callable[..., float] = scale.aggregation.aggregate
    columns = [scores]
    if series.method.status == "official" and np.ptp(counts := series.cases.video_counts):
        statistic, columns = plain_mean, [scores, counts]
    interval = bootstrap(statistic, *columns)
    motion = (
        typical_motion((case_of[row.id], row.motion) for row in series.rows)
        if scale.metric.flattered_by_stillness
        else None
    )
    caveats = scale.normalization.caveats()
    failed = sum(omission.failed for omission in series.omissions)
    warnings = Counter([code for one in series.measurements.values() for code in one.warnings])
    remarks = [*standing_notes(series.method, caveats), *series.notes]
    if interval and len(scores) < FEWEST_FOR_A_VERDICT:
        remarks.append(
            f"With under {FEWEST_FOR_A_VERDICT} {noun_for([series])}s the interval is not reliable."
        )
    return Cell(
        model=series.model,
        suite=series.suite,
        metric=series.metric,
        score=scale.factor * statistic(*columns),
        interval=interval and (scale.factor * interval[0], scale.factor * interval[1]),
        **attrs.asdict(series.method),
        evidence="per_sample",
        formula=scale.formula,
        provisional=bool(caveats),
        case_count=len(scores),
        expected_case_count=len({case_of[row.id] for row in series.rows}),
        numeric_count=len(series.measurements),
        expected_count=len(series.rows),
        failed_count=failed,
        not_applicable_count=len(series.omissions) - failed,
        warning_counts=dict(sorted(warnings.items())),
        raw_mean=_raw_mean(series),
        notes=tuple(remarks),
        unit=scale.unit,
        lower_is_better=scale.lower_is_better,
        motion=motion,
    )


def plain_mean(scores: Values, video_counts: Values) -> float:
    """The benchmark's mean, in which every video weighs the same."""
    return float(scores @ video_counts / video_counts.sum())


def make_raw_mean(series: VideoScores) -> RawMean:
    return RawMean(
        model=series.model,
        suite=series.suite,
        metric=series.metric,
        raw_mean=_raw_mean(series),
        case_count=len(series.cases.names),
        numeric_count=len(series.measurements),
        expected_count=len(series.rows),
        backend=series.method.backend,
        status=series.method.status,
        variant=series.method.variant,
        title=series.method.title,
    )


def standing_notes(method: Method, caveats: Mapping[str, str]) -> list[str]:
    """What must be said wherever a score of this method is shown."""
    notes = [NOT_COMPARABLE] if method.unofficial else []
    return notes + [f"Provisional: {reason}" for reason in caveats.values()]


def rankings(cells: Iterable[Cell]) -> Iterator[list[Cell]]:
    """Split a leaderboard's cells into the runs of them that were ranked together."""
    for _, members in itertools.groupby(cells, lambda cell: (key_of(cell), cell.stratum)):
        yield list(members)


def _raw_mean(series: VideoScores) -> Raw:
    cases = series.cases

    def mean(values: Iterable[float | None]) -> float:
        own = np.array([np.nan if one is None else one for one in values], np.float64)
        own = own if series.method.status == "official" else cases.mean(own)
        return fmean(own[~np.isnan(own)].tolist())

    raws: list[Any] = [one.raw for one in cases.videos]
    if any(type(raw) is not dict for raw in raws):
        return mean(None if type(raw) is dict else raw for raw in raws)
    parts = {key: [raw.get(key) for raw in raws] for key in sorted(raws[0])}
    return {key: mean(own) for key, own in parts.items() if own.count(None) < len(own)}
