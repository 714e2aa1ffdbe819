"""Tracks that say nothing of the camera, but that a rigid scene could be bent to explain.

An overlay looks like a sky at infinity. A subject that crosses a camera at rest looks like a near
object in front of one. Epipolar geometry objects to neither, so their place in the frame decides:
the scene is what surrounds the rest.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import cv2
import numpy as np

from .arrays import TINY, Floats, Indices, Mask, lengths, quantile, squared_distances
from .images import fit_homography, transfer
from .scene import Scene
from .tracks import FEWEST_TRACKS, View

_STILL = 0.7  # Pixels: what tracking noise can do.
_CLEARLY = 3  # How many times that a point must go to have moved.
_CONTRAST = 10  # How many times as far as the scene around it a subject must move.
_FASTEST = 0.95  # The quantile of motion that stands for a subject's.
_WOBBLE = (0.25, 4)  # A subject moves more than this quantile of all motion, times this.

_BASELINE = 6  # Keyframes that a pair may be apart.
_CLEAR_MOTION = (0.85, 40 * _STILL)  # The quantile of tracks, and the pixels, that end a pair.

# The scene moves if this share of the points do, and they span more of the picture than the rest.
# Half must then fit one homography, to within a share of their motion.
_MOST, _ONE_MOTION = 0.6, 0.25

# An overlay travels under a share of what this quantile of the scene does, and under some pixels.
_SCENE_QUANTILE, _DRAG, _MOST_DRAG = 0.7, 0.05, 4
_SHOWN = 6 * _STILL  # Pixels that the scene must travel, to show an overlay for what it is.

# Still points surround a subject if they span this share of the picture, and this share of them
# lies lower than its middle.
_SURROUNDS, _BESIDE = 0.7, 0.1
_BAND = (0.05, 0.95)  # The quantiles that bound the moving points.
_GROUND_WIDTH, _GAPS = 0.6, 0.3  # Shares of the picture's width, and of still points in the band.
_RADIAL = (0.8, 0.97)  # In a push, this share moves along rays, with this cosine: within 14°.
_COMPANY = (60, 3)  # A stray has, within these pixels, no more than so many like it.


def without_distractors(keyframes: Sequence[View]) -> list[View]:
    """Drop tracks that stay put while the scene moves, or move while the scene stays put."""
    overlay = _overlay(keyframes)
    keyframes = [view.only(overlay, invert=True) for view in keyframes]
    votes = np.zeros(_id_count(keyframes))
    for _, _, ids, before, after in _pairs(keyframes):
        motion = lengths(after - before)
        foreground = _foreground(before, motion)
        if foreground.any() and _streams(before, after):
            foreground[:] = False
        votes[ids] += _votes(foreground, motion)
    subjects = np.flatnonzero(votes > 0)
    return [view.only(subjects, invert=True) for view in keyframes]


def _id_count(keyframes: Sequence[View]) -> int:
    return max(int(view.ids.max(initial=0)) for view in keyframes) + 1


def _scene_moves(before: Floats, after: Floats) -> bool:
    """Whether the points that move are the scene, rather than a subject or a crowd."""
    motion = lengths(after - before)
    still, moved = motion < _STILL, motion > _CLEARLY * _STILL
    if moved.mean() <= _MOST or _coverage(before, moved) <= _coverage(before, still):
        return False
    tolerance = _ONE_MOTION * float(np.median(motion[moved])) + _STILL
    homography = fit_homography(before[moved], after[moved], tolerance)
    if homography is None:
        return False
    return bool(np.mean(lengths(transfer(homography, before) - after)[moved] < tolerance) > 0.5)


def _streams(before: Floats, after: Floats) -> bool:
    """Whether what moves streams from one point, or to it, across the picture, as in a push.

    With a sky above and an overlay below, such a scene is surrounded by still points too.
    """
    moved = lengths(after - before) > _CLEARLY * _STILL
    points, steps = before[moved], (after - before)[moved]
    if len(points) < 2 * FEWEST_TRACKS:
        return False
    left, right = np.quantile(points[:, 0], _BAND)
    normals = steps[:, ::-1] * (1, -1) / lengths(steps)[:, None]
    focus = np.linalg.lstsq(normals, (normals * points).sum(axis=1), rcond=None)[0]
    rays = points - focus
    cosines = (rays * steps).sum(axis=1) / (lengths(rays) * lengths(steps) + TINY)
    share, cosine = _RADIAL
    return bool(
        right - left > _GROUND_WIDTH * np.ptp(before[:, 0])
        and left < focus[0] < right
        and np.mean(cosines * np.sign(cosines.sum()) > cosine) > share
    )


def _overlay(keyframes: Sequence[View]) -> Indices:
    """Ids of tracks that travel next to nothing in their lives, beside the scene's travel."""
    moving = np.zeros(len(keyframes) - 1, bool)
    for first, second, _, before, after in _pairs(keyframes):
        moving[first:second] |= _scene_moves(before, after)
    count = _id_count(keyframes)
    shifts = np.zeros((count, 2))
    reach, scenes = np.zeros((2, count))
    for (view, later), moves in zip(pairwise(keyframes), moving, strict=True):
        ids, before, after = view.shared(later)
        shifts[ids] += after - before
        reach[ids] = np.maximum(reach[ids], lengths(shifts[ids]))
        if moves and len(ids):
            scenes[ids] += quantile(lengths(after - before), _SCENE_QUANTILE)
    # The scene shows through and around an overlay, and drags its tracks a little.
    still = reach < np.clip(_DRAG * scenes, _STILL, _MOST_DRAG)
    return np.flatnonzero(still & (scenes > _SHOWN))


