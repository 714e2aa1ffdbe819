"""The motion that results store, and its one value for a run."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ..._contract.evidence import Motion
from ..._contract.results import Row
from ..._contract.samples import USUAL_FPS, VideoInfo
from ..plain_data import is_finite

LEAST_MOTION = USUAL_FPS * Motion.least(VideoInfo(1, 1, 2, 2))
"""Share of the diagonal a second, under which a video barely moves."""
NO_MOTION = LEAST_MOTION / 3
"""In a mean, anything less counts as this much, so that one frozen video cannot decide it."""


def a_second(amount: Any, video: VideoInfo | None) -> float | None:
    """A stored amount, which is for a pair of frames, as a share of the diagonal a second."""
    if not is_finite(amount):
        return None
    return float(amount * (video.rate if video else USUAL_FPS))


def motion_of(row: Row) -> float | None:
    """Every result that has the amount has the same."""
    for result in row.metrics.values():
        if (amount := result.details.get("motion")) is not None:
            return a_second(amount, row.video)
    return None


def run_motion(rows: Iterable[Row], case_of: Mapping[str, str]) -> float | None:
    return typical_motion((case_of[row.sample_id], motion_of(row)) for row in rows)


def typical_motion(videos: Iterable[tuple[str, float | None]]) -> float | None:
    """Of each video's case and motion, the geometric mean in which all cases weigh the same.

    So one fast video cannot hide five frozen ones.
    """
    known = [one for one in videos if one[1] is not None]
    if not known:
        return None
    cases, amounts = zip(*known, strict=True)
    counts = Counter(cases)
    weights = [1 / counts[case] for case in cases]
    return math.exp(np.average(np.log(np.maximum(amounts, NO_MOTION)), weights=weights))
