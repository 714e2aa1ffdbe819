"""Finds the tracks of one frame in the next.

The search is Bouguet's (2001), "Pyramidal implementation of the affine Lucas Kanade feature
tracker". The check is that of Kalal et al. (2010), "Forward-backward error".
"""

import math

import attrs
import cv2
import numpy as np

from .arrays import Floats, Image, Indices, Mask, lengths, nearest, quantile
from .images import Picture, fit_homography, transfer
from .patches import RADIUS, Patches
from .tracks import FEWEST_TRACKS

_MATCH = 0.8  # The correlation with its patch below which a track ends,
FRESH = 0.92  # and below which it takes a new patch.
_RETRY = 0.88  # What a second try must reach.
_GROW = 0.85  # What one with the epipolar geometry on its side must reach.
_NEIGHBOURS = 7  # Tracks whose median step is the local one.
_LEVELS = 3  # Halvings of the picture in a wide search, which reaches some 60 pixels.
_CALM = 3.0  # Pixels of surprise under which the next search begins with one halving,
_AS_BEFORE = 0.93  # and the share of the last survival that it must then reach.
_STRAY = 4.0  # Pixels by which a step may differ from those of its neighbours.
_NEARLY_ALL = 0.95  # The quantile of the tracks that surprise is measured on.
_SURE = 0.97  # A correlation above which a track that is where it was expected needs no check.
_HOME = 1.5  # Pixels within which the way back must end.
_LONG_STEP = (0.6, 0.3)  # Descriptors are tried under this survival, with under this share moving.
_ROUGH_FIT, _FIT = 10, 5  # Pixels: for a homography of descriptor matches, and of tracks.
_FITTED_TRACKS = 100  # About as many as the latter is fitted to.
_MOVED = 1.0  # Pixels.
_SCENE_MOVES = (0.5, 0.4)  # If this many pixels are passed by this share, the rest is an overlay.
_ON_THE_LINE = 1.5  # Pixels from the epipolar line.
_CONFIDENCE, _DRAWS = 0.99, 500  # Of RANSAC for the fundamental matrix.
_FEWEST_AGREEING = 1.5 * FEWEST_TRACKS  # With that matrix, and at least half.
_FLOW_STOP = (10, 0.05)  # Lucas-Kanade's iterations, and the step in pixels at which it stops.
_SLIP, _RESHAPING = 2.5, 0.4  # How far aligning may move a patch, in pixels, and change its shape.


@attrs.frozen(eq=False)
class State:
    """The live tracks in one frame."""

    picture: Picture
    ids: Indices
    warps: Floats
    patches: Patches
    likeness: Floats
    keyframes_left: Indices
    at_keyframe: Floats
    """Where each track was in the last keyframe."""
    motion: Floats = attrs.Factory(lambda: np.eye(3))
    """The homography from the frame before."""
    survival: float = 1.0
    """The share that was found, of the tracks that should still be in view."""
    surprise: float = math.inf
    """How many pixels nearly all tracks were within, of where they were expected."""

    @property
    def points(self) -> Floats:
        return np.ascontiguousarray(self.warps[:, :, 2])


def advance(state: State, picture: Picture) -> State:
    """Find the tracks in the next frame: expecting the last step again, or else by descriptors."""
    search = _Search(state, picture, state.motion, 1 if state.surprise < _CALM else _LEVELS)
    if state.surprise < _CALM and search.survival() < _AS_BEFORE * max(state.survival, _AS_BEFORE):
        search = _Search(state, picture, state.motion, _LEVELS)
    surviving, moving = _LONG_STEP
    moved = (search.found & search.moved()).sum()
    if search.survival() < surviving and moved < moving * len(state.ids):
        matches = state.picture.matches(picture)
        matched = fit_homography(*matches, tolerance=_ROUGH_FIT)
        other = _Search(state, picture, np.eye(3) if matched is None else matched, _LEVELS)
        search = max(search, other, key=lambda one: one.found.sum())
        search.grow(*matches)
    found = search.found
    return State(
        picture,
        state.ids[found],
        search.warps[found],
        state.patches[found],
        search.likeness[found],
        state.keyframes_left[found],
        state.at_keyframe[found],
        search.motion,
        search.survival(),
        search.surprise(),
    )