def subjects_in_turns(scene: Scene) -> Indices:
    """Ids of tracks that move while the solved rotation alone explains the scene around them."""
    votes = np.zeros(_id_count(scene.views))
    for first, second, ids, before, after in _pairs(scene.views):
        turned = scene.lens.rays(before) @ (scene.rotations[first].T @ scene.rotations[second])
        motion = scene.lens.errors(turned, after)
        votes[ids] += _votes(_foreground(before, motion), motion)
    return np.flatnonzero(votes > 0)


def _votes(foreground: Mask, motion: Floats) -> Floats:
    """One pair's say on each track: 1 for a subject, -1 for a moving part of the scene, or 0."""
    votes = foreground * 1.0 if foreground.any() else (motion > _CLEARLY * _STILL) * -1.0
    return np.asarray(votes)


def _pairs(keyframes: Sequence[View]) -> Iterator[tuple[int, int, Indices, Floats, Floats]]:
    """Each keyframe and the first to show clear motion since, with the tracks that they share."""
    share, pixels = _CLEAR_MOTION
    for first, view in enumerate(keyframes[:-1]):
        pair = None
        for second in range(first + 1, min(first + 1 + _BASELINE, len(keyframes))):
            ids, before, after = view.shared(keyframes[second])
            if len(ids) < 2 * FEWEST_TRACKS:
                break
            pair = first, second, ids, before, after
            if quantile(lengths(after - before), share) > pixels:
                break
        if pair:
            yield pair


def _foreground(points: Floats, motion: Floats) -> Mask:
    """The points that move, if those that do not are all around them; otherwise none."""
    # In a slow move, far points are nearly still too, but not so much stiller than the rest.
    limit = max(_STILL, quantile(motion, _FASTEST) / _CONTRAST)
    still, moved = motion < limit, motion > _CLEARLY * limit
    apart = (
        moved.any()
        and still.any()
        and np.median(motion[moved]) > _CONTRAST * np.median(motion[still])
        # A sky is still too, but does not reach down beside the ground.
        and np.mean(points[still, 1] > np.median(points[moved, 1])) > _BESIDE
        and _coverage(points, still) > _SURROUNDS
        and not _is_ground(points, moved, still)
    )
    if not apart:
        return np.zeros(len(motion), bool)
    # A picture that wobbles takes much of a still scene over the limit.
    share, factor = _WOBBLE
    return motion >= max(limit, factor * quantile(motion, share))


def _is_ground(points: Floats, moved: Mask, still: Mask) -> bool:
    """Whether the moving points fill a band from side to side. A crowd would leave gaps."""
    low, high = np.quantile(points[moved], _BAND, axis=0)
    within = ((points > low) & (points < high)).all(axis=1)
    wide = high[0] - low[0] > _GROUND_WIDTH * np.ptp(points[:, 0])
    return bool(wide and (still & within).sum() < _GAPS * within.sum())


def _coverage(points: Floats, chosen: Mask) -> float:
    """The share of the points' convex hull that the chosen ones span, strays apart."""
    (reach, count), some = _COMPANY, points[chosen]
    grouped = some[(squared_distances(some, some) < reach**2).sum(1) > count]
    if len(grouped) < 3:
        return 0.0
    part, whole = (cv2.contourArea(cv2.convexHull(them)) for them in (grouped, points))
    return part / max(whole, 1)
