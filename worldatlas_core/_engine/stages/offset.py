"""Tells from the opening frames whether a prediction and its true video are out of step or stride.

An offset is a true frame's number less that of its predicted frame. Each offset is judged by the
first frames that the two files share under it, before a model's own errors have grown. So a model
that starts right and then falls behind is in step.
"""

import math
from collections.abc import Iterator
from itertools import islice, pairwise, starmap, takewhile
from statistics import fmean
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..._contract.errors import SampleError
from ..._contract.samples import Frame, FrameWindow
from .schedule import Schedule, picked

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
_STRIDE_PAIRS = 8
"""Pairs by which a stride is judged."""
_MOST_STRIDE = 12
"""The longest stride that is searched for: 2 or 2.5 frames a second out of 24 or 30."""


def check_in_step(
    ours: Iterator[_Thumbnail],
    theirs: Iterator[_Thumbnail],
    window: FrameWindow,
    schedule: Schedule,
) -> None:
    """Given both videos from their first frames, raise `SampleError` if another offset fits."""
    # Both are thinned to the lower of their rates, at which the frames are counted below.
    unit = max(round(1 / schedule.ratio), 1)
    start, phase = divmod(schedule.start, unit)
    true_start = math.floor(schedule.true_start / (unit * schedule.ratio) + 1e-6)
    offset = true_start - start
    ours = islice(ours, phase, None, unit)
    theirs = picked(theirs, schedule.true_frames(phase - offset * unit, unit))

    def true_frame(number: int) -> int:
        return schedule.true_frame(phase + (number - offset) * unit)

    p0, t0 = _first_pair(offset)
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
    remedy = f"frames.gt_start={true_frame(start + best)}"
    if start + best < 0 or schedule.start != window.start:
        first = max(start, -best)
        remedy = (
            f"frames.start={phase + first * unit} and frames.gt_start={true_frame(first + best)}"
        )
    step = max(starmap(_distance, pairwise(wanted[max(0, t0 - 1) :])))
    if error - errors[best] <= _LAG * step:  # The model's own speed could explain it.
        table = ahead if best >= 0 else behind[:, :-1]
        nearest = table[: abs(best) + 2 * _OPENING].argmin(axis=0)
        if (np.diff(nearest) != 1).any() or (best < offset and window.gt_start is not None):
            return
        if best < offset:
            remedy += f", or frames.gt_start={true_frame(true_start)} if it is the model that lags"
    shift = abs(best - offset)
    raise SampleError(
        f"the videos are out of step by {shift} frame{'s' * (shift > 1)}: frame "
        f"{phase + p * unit} of the prediction shows frame {true_frame(t)} of the ground truth. "
        f"Set {remedy}"
    )


def check_stride(
    ours: Iterator[_Thumbnail],
    theirs: Iterator[_Thumbnail],
    window: FrameWindow,
    schedule: Schedule,
    frame_count: int,
    true_count: int,
) -> None:
    """Raise `SampleError` if the prediction follows the true video at another stride.

    A stride is tried only if the true video is long enough for it, so most pairs cost nothing.
    """
    usual, last = schedule.ratio, window.start + (frame_count - 1) * window.stride

    def true_frame(ratio: float, frame: int) -> int:
        origin = ratio * window.start if window.gt_start is None else window.gt_start
        return round(origin + ratio * (frame - window.start))

    ratios = range(1, _MOST_STRIDE + 1)
    if not (others := [r for r in ratios if r != usual and true_frame(r, last) < true_count]):
        return
    frames = range(window.start, last + 1)[:_STRIDE_PAIRS]
    own = [*islice(ours, frames.start, frames.stop)]
    true = [*islice(theirs, true_frame(max(usual, *others), frames.stop - 1) + 2)]

    def error(ratio: float, late: int = 0) -> float:
        partners = picked(true, (true_frame(ratio, frame) + late for frame in frames))
        return fmean([*map(_distance, own, partners)] or [math.inf])

    # A frozen or a slow model is nearer to a shorter stride, and yet follows none.
    rival = min(error(usual), error(0)) - _SAME
    spanning = [r for r in others if true_frame(r, last + window.stride) >= true_count]
    best, nearest = min(spanning, key=error, default=usual), min(others, key=error)
    if error(best) >= min(rival, _CLEARLY * error(nearest) + _SAME):
        best = nearest  # The lengths do not suggest it, so it must be evident.
        is_ahead = error(best, late=1) < error(best)  # As a fast model is, from the start.
        if error(best) > _MATCH or _CLEARLY * error(best) >= rival or is_ahead:
            return
    remedy = f"frames.gt_stride={best * window.stride}"
    if (usual * window.stride) % 1 == 0:
        remedy += f", or frames.gt_stride={usual * window.stride:g} if it is the model's own speed"
    raise SampleError(
        f"the prediction seems to move on by {best} ground-truth frame{'s' * (best > 1)} in each "
        f"of its own, and not by {usual:.3g}. Set {remedy}"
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


def thumbnail(frame: Frame) -> _Thumbnail:
    """Small, grey, and of mean 0 and variance 1, so that a shift in colour does not count."""
    import cv2

    grey = cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY)
    small = cv2.resize(grey, _SIZE, interpolation=cv2.INTER_AREA).astype(np.float32)
    return np.asarray((small - small.mean()) / max(float(small.std()), _FLAT), np.float32)


def _distance(one: _Thumbnail, other: _Thumbnail) -> float:
    """One less their correlation: 0 for equal pictures, and 1 for unrelated ones."""
    return float(np.mean(np.square(one - other))) / 2
