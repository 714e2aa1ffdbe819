"""The verdict on one model against another, on one metric."""

import math
from collections.abc import Sequence
from typing import Literal, TypeAlias

import attrs
import numpy as np

from ..means.cells import standing_notes
from ..means.statistics import FEWEST_FOR_A_VERDICT, Interval, Values, paired_interval
from ..reading.scales import Method
from ..reading.video_scores import noun_for
from .doing_less import Shortfall, earned, flattery, motion_ratio, shortfall
from .lineup import Lineup, Mask

Verdict: TypeAlias = Literal[
    "better",
    "worse",
    "no clear difference",
    "less motion",
    "incomplete",
    "too few videos",
    "not comparable",
]
_Ruling: TypeAlias = tuple[Verdict, str]
"""A verdict that replaces the test's, and why."""

_NOISE = 1e-7
"""Points of score that rounding alone accounts for."""
_FEW_LOST = 0.01
"""This share of the cases cannot move a mean by more than one point."""
_FORMAT_POINTS = 2.0
"""Half the size or frame rate moved a mean of the same videos by up to 1.9 points. Enough videos
would make that significant, so the interval allows for it."""


@attrs.frozen(kw_only=True)
class Change:
    """One case's scores in both runs."""

    sample_id: str
    """The id of its video or, if a run has several, its name."""
    baseline_score: float
    score: float
    difference: float


@attrs.frozen(kw_only=True)
class Difference(Method):
    """One model against the baseline on one suite and metric. Scores are of the common cases."""

    model: str
    suite: str
    metric: str
    baseline_score: float
    score: float
    difference: float
    interval: Interval | None
    """That of the test. None for too few cases, and for runs of unlike terms."""
    confidence: float
    """The interval's own level, at which those of all metrics hold together 95% of the time."""
    verdict: Verdict
    common_count: int
    """The cases that both have a score for. The next three count cases too."""
    better_count: int
    worse_count: int
    lost_count: int
    """Those that only the baseline has a score for."""
    changed_most: tuple[Change, ...]
    notes: tuple[str, ...]
    unit: str | None = None
    """That of the scores and their difference. None for scores out of 100."""
    lower_is_better: bool = False
    baseline_motion: float | None = None
    motion: float | None = None
    """Geometric means over the common cases, in shares of the diagonal a second. None if they are
    unknown, or stillness does not flatter the metric."""
    motion_ratio: float | None = None
    """`motion` over `baseline_motion`."""
    baseline_video_count: int | None = None
    video_count: int | None = None
    """The videos that the common cases have in each run."""

    @property
    def noun(self) -> str:
        """What `common_count` counts: each `video`, unless a `case` has several."""
        counts = {self.baseline_video_count, self.video_count}
        return "case" if counts - {self.common_count, None} else "video"

    @property
    def dropped(self) -> bool:
        return self.verdict in ("worse", "less motion", "incomplete")


def difference(
    pair: Lineup,
    confidence: float,
    *,
    unlike: Sequence[str] = (),
    margin: float = 0.0,
    top: int = 0,
) -> Difference:
    """Compare the second model of a pair with the first. They have cases in common."""
    after, scale, common = pair.members[1], pair.scale, pair.scored[0] & pair.scored[1]
    old, new = pair.scores[:, common]
    factor, aggregate = scale.factor, scale.aggregation.aggregate
    # One margin serves metrics of any unit.
    point = 1 if scale.unit is None else abs(aggregate(old)) / 100
    allowance = _FORMAT_POINTS * point * np.mean(np.abs(np.diff(pair.formats[:, common].T)) > 0)
    judge = _Judge(pair, common, confidence, margin * point + _NOISE, float(allowance))
    verdict, interval = ("not comparable", None) if unlike else judge.test(old, new)
    notes = list(unlike)
    if not unlike and (ruling := judge.ruling(verdict, interval)):
        verdict, notes = ruling[0], [ruling[1]]
    if interval and allowance:
        notes.append("The interval is widened, since the sizes or frame rates differ.")
    changes, motions = factor * (new - old), _motions(pair)
    labels = _labels(pair, common) if top > 0 and not unlike else []
    largest = sorted(range(len(labels)), key=lambda n: (-abs(changes[n]), labels[n]))[:top]
    return Difference(
        model=after.model,
        suite=after.suite,
        metric=after.metric,
        baseline_score=factor * aggregate(old),
        score=factor * aggregate(new),
        difference=factor * (aggregate(new) - aggregate(old)),
        interval=interval,
        confidence=confidence,
        verdict=verdict,
        common_count=len(old),
        better_count=int((scale.sign * changes > _NOISE).sum()),
        worse_count=int((scale.sign * changes < -_NOISE).sum()),
        lost_count=int(pair.scored[0].sum()) - len(old),
        **attrs.asdict(after.method),
        changed_most=tuple(
            Change(
                sample_id=labels[index],
                baseline_score=factor * float(old[index]),
                score=factor * float(new[index]),
                difference=float(changes[index]),
            )
            for index in largest
            if abs(changes[index]) > _NOISE
        ),
        notes=(*notes, *standing_notes(after.method, scale.normalization.caveats())),
        unit=scale.unit,
        lower_is_better=scale.lower_is_better,
        baseline_motion=motions[0] if motions else None,
        motion=motions[1] if motions else None,
        motion_ratio=motions[1] / motions[0] if motions else None,
        baseline_video_count=int(pair.video_counts[0, common].sum()),
        video_count=int(pair.video_counts[1, common].sum()),
    )


