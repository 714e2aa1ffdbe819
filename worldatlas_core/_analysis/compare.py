"""Paired comparison of runs with a baseline, on the videos that both scored."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, TypeAlias

import attrs
import numpy as np

from .._contract.errors import UsageError
from .._engine.settings import Config
from .analysis_result import AnalysisResult, announce
from .cells import standing_notes
from .comparability import Scales
from .fairness import different_conditions
from .model_runs import ModelRun, RunLike, listed, open_model_runs
from .motion import (
    ESTIMATED,
    against_the_others,
    comparable,
    movement,
    moves_less,
    ratio_text,
    strict_advice,
)
from .rescoring import Collected, collect
from .statistics import FEWEST_FOR_A_VERDICT, Interval, bootstrap
from .video_scores import VideoScores, common_ids

Verdict: TypeAlias = Literal[
    "better", "worse", "no clear difference", "less motion", "too few videos"
]

_NOISE = 1e-7
"""Points of score that rounding alone accounts for."""


@attrs.frozen(kw_only=True)
class Change:
    """One video's scores in both runs."""

    sample_id: str
    baseline_score: float
    score: float
    difference: float


@attrs.frozen(kw_only=True)
class Difference:
    """One model against the baseline on one suite and metric. Scores are of the common videos."""

    model: str
    suite: str
    metric: str
    baseline_score: float
    score: float
    difference: float
    interval: Interval | None
    verdict: Verdict
    common_count: int
    better_count: int
    worse_count: int
    lost_count: int
    """Videos that only the baseline has a score for."""
    backend: str
    policy: str
    normalization: str
    aggregation: str
    status: str
    variant: str
    changed_most: tuple[Change, ...]
    notes: tuple[str, ...]
    unit: str | None = None
    """That of the scores and their difference. None for scores out of 100."""
    lower_is_better: bool = False
    baseline_motion: float | None = None
    motion: float | None = None
    """Mean shares of the diagonal a frame. None unless stillness flatters the metric."""
    motion_estimated: bool = False
    motion_unknown: bool = False
    """Whether stillness flatters the metric and no video tells which model moves more."""
    motion_ratio: float | None = None
    """How many times as much the model moves as the baseline: the geometric mean over the videos
    that were not asked for a fixed camera."""

    @property
    def dropped(self) -> bool:
        """Whether the model is significantly worse, or moves under half as much."""
        return self.verdict == "worse" or moves_less(self.motion_ratio)


@attrs.frozen(kw_only=True)
class Skipped:
    """A suite and metric of the baseline on which a model cannot be compared with it."""

    model: str
    suite: str
    metric: str
    reason: str


@attrs.frozen(kw_only=True)
class Comparison(AnalysisResult):
    """How some models differ from a baseline."""

    baseline: str
    differences: tuple[Difference, ...]
    skipped: tuple[Skipped, ...]

    @property
    def dropped(self) -> bool:
        """Whether any model is significantly worse than the baseline, or moves far less."""
        return any(one.dropped for one in self.differences)


def compare(
    baseline: RunLike,
    runs: RunLike | Iterable[RunLike],
    *,
    config: Path | str | None = None,
    settings: Mapping[str, Any] | None = None,
    margin: float = 0.0,
    top: int = 3,
) -> Comparison:
    """Compare each run with the baseline, video by video, naming the `top` that changed most.

    A model is better or worse when its whole interval lies more than `margin` points from zero.
    On a metric that has a unit, a point is 1% of the baseline's value.
    """
    if not margin >= 0:
        raise UsageError(f"The margin must be 0 or more, not {margin}.")
    first, *others = sources = open_model_runs([baseline, *listed(runs)])
    for source in sources:
        if source.summary_file is not None:
            raise UsageError(f"{source.location} has only a summary: comparing needs its rows.")
    found = collect(sources, Scales(Config(file=config, overrides=settings)))
    differences, skipped, warnings = [], [], found.warnings
    ours = [one for one in found.series if one.source is first and one.scale.ranked]
    for source in others:
        for before in sorted(ours, key=lambda one: (one.suite, one.metric)):
            after = _counterpart(before, source, found)
            if isinstance(after, str):
                skipped.append(
                    Skipped(
                        model=source.model, suite=before.suite, metric=before.metric, reason=after
                    )
                )
            else:
                differences.append(difference(before, after, margin, top))
                warnings += different_conditions([before, after])
    if not differences:
        reasons = [f"{one.model}, {one.suite}, {one.metric}: {one.reason}." for one in skipped]
        reasons = reasons or [f"{first.model} has no scores."]
        raise UsageError("\n".join(["Nothing can be compared.", *reasons, *found.warnings]))
    warnings += [
        f"{one.suite}, {one.metric}: {one.model} has no score for {one.lost_count} of the "
        "baseline's videos, which are left out."
        for one in differences
        if one.lost_count
    ]
    warnings += [
        f"{one.suite}, {one.metric}: {one.model} may be `better` only because it moves less. "
        "Its motion cannot be compared with the baseline's."
        for one in differences
        if one.verdict == "better" and one.motion_unknown
    ]
    places = {one.key[:2] for one in ours}
    warnings += [
        f"{one.suite}, {one.metric}: the baseline has no score, so {one.model} is not compared."
        for one in found.series
        if one.scale.ranked and one.key[:2] not in places
    ]
    return Comparison(
        baseline=first.model,
        differences=tuple(differences),
        skipped=tuple(skipped),
        warnings=announce(warnings),
    )


