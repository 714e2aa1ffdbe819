"""Tracks that say nothing of the camera, but that a rigid scene could be bent to explain.

An overlay looks like a sky at infinity. A subject that crosses a camera at rest looks like a near
object in front of one. Epipolar geometry objects to neither, so their place in the frame decides:
the scene is what surrounds the rest.
"""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from .arrays import Floats, Indices, Mask, lengths
from .scene import Scene
from .tracks import FEWEST_TRACKS, View

_STILL = 0.7  # Pixels.
_BASELINE = 6  # Keyframes.


def overlay_and_subjects(keyframes: Sequence[View]) -> Indices:
    """Ids of tracks that stay put while the scene moves, or move while the scene stays put."""
    subjects, stuck, moving = ([np.empty(0, np.int32)] for _ in range(3))
    for _, _, ids, before, after in _pairs(keyframes):
        motion = lengths(after - before)
        moved = motion > 3 * _STILL
        if moved.mean() > 0.25 and _coverage(before, moved) > 0.6:
            stuck.append(ids[motion < _STILL])
            moving.append(ids[moved])
        else:
            subjects.append(ids[_foreground(before, motion)])
    overlay = np.setdiff1d(np.concatenate(stuck), np.concatenate(moving))
    return np.union1d(overlay, np.concatenate(subjects))


def subjects_in_turns(scene: Scene) -> Indices:
    """Ids of tracks that move while the solved rotation alone explains the scene around them."""
    subjects = [np.empty(0, np.int32)]
    for first, second, ids, before, after in _pairs(scene.views):
        turned = scene.lens.rays(before) @ (scene.rotations[first].T @ scene.rotations[second])
        subjects.append(ids[_foreground(before, scene.lens.errors(turned, after))])
    return np.unique(np.concatenate(subjects))


def _pairs(keyframes: Sequence[View]) -> Iterator[tuple[int, int, Indices, Floats, Floats]]:
    """Each keyframe and a later one that still has many of its tracks, with those tracks."""
    for first, view in enumerate(keyframes[:-1]):
        for second in range(min(first + _BASELINE, len(keyframes) - 1), first, -1):
            ids, before, after = view.shared(keyframes[second])
            if len(ids) >= max(0.4 * len(view.ids), 2 * FEWEST_TRACKS):
                yield first, second, ids, before, after
                break


def _foreground(points: Floats, motion: Floats) -> Mask:
    """The points that move, if those that do not are all around them; otherwise none."""
    still, moved = motion < _STILL, motion > 3 * _STILL
    apart = moved.any() and still.mean() > 0.25 and _coverage(points, still) > 0.85
    # In a slow move, far points are nearly still too, but others lie in between.
    return ~still & (apart and np.median(motion[moved]) > 20 * np.median(motion[still]))


def _coverage(points: Floats, chosen: Mask) -> float:
    """The share of the points' convex hull that the chosen ones span, strays apart."""
    near = lengths(points[chosen, None] - points[chosen]) < 60
    grouped = points[chosen][near.sum(axis=1) > 3]
    if len(grouped) < 3:
        return 0.0
    part, whole = (cv2.contourArea(cv2.convexHull(some)) for some in (grouped, points))
    return part / max(whole, 1)
