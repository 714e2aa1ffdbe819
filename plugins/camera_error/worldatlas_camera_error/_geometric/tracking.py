"""Follows corners through a stream of frames, of which it holds three at most."""

from collections.abc import Iterable

import attrs
import cv2
import numpy as np

from worldatlas_core import Frame

from .arrays import Floats, Image, Indices, Mask, lengths, nearest
from .images import Picture, fit_homography, transfer
from .patches import RADIUS, Patches, upright
from .tracks import FEWEST_TRACKS, View

_TRACKS = 500
_MATCH = 0.8  # The correlation with its patch below which a track ends,
_FRESH = 0.92  # and below which it takes a new patch.
_RETRY = 0.88
_STRAY = 4.0  # Pixels by which a step may differ from those of its neighbours.
_KEYFRAME_SHIFT = 12.0
_LONGEST_GAP = 6
_LONGEST_DROPOUT = 8
# Tracks end after 16 to 32 keyframes, not all at once, which keeps the solver's matrix banded.
_LIFE = 16


@attrs.frozen(eq=False)
class _State:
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

    @property
    def points(self) -> Floats:
        return np.ascontiguousarray(self.warps[:, :, 2])


def track(frames: Iterable[Frame]) -> tuple[list[list[View]], int]:
    """Return the shots of a video, runs of frames that tracks hold together, and its length."""
    shots: list[_Shot] = []
    for index, frame in enumerate(frames):
        picture = Picture(frame)
        # After a flash or a few ruined frames, the shot before them may go on.
        if len(shots) > 1 and shots[-2].state is not None:
            if index - shots[-2].views[-1].frame > _LONGEST_DROPOUT:
                shots[-2].state = None
            elif shots[-2].extend(index, picture, least_survival=0.4):
                shots.pop()
                continue
        if shots and shots[-1].extend(index, picture):
            continue
        if len(shots) > 1 and len(shots[-1].views) == 1 and shots[-2].state is not None:
            shots.pop()
        elif len(shots) > 1:
            shots[-2].state = None
        shots.append(_Shot(index, picture))
    return [shot.finish() for shot in shots if len(shot.views) > 1], index + 1


