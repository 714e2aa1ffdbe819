"""The one measure of how much a model moves."""

import math
from collections.abc import Sequence

import numpy as np

from ..reading.video_scores import VideoScores
from .statistics import Values

LESS_MOTION = 0.5
"""A model moves far less than another under this ratio."""
NO_MOTION = 0.002
"""Share of the diagonal a second: a third of what barely moves. Anything less counts as this
much, so that one frozen video cannot decide a ratio, nor the noise of two."""

MOTION_NOTE = (
    "Motion is how far the picture's fastest part moves in a second, in percent of the diagonal."
)


def typical_motion(amounts: Values | Sequence[float]) -> float | None:
    """The geometric mean, so that one fast video cannot hide five frozen ones.

    The ratio of two such means is also the mean of the videos' ratios.
    """
    return math.exp(np.log(np.maximum(amounts, NO_MOTION)).mean()) if len(amounts) else None


def model_motion(series: VideoScores) -> float | None:
    """Videos that were asked for a fixed camera count only if there are no others."""
    videos = series.measurements.values()
    free = [one.motion for one in videos if one.motion is not None and not one.terms.fixed]
    return typical_motion(free or [one.motion for one in videos if one.motion is not None])


def moves_less(ratio: float | None) -> bool:
    return ratio is not None and ratio < LESS_MOTION - 1e-9


def motion_text(amount: float | None) -> str:
    """Three digits, so that a ratio can be checked against its two amounts."""
    if amount is None:
        return "unknown"
    return f"{amount:.{2 if amount < 0.1 else 1 if amount < 1 else 0}%}"


def ratio_text(ratio: float) -> str:
    """A ratio under a half never reads 0.50."""
    if not 0.1 <= ratio < 10:
        return f"{ratio:.2g}" if ratio < 1 else f"{ratio:.0f}"
    return f"{min(ratio, LESS_MOTION - 0.01) if moves_less(ratio) else ratio:.2f}"
