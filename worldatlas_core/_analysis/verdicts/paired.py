"""The verdict on one model against another, on one metric."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

import attrs
import numpy as np

from ..means.cells import standing_notes
from ..means.motion import moves_less, ratio_text
from ..means.statistics import FEWEST_FOR_A_VERDICT, Interval, Values, paired_interval
from ..reading.scales import Method
from .lineup import MOSTLY, Lineup, Mask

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
"""This share of the videos cannot move a mean by more than one point."""
_FORMAT_POINTS = 2.0
"""Half the size or frame rate moved a mean of the same videos by up to 1.9 points. Enough videos
would make that significant, so the interval allows for it."""


@attrs.frozen(kw_only=True)
class Change:
    """One video's scores in both runs."""

    sample_id: str
    baseline_score: float
    score: float
    difference: float


@attrs.frozen(kw_only=True)
class Difference(Method):
    """One model against the baseline on one suite and metric. Scores are of the common videos."""

    model: str
    suite: str
    metric: str
    baseline_score: float
    score: float
    difference: float
    interval: Interval | None
    """That of the test. None for too few videos, and for runs of unlike terms."""
    confidence: float
    """The interval's own level, at which those of all metrics hold together 95% of the time."""
    verdict: Verdict
    common_count: int
    better_count: int
    worse_count: int
    lost_count: int
    """Videos that only the baseline has a score for."""
    changed_most: tuple[Change, ...]
    notes: tuple[str, ...]
    unit: str | None = None
    """That of the scores and their difference. None for scores out of 100."""
    lower_is_better: bool = False
    baseline_motion: float | None = None
    motion: float | None = None
    """Geometric means, in shares of the diagonal a second, over the common videos that were not
    asked for a fixed camera. None if they are unknown, or stillness does not flatter the metric."""
    motion_ratio: float | None = None
    """`motion` over `baseline_motion`."""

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
    """Compare the second model of a pair with the first. They have videos in common."""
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
    changes, motions = factor * (new - old), pair.motions(0, 1)
    largest = np.argsort(-np.abs(changes), kind="stable")[:top] if top > 0 and not unlike else ()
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
                sample_id=pair.ids[np.flatnonzero(common)[index]],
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
    )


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
        if verdict == "worse":
            return self._flattered_baseline()
        return (
            self._does_less()
            or self._incomplete(verdict, interval)
            or (self._unearned() if verdict == "better" else None)
        )

    def _flattered_baseline(self) -> _Ruling | None:
        if mark := self.pair.mark(0):
            why = f"{self.pair.members[0].model} {mark} in most videos, so its score is misleading"
            return "not comparable", f"{why}. Choose another baseline."
        return None

    def _does_less(self) -> _Ruling | None:
        pair = self.pair
        before, after = (one.model for one in pair.members)
        old, new = pair.flattered[:, self.common].sum(axis=1)
        if new > old and new - old >= MOSTLY * (self.common & ~pair.fixed[1]).sum():
            return "less motion", self._flattery()
        motions = pair.motions(0, 1)
        if (
            pair.scale.rewards_stillness
            and motions
            and moves_less(ratio := motions[1] / motions[0])
        ):
            why = f"{after} moves only {ratio_text(ratio)} times as much as {before}"
            return "less motion", f"{why}, which inflates its score."
        return None

    def _flattery(self) -> str:
        pair, count = self.pair, self.pair.flattered[1, self.common].sum()
        share = f"{count} of {self.common.sum()} videos"
        return f"{pair.members[1].model} {pair.flattery(1)} in {share}, which inflates its score."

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
            f"{pair.members[1].model} has no score for {lost} of the baseline's {len(old)} videos, "
            "which could change the verdict."
        )

    def _unearned(self) -> _Ruling | None:
        """Why a lead does not count."""
        pair, common = self.pair, self.common
        if pair.mark(1):
            return self._flattered_baseline() or ("less motion", self._flattery())
        old, earned = pair.scores[0, common], pair.unflattered[1, common]
        if pair.flattered[1, common].any() and self.test(old, earned)[0] != "better":
            return "less motion", self._flattery()
        free = common & ~pair.fixed.any(axis=0)
        if pair.scale.rewards_stillness and free.any() and not pair.motions(0, 1):
            why = "Motion is unknown, and a still picture scores well here"
            return "not comparable", f"{why}. Scoring both runs again measures it."
        return None