class _Search:
    """Looks for the tracks in the next frame, given a homography that roughly leads there."""

    def __init__(self, state: State, picture: Picture, guess: Floats, levels: int) -> None:
        self._state, self._picture, self._before = state, picture, state.points
        self._guess = self.motion = guess
        self._start = self._expected = start = transfer(guess, self._before)
        self._source = cv2.warpPerspective(
            state.picture.levelled, guess, picture.size, borderMode=cv2.BORDER_REPLICATE
        )
        flowed = _flow(self._source, picture.levelled, start, start, levels)
        shapes = _carry(guess, state.warps)
        self.warps, self.likeness = _settle(state.patches, picture, shapes, flowed)
        self.found = self.likeness > _MATCH
        # A corner resembles many others, so unless all is as expected the way back must lead home.
        doubted = self.found & ((self.likeness < _SURE) | (lengths(flowed - start) > _STRAY))
        back = _flow(picture.levelled, self._source, flowed[doubted], flowed[doubted], levels)
        self.found[doubted] = lengths(back - start[doubted]) < _HOME
        if self.found.sum() >= FEWEST_TRACKS:
            self._follow_neighbours()

    @property
    def _after(self) -> Floats:
        return self.warps[:, :, 2]

    def moved(self) -> Mask:
        return lengths(self._after - self._before) > _MOVED

    def survival(self) -> float:
        due = self.found | _inside(self._expected, self._picture)
        return int(self.found.sum()) / max(int(due.sum()), 1)

    def surprise(self) -> float:
        misses = lengths(self._after - self._start)[self.found]
        return quantile(misses, _NEARLY_ALL) if self.survival() > _AS_BEFORE**2 else math.inf

    def _follow_neighbours(self) -> None:
        """Try again, where their neighbours went, the tracks that were lost or went elsewhere."""
        before, found = self._before, self.found
        self.motion = _dominant_motion(before[found], self._after[found], self._guess)
        unsure = ~found | (self.likeness <= FRESH)
        neighbours = nearest(before[unsure], before[found], _NEIGHBOURS)
        surprises = (self._after - self._start)[found][neighbours]
        local = np.sort(surprises, axis=1)[:, _NEIGHBOURS // 2]
        agreed, hints = np.zeros_like(found), self._start.copy()
        agreed[unsure] = (lengths(surprises - local[:, None]) < _STRAY).mean(axis=1) > 0.5
        hints[unsure] += local
        found &= (lengths(self._after - hints) < _STRAY) | (self.likeness > FRESH)
        again = self._retry(agreed, hints, levels=0)
        found[again] = (self.likeness[again] > _RETRY) & (
            lengths(self._after - hints)[again] < _STRAY
        )
        self._expected = np.where(agreed[:, None], hints, self._start)

    def grow(self, here: Floats, there: Floats) -> None:
        """After a long step, spread out from descriptor matches and from the tracks found so far.

        Parallax makes neighbours disagree then, so the epipolar geometry is the judge instead.
        """
        for rank in (0, 0, 1, 2):
            sure = self.found & self.moved()
            seeds, ends = np.r_[here, self._before[sure]], np.r_[there, self._after[sure]]
            if len(seeds) < 2 * FEWEST_TRACKS:
                return
            matrix, agreeing = cv2.findFundamentalMat(
                seeds, ends, cv2.FM_RANSAC, _ON_THE_LINE, _CONFIDENCE, _DRAWS
            )
            if matrix is None or agreeing.sum() < max(len(seeds) / 2, _FEWEST_AGREEING):
                return
            seeds, ends = seeds[agreeing.ravel() > 0], ends[agreeing.ravel() > 0]
            chosen = nearest(self._before, seeds, rank + 1)[:, rank]
            hints = self._start + (ends - transfer(self._guess, seeds))[chosen]
            again = self._retry(np.ones(len(hints), bool), hints, levels=1)
            lines = self._before[again] @ matrix[:, :2].T + matrix[:, 2]
            off = np.abs((lines[:, :2] * self._after[again]).sum(axis=1) + lines[:, 2])
            on_the_line = off < _ON_THE_LINE * lengths(lines[:, :2])
            self.found[again] = (self.likeness[again] > _GROW) & on_the_line

    def _retry(self, allowed: Mask, hints: Floats, levels: int) -> Indices:
        """Align lost tracks anew, starting at `hints`. Return which."""
        picture, state = self._picture, self._state
        again = np.flatnonzero(allowed & ~self.found & _inside(hints, picture))
        if not len(again):
            return again
        flowed = _flow(self._source, picture.levelled, self._start[again], hints[again], levels)
        self.warps[again], self.likeness[again] = _settle(
            state.patches[again], picture, _carry(self.motion, state.warps[again]), flowed
        )
        return again


def _dominant_motion(before: Floats, after: Floats, default: Floats) -> Floats:
    """The homography of the scene, which an overlay that stays put must not decide."""
    pixels, share = _SCENE_MOVES
    moved = lengths(after - before) > pixels
    if moved.mean() > share:
        before, after = before[moved], after[moved]
    every = max(len(before) // _FITTED_TRACKS, 1)
    motion = fit_homography(before[::every], after[::every], tolerance=_FIT)
    return default if motion is None else motion


def _flow(source: Image, target: Image, points: Floats, guesses: Floats, levels: int) -> Floats:
    """Pyramidal Lucas-Kanade. OpenCV is much the fastest with a window of 16."""
    if not len(points):
        return points
    found: Image = cv2.calcOpticalFlowPyrLK(
        source,
        target,
        points,
        guesses.copy(),
        winSize=(16, 16),
        maxLevel=levels,
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, *_FLOW_STOP),
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )[0]
    return found


def _carry(homography: Floats, warps: Floats) -> Floats:
    """The shapes (N x 2 x 2) that patches take under a homography."""
    points = warps[:, :, 2]
    slopes = homography[:2, :2] - transfer(homography, points)[:, :, None] * homography[2, :2]
    divisors = points @ homography[2, :2] + homography[2, 2]
    shapes: Floats = slopes / divisors[:, None, None] @ warps[:, :, :2]
    return shapes


def _settle(
    patches: Patches, picture: Picture, shapes: Floats, points: Floats
) -> tuple[Floats, Floats]:
    """Align patches from a first estimate. One that strays from it or leaves the frame scores 0."""
    warps, likeness = patches.align(picture.smooth, np.dstack([shapes, points]))
    sound = (
        (lengths(warps[:, :, 2] - points) < _SLIP)
        & (np.abs(warps[:, :, :2] - shapes).max(axis=(1, 2)) < _RESHAPING)
        & _inside(warps[:, :, 2], picture)
    )
    return warps, np.where(sound, likeness, 0)


def _inside(points: Floats, picture: Picture) -> Mask:
    within = (points >= RADIUS) & (points < np.subtract(picture.size, RADIUS))
    return within[:, 0] & within[:, 1]
