"""Tells from the opening frames whether a prediction and its true video are out of step.

An offset is a true frame's number less that of its predicted frame. Each offset is judged by the
first frames that the two files share under it, before a model's own errors have grown. So a model
that starts right and then falls behind is in step.
"""

from collections.abc import Iterator
from itertools import islice, pairwise, starmap, takewhile
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..._contract.errors import SampleError
from ..._contract.samples import Frame, FrameWindow

_Thumbnail: TypeAlias = NDArray[np.float32]

_SIZE = (96, 64)
"""Pixels. At this size blur and compression hardly count, and one frame's motion still does."""
_FLAT = 2.0
"""Grey levels. A picture with less contrast is not stretched, since that would leave noise."""
_REACH = 1000
"""The most conditioning frames that are searched for, since the true video may be very long."""
_OPENING = 3
"""Frames that must agree on an offset which a slow or a fast model could also explain."""
_SAME = 0.0005
"""The distance between a frame and its own compressed copy."""
_MATCH = 0.15
"""The largest distance at which a predicted frame still shows a true frame."""
_CLEARLY = 2.0
"""Another offset must make the distance this many times smaller."""
_LAG = 1.5
"""How far off a slow or a fast model may be at its first frame, in units of the distance between
consecutive true frames."""
_STALLED = 0.25
"""A prediction has not begun to move if its frames differ by less than this share of its error."""


def check_in_step(predicted: Iterator[Frame], true: Iterator[Frame], window: FrameWindow) -> None:
    """Given both videos from their first frames, raise `SampleError` if another offset fits."""
    offset = window.true_start - window.start
    p0, t0 = _first_pair(offset)
    ours, theirs = map(_thumbnail, predicted), map(_thumbnail, true)
    own, wanted = [*islice(ours, p0 + _OPENING)], [*islice(theirs, t0 + _OPENING)]
    if len(own) <= p0 or len(wanted) <= t0 or (error := _distance(own[p0], wanted[t0])) <= _SAME:
        return
    limit = _CLEARLY * error
    ahead = _distances(wanted, theirs, own[:_OPENING], limit)
    behind = _distances(own, ours, [*wanted[:_OPENING], own[p0]], limit)
    errors = {-p: one for p, one in enumerate(behind[:, 0])} | dict(enumerate(ahead[:, 0]))
    best = min(errors, key=errors.__getitem__)
    if errors[best] > _MATCH or error <= _CLEARLY * errors[best] + _SAME:
        return
    if any(errors[one] > limit for one in range(*sorted([offset, best]))):
        return  # The view leaves and comes back.
    p, t = _first_pair(best)
    if p - p0 > 1 and behind[p - 1, -1] < _STALLED * error:
        return  # The model waits before it moves, and conditioning frames do not.
    remedy = f"frames.gt_start={window.start + best}"
    if window.start + best < 0:
        remedy = f"frames.start={-best} and frames.gt_start=0"
    step = max(starmap(_distance, pairwise(wanted[max(0, t0 - 1) :])))
    if error - errors[best] <= _LAG * step:  # The model's own speed could explain it.
        table = ahead if best >= 0 else behind[:, :-1]
        nearest = table[: abs(best) + 2 * _OPENING].argmin(axis=0)
        if (np.diff(nearest) != 1).any() or (best < offset and window.gt_start is not None):
            return
        if best < offset:
            remedy += f", or frames.gt_start={window.start} if it is the model that lags"
    shift = abs(best - offset)
    raise SampleError(
        f"the videos are out of step by {shift} frame{'s' * (shift > 1)}: frame {p} of the "
        f"prediction shows frame {t} of the ground truth. Set {remedy}"
    )


def _first_pair(offset: int) -> tuple[int, int]:
    return max(0, -offset), max(0, offset)


def _distances(
    opening: list[_Thumbnail], rest: Iterator[_Thumbnail], targets: list[_Thumbnail], limit: float
) -> NDArray[np.float64]:
    """Frames x targets. It ends where the video has left every target by more than `limit`."""

    def row(frame: _Thumbnail) -> list[float]:
        return [_distance(frame, target) for target in targets]

    later = takewhile(lambda one: min(one) <= limit, map(row, islice(rest, _REACH)))
    return np.array([*map(row, opening), *later])


def _thumbnail(frame: Frame) -> _Thumbnail:
    """Small, grey, and of mean 0 and variance 1, so that a shift in colour does not count."""
    import cv2

    grey = cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY)
    small = cv2.resize(grey, _SIZE, interpolation=cv2.INTER_AREA).astype(np.float32)
    return np.asarray((small - small.mean()) / max(small.std(), _FLAT), np.float32)


def _distance(one: _Thumbnail, other: _Thumbnail) -> float:
    """One less their correlation: 0 for equal pictures, and 1 for unrelated ones."""
    return float(np.mean(np.square(one - other))) / 2