class _Shot:
    """A run of frames being tracked. Tracks begin only in its keyframes."""

    def __init__(self, index: int, picture: Picture) -> None:
        self.views: list[View] = []
        self._begun = 0
        self._gap = 0
        none, nowhere = np.empty(0, np.int32), np.empty((0, 2), np.float32)
        patches = Patches.cut(picture.smooth, nowhere)
        empty = _State(picture, none, upright(nowhere), patches, nowhere[:, 0], none, nowhere)
        self.state: _State | None = None
        self._add_keyframe(index, empty)

    def extend(self, index: int, picture: Picture, least_survival: float = 0.06) -> bool:
        """Add a frame, unless too few tracks reach it."""
        if self.state is None or len(self.state.ids) < FEWEST_TRACKS:
            return False
        state = _advance(self.state, picture)
        if len(state.ids) < 0.6 * len(self.state.ids) and self._gap:
            # A sudden loss: go through the frame before it with a full set of tracks.
            self._add_keyframe(self.views.pop().frame, self.state)
            state = _advance(self.state, picture)
        if len(state.ids) < FEWEST_TRACKS or state.survival < least_survival:
            return False
        self._gap += 1
        if (
            np.quantile(lengths(state.points - state.at_keyframe), 0.7) > _KEYFRAME_SHIFT
            or len(state.ids) < 0.75 * len(self.views[-self._gap].ids)
            or self._gap >= min(1 + len(self.views) // 6, _LONGEST_GAP)
        ):
            self._add_keyframe(index, state)
        else:
            self.state = state
            self.views.append(View(index, state.ids, state.points, False, state.survival))
        return True

    def finish(self) -> list[View]:
        """The views, of which the last is made a keyframe."""
        return [*self.views[:-1], attrs.evolve(self.views[-1], key=True)]

    def _add_keyframe(self, index: int, state: _State) -> None:
        """Renew the patches that have changed much, and fill the gaps with new tracks."""
        picture, points = state.picture, state.points
        alive = state.keyframes_left > 0
        stretch = np.abs(state.warps[:, :, :2] - np.eye(2)).max(axis=(1, 2))
        stale = alive & ((state.likeness < _FRESH) | (stretch > 0.35))
        kept = alive & ~stale
        corners = picture.corners(points[alive], _TRACKS)
        born = np.arange(self._begun, self._begun + len(corners), dtype=np.int32)
        self._begun += len(born)
        self._gap = 0
        recut = np.concatenate([points[stale], corners])
        left = state.keyframes_left - 1
        warps = np.concatenate([state.warps[kept], upright(recut)])
        self.state = attrs.evolve(
            state,
            ids=np.concatenate([state.ids[kept], state.ids[stale], born]),
            warps=warps,
            patches=state.patches[kept] + Patches.cut(picture.smooth, recut),
            likeness=np.concatenate([state.likeness[kept], np.ones(len(recut))]),
            keyframes_left=np.concatenate([left[kept], left[stale], _LIFE + born % _LIFE]),
            at_keyframe=warps[:, :, 2],
        )
        ids, points = np.concatenate([state.ids, born]), np.concatenate([points, corners])
        self.views.append(View(index, ids, points, True, state.survival))


def _advance(state: _State, picture: Picture) -> _State:
    """Find the tracks in the next frame: expecting the last step again, or else by descriptors."""
    best = _follow(state, picture, state.motion)
    if best.survival < max(0.7 * state.survival, 0.3):
        matched = fit_homography(*state.picture.matches(picture), tolerance=10)
        other = _follow(state, picture, np.eye(3) if matched is None else matched)
        best = max(best, other, key=lambda found: len(found.ids))
    return best


def _follow(state: _State, picture: Picture, guess: Floats) -> _State:
    """Find the tracks in the next frame, given a homography that roughly leads there."""
    before = state.points
    expected = transfer(guess, before)
    source = cv2.warpPerspective(
        state.picture.levelled, guess, picture.size, borderMode=cv2.BORDER_REPLICATE
    )
    flowed = _flow(source, picture.levelled, expected, expected, levels=3)
    warps, likeness = _settle(state.patches, picture, _carry(guess, state.warps), flowed)
    # A corner resembles many others, so the way back must lead to the start.
    returned = _flow(picture.levelled, source, flowed, flowed, levels=3)
    found = (likeness > _MATCH) & (lengths(returned - expected) < 1.5)
    motion = guess
    if found.sum() >= FEWEST_TRACKS:
        motion = _dominant_motion(before[found], warps[found, :, 2], guess)
        surprises = (warps[:, :, 2] - expected)[found][nearest(before, before[found], 7)]
        local = np.sort(surprises, axis=1)[:, 3]
        agreed = (lengths(surprises - local[:, None]) < _STRAY).sum(axis=1) > 3
        hinted = expected + local
        # Try again, from where their neighbours went, those that were lost or went elsewhere.
        found &= (lengths(warps[:, :, 2] - hinted) < _STRAY) | (likeness > _FRESH)
        again = np.flatnonzero(~found & agreed & _inside(hinted, picture))
        if len(again):
            flowed = _flow(source, picture.levelled, expected[again], hinted[again], levels=0)
            warps[again], likeness[again] = _settle(
                state.patches[again], picture, _carry(motion, state.warps[again]), flowed
            )
            found[again] = (likeness[again] > _RETRY) & (lengths(flowed - hinted[again]) < _STRAY)
        expected = np.where(agreed[:, None], hinted, expected)
    return _State(
        picture,
        state.ids[found],
        warps[found],
        state.patches[found],
        likeness[found],
        state.keyframes_left[found],
        state.at_keyframe[found],
        motion,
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
    inside: Mask = ((points >= RADIUS) & (points < np.subtract(picture.size, RADIUS))).all(axis=1)
    return inside
