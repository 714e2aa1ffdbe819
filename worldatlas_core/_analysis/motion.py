"""How much models move, set against one another: stillness flatters some scores."""

import math
from collections.abc import Sequence
from statistics import fmean

import attrs
import numpy as np

from .statistics import Values
from .video_scores import Measurement, VideoScores

LESS_MOTION = 0.5
"""A model moves far less than another under this ratio."""
NO_MOTION = 1e-4
"""Share of the diagonal a frame: an eighth of what barely moves. Anything less counts as this
much, so that one frozen video cannot decide a ratio, nor the noise of two."""
_MOSTLY = 0.5
"""A model barely moves if this share of its videos do."""
_MEASURED = ""
"""The basis of a measured amount. That of an estimate is the metric that it was made from."""


MOTION_NOTE = (
    "Motion is how far the liveliest part of the picture moves in a frame, out of its diagonal."
)
ESTIMATED = (
    "Motion marked ~ is estimated from results that were stored without it, and is set only "
    "against other estimates."
)


@attrs.frozen(kw_only=True)
class Movement:
    """What is known of one model's motion on some videos."""

    mean: float | None
    estimated: bool
    free_count: int
    """Videos that were not asked for a fixed camera."""
    unknown_count: int
    still_count: int
    """Of the free videos, those whose motion is unknown, and those that barely move."""

    @property
    def barely_moves(self) -> bool:
        known = self.free_count - self.unknown_count
        return known > 0 and self.still_count >= _MOSTLY * known

    def unknown_notes(self) -> list[str]:
        if not self.unknown_count:
            return []
        return [
            f"Motion is unknown for {self.unknown_count} of {self.free_count} videos, so stillness "
            "may flatter this score unseen. Scoring them again measures it."
        ]


def motion_text(amount: float | None, estimated: bool = False) -> str:
    return "unknown" if amount is None else f"{'~' * estimated}{amount:.2%}"


def ratio_text(ratio: float) -> str:
    """Cut rather than rounded, so that a ratio under a half never reads 0.50."""
    if ratio >= 1 - 1e-9:
        return f"{ratio:.2f}" if ratio < 10 else f"{ratio:.0f}"
    return f"{math.floor(ratio * 100 + 1e-9) / 100:.2f}" if ratio >= 0.01 else f"{ratio:.1g}"


def strict_advice(policy: str) -> str:
    return "Watch the videos" + (
        "." if policy == "strict" else ", and score with --policies strict."
    )


def movement(series: VideoScores, *, as_estimates: bool = False) -> Movement:
    """`as_estimates` makes the mean one that compares with that of an older run."""
    videos = series.measurements.values()
    found = (one.estimate.amount if as_estimates and one.estimate else one.motion for one in videos)
    amounts = [amount for amount in found if amount is not None]
    free = [one for one in videos if not one.case.fixed_asked]
    return Movement(
        mean=fmean(amounts) if amounts else None,
        estimated=any(one.estimate and one.measured_motion is None for one in videos),
        free_count=len(free),
        unknown_count=sum(one.motion is None for one in free),
        still_count=sum(one.still for one in free),
    )


def moves_less(ratio: float | None) -> bool:
    return ratio is not None and ratio < LESS_MOTION - 1e-9


def comparable(first: Measurement, second: Measurement) -> bool:
    """Whether two videos' motion is known on one basis."""
    if first.measured_motion is not None and second.measured_motion is not None:
        return True
    return bool(
        first.estimate and second.estimate and first.estimate.basis == second.estimate.basis
    )


def motion_ratios(members: Sequence[VideoScores]) -> Values:
    """Entry (i, j) is how many times as much model i moves as model j. NaN if that is unknown.

    It is the geometric mean of the ratios of the videos that both have, so each video counts
    alike, as it does in the score. A ratio of means would let one fast video hide five frozen
    ones. An estimate is set only against an estimate that was made in the same way.
    """
    tables = _log_amounts(members)
    ratios = np.full((len(members), len(members)), np.nan)
    for index in range(len(members)) if tables else ():
        gaps, *estimated = (table[index] - table for table in tables)
        for other in estimated:
            gaps = np.where(np.isnan(gaps), other, gaps)
        counts = np.isfinite(gaps).sum(axis=1)
        paired = counts > 0
        ratios[index, paired] = np.exp(np.nansum(gaps[paired], axis=1) / counts[paired])
    return ratios


def against_the_others(members: Sequence[VideoScores]) -> list[float | None]:
    """Each model's median ratio to the others."""
    ratios = motion_ratios(members)
    np.fill_diagonal(ratios, np.nan)
    known = (np.log(row[np.isfinite(row)]) for row in ratios)
    return [math.exp(np.median(logs)) if len(logs) else None for logs in known]


def _log_amounts(members: Sequence[VideoScores]) -> list[Values]:
    """For each basis, the measured one first, a table of models by videos."""
    names = dict.fromkeys(name for series in members for name in series.measurements)
    columns = {name: column for column, name in enumerate(names)}
    tables: dict[str, Values] = {}

    def table(basis: str) -> Values:
        if basis not in tables:
            tables[basis] = np.full((len(members), len(columns)), np.nan)
        return tables[basis]

    for row, series in enumerate(members):
        for name, one in series.measurements.items():
            if one.case.fixed_asked:
                continue
            if one.measured_motion is not None:
                table(_MEASURED)[row, columns[name]] = one.measured_motion
            if one.estimate:
                table(one.estimate.basis)[row, columns[name]] = one.estimate.amount
    return [np.log(np.maximum(tables[basis], NO_MOTION)) for basis in sorted(tables)]
