"""Finds where a path comes back to a view that it had left."""

import math
from collections.abc import Iterator

import attrs
import numpy as np

from ..._evidence import Appearance, Array
from .geometry import Sight, gaps, grid, relative, strides

NEAR = math.radians(15)
"""The largest gap between a view and its return: most of the picture is then shared."""
_AWAY = math.radians(10)
"""The least gap that could take a good part of a view out of sight."""
_CLOSED = 1 / 3
"""A return's gap is at most this share of the farthest that the camera went."""
_LEAST_HIDDEN = 0.25
"""The share of a view that must go out of sight for it to have been left."""
_ELSEWHERE = 0.25
"""Depths. After a step this long, say backwards or round a subject, the whole view was left."""
_LEAST_TRAVEL = 0.1
"""Diagonals that the picture itself must move. A file's poses may belie a frozen video."""
_MOST_PLACES = 256
"""First views that are followed up, so that time grows only in step with length."""
_CELLS = (24, 16)
"""Columns and rows of `Return.hidden`."""


@attrs.frozen(eq=False)
class Return:
    first: int
    again: int
    """Both count the evidence's views."""
    hidden: Array
    """Rows x columns: the part of the first view that was out of sight in between."""


def comebacks(poses: Array, depth: float) -> Iterator[tuple[int, list[int]]]:
    """The first pose at each place, with the closest pose of each later visit to it."""
    for first in _places(poses, depth):
        gap = gaps(poses[first], poses[first:], depth)
        farthest = np.maximum.accumulate(gap)
        back = (farthest >= _AWAY) & (gap <= np.minimum(NEAR, _CLOSED * farthest))
        visits = np.flatnonzero(np.diff(back, prepend=False, append=False)).reshape(-1, 2)
        if len(visits):
            yield first, [int(first + start + gap[start:end].argmin()) for start, end in visits]


def find_returns(poses: Array, appearance: Appearance, sight: Sight) -> list[Return]:
    """`poses` has one for each frame."""
    views = poses[appearance.view_frames]
    travel = np.append(0, np.cumsum(appearance.speeds))[appearance.view_frames]
    found = []
    for first, visits in comebacks(views, sight.depth):
        since = first
        for again in visits:
            hidden = _hidden(views[first], views[since:again], sight)
            if hidden.any() and travel[again] - travel[since] >= _LEAST_TRAVEL:
                found.append(Return(first, again, hidden))
                since = again
    return found


def _places(poses: Array, depth: float) -> list[int]:
    """Poses that are not close to an earlier one. A return is compared with the first sight."""
    firsts, new = [], np.ones(len(poses), bool)
    least_wait = len(poses) // _MOST_PLACES + 1
    while new.any():
        firsts.append(int(new.argmax()))
        new &= gaps(poses[firsts[-1]], poses, depth) > NEAR / 2
        new[: firsts[-1] + least_wait] = False
    return firsts


def _hidden(view: Array, away: Array, sight: Sight) -> Array:
    """Empty unless the view was left."""
    points = grid(sight.size, *_CELLS)
    shown = sight.shows(sight.project(points.reshape(-1, 2), relative(view, away)))
    hidden = ~shown.all(axis=0).reshape(points.shape[:2])
    if hidden.mean() >= _LEAST_HIDDEN:
        return np.asarray(hidden)
    return np.full(hidden.shape, strides(view, away).max() >= _ELSEWHERE * sight.depth)
