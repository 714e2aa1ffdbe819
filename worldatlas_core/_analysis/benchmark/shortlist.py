"""Finds cases on which two models differ clearly yet typically, by the benchmark's rule."""

from collections.abc import Iterator, Mapping, Sequence

import attrs
import numpy as np

from ..reading.case_scores import Contrast, contrasts
from ..reading.video_scores import VideoScores

_LENGTH = 12
_LEAST_GAP = 0.01
"""Not in the benchmark's rule, which would show a gap of 0.0 when all scores are alike."""
RULE = (
    "Per case, the best and the worst model. With spread = q90 - q10 of all scores: "
    "high >= q65, low <= q35 and gap >= max(0.45 spread, 0.01). Ranked by "
    "(gap - 0.35 (|high - q80| + |low - q20|)) / spread, less 0.35 for each saturated score."
)


@attrs.frozen(eq=False, kw_only=True)
class Candidate:
    """A contrast that meets the rule."""

    contrast: Contrast
    rank_score: float
    distribution: Mapping[str, float]


def shortlist(members: Sequence[VideoScores]) -> list[Candidate]:
    """The best candidates of one group among the cases that name their input."""
    if len(members) < 2 or not members[0].scale.normalizes:
        return []
    found = _candidates(members)
    return sorted(found, key=lambda c: (-c.rank_score, -c.contrast.gap, c.contrast.case))[:_LENGTH]


def _candidates(members: Sequence[VideoScores]) -> Iterator[Candidate]:
    percents = (10, 20, 35, 65, 80, 90)
    values = np.percentile(np.concatenate([one.cases.values for one in members]), percents)
    q = {f"q{percent}": float(value) for percent, value in zip(percents, values, strict=True)}
    spread = max(q["q90"] - q["q10"], 1e-6)
    for one in contrasts(members):
        high, low, gap = one.high.score, one.low.score, one.gap
        clear = high >= q["q65"] and low <= q["q35"] and gap >= max(0.45 * spread, _LEAST_GAP)
        if clear and any(kept.row.input_path for _, kept, _ in one.shown):
            atypical = abs(high - q["q80"]) + abs(low - q["q20"])
            saturated = (high >= 0.9999) + (low <= 0.0001)
            rank_score = (gap - 0.35 * atypical) / spread - 0.35 * saturated
            yield Candidate(contrast=one, rank_score=rank_score, distribution=q)
