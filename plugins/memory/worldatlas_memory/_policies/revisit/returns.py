"""Finds the frame of a trip that is most like its first view, and judges it."""

from functools import cache

import attrs
import numpy as np

from ..._evidence import Appearance, Array
from ..._images import inside, pixel_grid, resized
from .likeness import Comparison, best_shift, compare
from .trips import NEAR, Trip

_RECOGNIZED = (0.45, 0.65)
"""Likenesses over which a view comes to be known by appearance. Two plain landscapes reach 0.6."""
_STANDS_OUT = (0.15, 0.3)
"""The same for its lead over the least similar view on the way. All of a road looks alike."""
_LEAST_HIDDEN = 0.25
"""The share of a view that must go out of sight for it to have been left."""
_RECEDED = 0.15
"""A view that has shrunk by this share, as the camera backs away, was left as a whole."""
_WAY_BACK = (0.5, 0.75)
"""Shares of the way back, from no credit to full credit."""
_CANDIDATES = 3
"""The most similar views that are aligned in full, besides the closest and the last."""


@attrs.frozen(eq=False)
class Return:
    first: int
    again: int
    """Both are frames."""
    comparison: Comparison
    recognized: float
    """From 0 to 1: how surely appearance alone shows that it is the same view."""
    completed: float
    """From 0 to 1. A smaller trip is an easier test of memory, so it must not score as well."""

    @property
    def score(self) -> float:
        return self.comparison.likeness * self.completed


def find_return(appearance: Appearance, trip: Trip) -> Return | None:
    """None if the view was never left, or neither the motion nor the picture shows a return."""
    frames = appearance.view_frames
    home = int(np.abs(frames - trip.home).argmin())
    thumbnail = appearance.thumbnails[home]
    distance = appearance.distances(frames[home])
    hidden = _hidden(appearance, trip)
    views = [view for view in hidden if frames[view] in trip.window]
    if not views:
        return None
    shifts = {v: best_shift(thumbnail, appearance.thumbnails[v], hidden[v]) for v in hidden}

    @cache
    def compared(view: int) -> Comparison:
        return compare(appearance, (home, view), hidden[view], shifts[view][0])

    by_fit = sorted(hidden, key=lambda view: shifts[view][1])
    best = [view for view in by_fit if view in views][-_CANDIDATES:]
    closest = min(views, key=lambda view: distance[frames[view]])
    found = []
    for view in sorted({*best, closest, views[-1]}):
        comparison = compared(view)
        lead = comparison.likeness - compared(next(v for v in by_fit if v <= view)).likeness
        recognized = min(_ramp(comparison.likeness, _RECOGNIZED), _ramp(lead, _STANDS_OUT))
        farthest = max(distance[trip.start : frames[view] + 1].max(), NEAR / 2)
        # After a full turn or orbit the summed flow stays high, and only appearance tells.
        completed = max(
            _ramp(1 - distance[frames[view]] / farthest, _WAY_BACK),
            _ramp(1 - comparison.gap / farthest, _WAY_BACK) * recognized,
        )
        completed *= _ramp(comparison.seen_again, _WAY_BACK)
        if trip.reach:
            completed *= min(1, farthest / trip.reach)
        if completed:
            found.append(Return(frames[home], frames[view], comparison, recognized, completed))
    return max(found, key=lambda one: one.score, default=None)


def _ramp(value: float, ends: tuple[float, float]) -> float:
    return float(np.interp(value, ends, (0, 1)))


def _hidden(appearance: Appearance, trip: Trip) -> dict[int, Array]:
    """For each view by which the first has been left, the part that was out of sight."""
    height, width = appearance.thumbnails.shape[1:3]
    grid = pixel_grid(appearance.thumbnails[0])
    radii = grid - (width / 2, height / 2) + 0.25  # None is zero.
    found, gone, receded = {}, np.zeros((height, width), bool), False
    views = {int(frame): view for view, frame in enumerate(appearance.view_frames)}
    for frame in range(trip.start + 1, trip.window.stop):
        moved = appearance.path[frame] - appearance.path[trip.start]
        moved = resized(moved, width, height) * np.hypot(width, height)
        gone |= ~inside(grid, grid + moved)
        receded |= np.median((moved * radii).sum(-1) / (radii**2).sum(-1)) <= -_RECEDED
        if frame in views and (gone.mean() >= _LEAST_HIDDEN or receded):
            found[views[frame]] = gone | receded
    return found
