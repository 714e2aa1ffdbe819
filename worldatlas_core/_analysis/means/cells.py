"""A leaderboard's entries: one model's score on one suite and metric."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from statistics import fmean
from typing import Any, Literal

import attrs

from ..._contract.results import Raw
from ..._io.benchmark.reports import NOT_COMPARABLE
from ..reading.scales import Method
from ..reading.video_scores import GroupKey, VideoScores
from .motion import model_motion
from .statistics import FEWEST_FOR_A_VERDICT, Interval, bootstrap


@attrs.frozen(kw_only=True)
class Cell(Method):
    """One model on one suite and metric."""

    model: str
    suite: str
    metric: str
    score: float
    """From 0 to 100, unless there is a `unit`."""
    interval: Interval | None = None
    """The 95% bootstrap interval. None for a historical cell or a single video."""
    rank: int | None = None
    """Its place among the cells that share its suite, metric and method, if it has one."""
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
    """Its videos' typical motion, as a share of the diagonal a second, if stillness flatters it."""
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
    """Videos that only other models have a score for. In its rank they count as the worst."""
    incomplete: bool = False
    """Whether those cost it a place."""
    comparable: bool = True
    """False if the models of its ranking were measured on unlike terms. `notes` says how."""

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


def make_cell(series: VideoScores) -> Cell:
    """A cell that is yet to be set against the others."""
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
        motion=model_motion(series),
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


def rankings(cells: Iterable[Cell]) -> Iterator[list[Cell]]:
    """Split a leaderboard's cells into the runs of them that were ranked together."""
    for _, members in itertools.groupby(cells, lambda cell: (key_of(cell), cell.stratum)):
        yield list(members)


def _raw_mean(series: VideoScores) -> Raw:
    raws: list[Any] = [one.raw for one in series.measurements.values()]
    numbers = [raw for raw in raws if not isinstance(raw, dict)]
    if numbers:
        return fmean(numbers)
    parts = {key: [raw[key] for raw in raws if raw.get(key) is not None] for key in raws[0]}
    return {key: fmean(values) for key, values in sorted(parts.items()) if values}