def _motions(pair: Lineup) -> list[float]:
    if math.isnan(motion_ratio(pair, 1)):
        return []
    both = ~np.isnan(pair.log_motion).any(axis=0)
    return [math.exp(own[both].mean()) for own in pair.log_motion]


def _labels(pair: Lineup, common: Mask) -> list[str]:
    after = pair.members[1]
    ids = {after.case_of[name]: name for name in after.measurements}
    cases = (
        (pair.cases[n], pair.video_counts[:, n].max()) for n in np.flatnonzero(common).tolist()
    )
    return [ids[case] if count == 1 else case for case, count in cases]


@attrs.frozen
class _Judge:
    """Tests a change, and says when the test's verdict cannot stand."""

    pair: Lineup
    common: Mask
    confidence: float
    margin: float
    allowance: float
    """How far sizes and frame rates alone may move the mean."""

    def test(self, old: Values, new: Values) -> tuple[Verdict, Interval | None]:
        if len(old) < FEWEST_FOR_A_VERDICT:
            return "too few videos", None
        scale = self.pair.scale
        ends = paired_interval(scale.aggregation, old, new, self.confidence)
        interval = scale.factor * ends[0] - self.allowance, scale.factor * ends[1] + self.allowance
        least, most = sorted(scale.sign * end for end in interval)
        if least > self.margin:
            return "better", interval
        return "worse" if most < -self.margin else "no clear difference", interval

    def ruling(self, verdict: Verdict, interval: Interval | None) -> _Ruling | None:
        old, new = shortfall(self.pair, 0), shortfall(self.pair, 1)
        alike = old and new and old.mark == new.mark
        if old and (verdict == "worse" or (alike and verdict == "better")):
            remedy = old.remedy or "Choose another baseline."
            return "not comparable", f"{old.why}, so its score is misleading. {remedy}"
        if verdict == "worse":
            return None
        if new and not alike:
            return _inflated(new)
        return self._incomplete(verdict, interval) or (
            self._unearned() if verdict == "better" else None
        )

    def _incomplete(self, verdict: Verdict, interval: Interval | None) -> _Ruling | None:
        pair, expected = self.pair, self.pair.scored[0]
        old, new = pair.scores[:, expected]
        if not (lost := int(np.isnan(new).sum())):
            return None
        holds = self.test(old, np.nan_to_num(new, nan=pair.worst))[0] == verdict
        if holds and interval and verdict == "no clear difference":
            # A few bad scores widen the test's interval as much as they move it, so it misses them.
            share = lost / len(old)
            sway = 100 * share if pair.scale.normalizes else np.inf
            holds = share <= _FEW_LOST or sway <= max((interval[1] - interval[0]) / 2, self.margin)
        if holds and interval:
            return None
        return "incomplete", (
            f"{pair.members[1].model} has no score for {lost} of the baseline's {len(old)} "
            f"{noun_for(pair.members)}s, which could change the verdict."
        )

    def _unearned(self) -> _Ruling | None:
        """Why a lead does not count."""
        pair, common = self.pair, self.common
        old, new = pair.scores[0, common], earned(pair)[1, common]
        if pair.flattered[1, common].any() and self.test(old, new)[0] != "better":
            return _inflated(flattery(pair, 1))
        if pair.scale.rewards_stillness and math.isnan(motion_ratio(pair, 1)):
            why = "Motion is unknown or measured in two ways, and a still picture scores well here"
            return "not comparable", f"{why}. Scoring both runs again measures it."
        return None


def _inflated(less: Shortfall) -> _Ruling:
    return less.verdict, f"{less.why}, which inflates its score. {less.remedy}".strip()
