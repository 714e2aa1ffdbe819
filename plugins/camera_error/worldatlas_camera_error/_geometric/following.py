"""Finds the tracks of one frame in the next."""

import attrs
import cv2
import numpy as np

from .arrays import Floats, Image, Indices, Mask, lengths, nearest
from .images import Picture, fit_homography, transfer
from .patches import RADIUS, Patches
from .tracks import FEWEST_TRACKS

_MATCH = 0.8  # The correlation with its patch below which a track ends,
FRESH = 0.92  # and below which it takes a new patch.
_RETRY = 0.88  # What a second try must reach.
_STRAY = 4.0  # Pixels by which a step may differ from those of its neighbours.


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
    moved: Mask = attrs.Factory(lambda: np.empty(0, bool))
    """Which of the tracks that came from the frame before have moved."""
    survival: float = 1.0
    """The share that was found, of the tracks that should still be in view."""

    @property
    def points(self) -> Floats:
        return np.ascontiguousarray(self.warps[:, :, 2])


def advance(state: State, picture: Picture) -> State:
    """Find the tracks in the next frame: expecting the last step again, or else by descriptors."""
    best = _follow(state, picture, state.motion)
    if best.survival < 0.6 and best.moved.sum() < 0.3 * len(state.ids):
        matched = fit_homography(*state.picture.matches(picture), tolerance=10)
        other = _follow(state, picture, np.eye(3) if matched is None else matched)
        best = max(best, other, key=lambda found: len(found.ids))
    return best


def _follow(state: State, picture: Picture, guess: Floats) -> State:
    """Find the tracks in the next frame, given a homography that roughly leads there."""
    before = state.points
    expected = transfer(guess, before)
    source = cv2.warpPerspective(
        state.picture.levelled, guess, picture.size, borderMode=cv2.BORDER_REPLICATE
    )
    flowed = _flow(source, picture.levelled, expected, expected, levels=3)
    warps, likeness = _settle(state.patches, picture, _carry(guess, state.warps), flowed)
    found = likeness > _MATCH
    # A corner resembles many others, so unless all is as expected the way back must lead home.
    doubted = found & ((likeness < 0.97) | (lengths(flowed - expected) > _STRAY))
    returned = _flow(picture.levelled, source, flowed[doubted], flowed[doubted], levels=3)
    found[doubted] = lengths(returned - expected[doubted]) < 1.5
    motion = guess
    if found.sum() >= FEWEST_TRACKS:
        motion = _dominant_motion(before[found], warps[found, :, 2], guess)
        surprises = (warps[:, :, 2] - expected)[found][nearest(before, before[found], 7)]
        local = np.sort(surprises, axis=1)[:, 3]
        agreed = (lengths(surprises - local[:, None]) < _STRAY).sum(axis=1) > 3
        hinted = expected + local
        # Try again, from where their neighbours went, those that were lost or went elsewhere.
        found &= (lengths(warps[:, :, 2] - hinted) < _STRAY) | (likeness > FRESH)
        again = np.flatnonzero(~found & agreed & _inside(hinted, picture))
        if len(again):
            flowed = _flow(source, picture.levelled, expected[again], hinted[again], levels=0)
            warps[again], likeness[again] = _settle(
                state.patches[again], picture, _carry(motion, state.warps[again]), flowed
            )
            found[again] = (likeness[again] > _RETRY) & (lengths(flowed - hinted[again]) < _STRAY)
        expected = np.where(agreed[:, None], hinted, expected)
    return State(
        picture,
        state.ids[found],
        warps[found],
        state.patches[found],
        likeness[found],
        state.keyframes_left[found],
        state.at_keyframe[found],
        motion,
        moved=lengths(warps[:, :, 2] - before)[found] > 1,
        survival=found.sum() / max((found | _inside(expected, picture)).sum(), 1),
    )


def _dominant_motion(before: Floats, after: Floats, default: Floats) -> Floats:
    """The homography of the scene, which an overlay that stays put must not decide."""
    moved = lengths(after - before) > 0.5
    if moved.mean() > 0.4:
        before, after = before[moved], after[moved]
    every = max(len(before) // 100, 1)
    motion = fit_homography(before[::every], after[::every], tolerance=5)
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
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.05),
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
        (lengths(warps[:, :, 2] - points) < 2.5)
        & (np.abs(warps[:, :, :2] - shapes).max(axis=(1, 2)) < 0.4)
        & _inside(warps[:, :, 2], picture)
    )
    return warps, np.where(sound, likeness, 0)


def _inside(points: Floats, picture: Picture) -> Mask:
    within = (points >= RADIUS) & (points < np.subtract(picture.size, RADIUS))
    return within[:, 0] & within[:, 1]
