"""Finds cases on which two models differ clearly yet typically, by the benchmark's rule."""

from collections.abc import Iterator, Mapping, Sequence

import attrs
import numpy as np

from ..reading.video_scores import VideoKey, VideoScores

_LENGTH = 12
_LEAST_GAP = 0.01
"""Not in the benchmark's rule, which would show a gap of 0.0 when all scores are alike."""
RULE = (
    "Per sample, the best and the worst model. With spread = q90 - q10 of all scores: "
    "high >= q65, low <= q35 and gap >= max(0.45 spread, 0.01). Ranked by "
    "(gap - 0.35 (|high - q80| + |low - q20|)) / spread, less 0.35 for each saturated score."
)


@attrs.frozen(eq=False, kw_only=True)
class Candidate:
    """One sample, with the series of its best and its worst model."""

    sample_id: str
    high: VideoScores
    low: VideoScores
    gap: float
    rank_score: float
    distribution: Mapping[str, float]

    def key(self, side: VideoScores) -> VideoKey:
        return (side.source, side.suite, self.sample_id)


def shortlist(members: Sequence[VideoScores]) -> list[Candidate]:
    """The best candidates of one group among the samples that name their input."""
    if len(members) < 2 or not members[0].scale.normalizes:
        return []
    found = _candidates(members)
    return sorted(found, key=lambda one: (-one.rank_score, -one.gap, one.sample_id))[:_LENGTH]


def _candidates(members: Sequence[VideoScores]) -> Iterator[Candidate]:
    percents = (10, 20, 35, 65, 80, 90)
    values = np.percentile(np.concatenate([one.scores() for one in members]), percents)
    q = {f"q{percent}": float(value) for percent, value in zip(percents, values, strict=True)}
    spread = max(q["q90"] - q["q10"], 1e-6)
    for name in set().union(*(one.measurements for one in members)):
        order = sorted(
            (one for one in members if name in one.measurements),
            key=lambda one: one.measurements[name].score,
        )
        worst, best = order[0].measurements[name], order[-1].measurements[name]
        high, low, gap = best.score, worst.score, best.score - worst.score
        clear = high >= q["q65"] and low <= q["q35"] and gap >= max(0.45 * spread, _LEAST_GAP)
        if clear and (best.row.input_path or worst.row.input_path):
            atypical = abs(high - q["q80"]) + abs(low - q["q20"])
            saturated = (high >= 0.9999) + (low <= 0.0001)
            yield Candidate(
                sample_id=name,
                high=order[-1],
                low=order[0],
                gap=gap,
                rank_score=(gap - 0.35 * atypical) / spread - 0.35 * saturated,
                distribution=q,
            )