def difference(
    before: VideoScores, after: VideoScores, margin: float = 0.0, top: int = 0
) -> Difference:
    """Compare two series of one method that have videos in common."""
    ids = sorted(common_ids([before, after]))
    old, new = before.scores(ids), after.scores(ids)
    factor, sign = before.scale.factor, before.scale.sign
    aggregate = before.scale.aggregation.aggregate
    interval = bootstrap(lambda a, b: factor * (aggregate(b) - aggregate(a)), old, new)
    changes = factor * (new - old)
    # One margin serves metrics of any unit.
    point = 1 if before.scale.unit is None else abs(aggregate(old)) / 100
    found = Difference(
        model=after.model,
        suite=after.suite,
        metric=after.metric,
        baseline_score=factor * aggregate(old),
        score=factor * aggregate(new),
        difference=factor * (aggregate(new) - aggregate(old)),
        interval=interval,
        verdict=_verdict(interval, sign, len(ids), margin * point + _NOISE),
        common_count=len(ids),
        better_count=int((sign * changes > _NOISE).sum()),
        worse_count=int((sign * changes < -_NOISE).sum()),
        lost_count=len(before.measurements) - len(ids),
        **attrs.asdict(after.method),
        changed_most=tuple(
            Change(
                sample_id=ids[index],
                baseline_score=factor * float(old[index]),
                score=factor * float(new[index]),
                difference=float(changes[index]),
            )
            for index in np.argsort(-np.abs(changes), kind="stable")[: max(top, 0)]
            if abs(changes[index]) > _NOISE
        ),
        notes=tuple(standing_notes(after.method, after.scale.normalization.caveats())),
        unit=after.scale.unit,
        lower_is_better=after.scale.lower_is_better,
    )
    if not after.scale.metric.flattered_by_stillness:
        return found
    return _with_motion(found, before.only(ids), after.only(ids))


def _with_motion(found: Difference, before: VideoScores, after: VideoScores) -> Difference:
    estimated = movement(before).estimated or movement(after).estimated
    moved, moves = (movement(one, as_estimates=estimated) for one in (before, after))
    ratio = against_the_others([before, after])[1]
    hidden = moves_less(ratio) and found.verdict in ("better", "no clear difference")
    notes = [*_motion_notes(before, after, ratio), *[ESTIMATED] * estimated]
    return attrs.evolve(
        found,
        verdict="less motion" if hidden else found.verdict,
        baseline_motion=moved.mean,
        motion=moves.mean,
        motion_estimated=estimated,
        motion_unknown=ratio is None and min(moved.free_count, moves.free_count) > 0,
        motion_ratio=ratio,
        notes=(*found.notes, *notes),
    )


def _motion_notes(before: VideoScores, after: VideoScores, ratio: float | None) -> Iterator[str]:
    """Say whom stillness flatters, or why that is not known."""
    pairs = [
        (old, new)
        for old, new in zip(before.measurements.values(), after.measurements.values(), strict=True)
        if not (old.case.fixed_asked or new.case.fixed_asked)
    ]
    if not pairs:
        yield "Motion is not judged, since every video was asked for a fixed camera."
        return
    advice = strict_advice(after.method.policy)
    stopped = sum(new.still and old.motion is not None and not old.still for old, new in pairs)
    if ratio is not None and moves_less(ratio):
        yield (
            f"{after.model} moves only {ratio_text(ratio)} times as much as {before.model}, which "
            f"flatters its score and counts as a drop. {advice}"
        )
    elif ratio is not None and moves_less(1 / ratio):
        yield (
            f"{before.model} moves only {ratio_text(1 / ratio)} times as much as {after.model}, "
            f"which flatters it: a lower score need not mean worse videos. {advice}"
        )
    elif movement(before).barely_moves and movement(after).barely_moves:
        yield f"Both models barely move, so these scores say little. {advice}"
    elif stopped:
        yield (
            f"{after.model} barely moves in {stopped} of {len(pairs)} videos in which "
            f"{before.model} moves, which flatters its score. {advice}"
        )
    if unknown := sum(not comparable(old, new) for old, new in pairs):
        yield (
            f"Motion cannot be compared on {unknown} of {len(pairs)} videos, so stillness may "
            "flatter a score unseen. Scoring both runs again measures it."
        )


def _verdict(interval: Interval | None, sign: int, count: int, margin: float) -> Verdict:
    if interval is None or count < FEWEST_FOR_A_VERDICT:
        return "too few videos"
    least, most = sorted(sign * end for end in interval)
    if least > margin:
        return "better"
    return "worse" if most < -margin else "no clear difference"


def _counterpart(before: VideoScores, source: ModelRun, found: Collected) -> VideoScores | str:
    """The scores of `source` to compare with, or else the reason why it has none."""
    place = (before.suite, before.metric)
    alike = [one for one in found.series if one.source is source and one.key[:2] == place]
    for one in alike:
        if one.method == before.method:
            return one if common_ids([before, one]) else "no video was scored in both runs"
    if alike:
        return f"it has {alike[0].method}, and the baseline has {before.method}"
    for gap in found.unscored:
        if (gap.model, gap.suite) == (source.model, before.suite) and gap.metric in (
            place[1],
            None,
        ):
            return f"nothing was scored: {gap.reason}"
    return "it has no such results"
