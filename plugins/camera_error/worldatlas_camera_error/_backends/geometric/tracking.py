"""Follows corners through a stream of frames, of which it holds three at most."""

from collections.abc import Iterable

import attrs
import numpy as np

from worldatlas_core import Frame

from .arrays import lengths, quantile
from .following import FRESH, State, advance
from .images import Picture
from .patches import Patches, upright
from .tracks import FEWEST_TRACKS, View

_TRACKS = 500  # In a frame, at most.
_REFILL = 0.9  # The share of them under which new corners are sought at once.
_KEYFRAME_SHIFT = 12.0  # Pixels.
_LONGEST_GAP = 6  # Frames between keyframes; fewer at first, for the sake of short clips.
_LONGEST_DROPOUT = 8  # Frames.
# Tracks end after 16 to 32 keyframes, not all at once, which keeps the solver's matrix banded.
_LIFE = 16
# Shares of the tracks that survive a step.
_RESUMED_SURVIVAL = 0.4  # What it takes to go on after a dropout.
_SUDDEN_LOSS = 0.6  # Under this, the step is tried again with fresh tracks.
_KEYFRAME_LOSS = 0.75  # Under this, counted from the last keyframe, another is due.
_FAST_TRACKS = 0.7  # The quantile of shifts that is held against `_KEYFRAME_SHIFT`.
_MOST_STRETCH = 0.35  # The share by which a patch may change its shape before it is cut anew.


def track(frames: Iterable[Frame]) -> tuple[list[list[View]], int]:
    """Return the shots of a video, runs of frames that tracks hold together, and its length."""
    shots: list[_Shot] = []
    for index, frame in enumerate(frames):
        picture = Picture(frame)
        # After a flash or a few ruined frames, the shot before them may go on.
        if len(shots) > 1 and shots[-2].state is not None:
            if index - shots[-2].views[-1].frame > _LONGEST_DROPOUT:
                shots[-2].state = None
            elif shots[-2].extend(index, picture, least_survival=_RESUMED_SURVIVAL):
                shots.pop()
                continue
        if shots and shots[-1].extend(index, picture):
            continue
        if len(shots) > 1 and len(shots[-1].views) == 1:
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
        self._full, self._unfilled = 0, False
        none, nowhere = np.empty(0, np.int32), np.empty((0, 2), np.float32)
        patches = Patches.cut(picture.smooth, nowhere)
        empty = State(picture, none, upright(nowhere), patches, nowhere[:, 0], none, nowhere)
        self.state: State | None = None
        self._add_keyframe(index, empty)

    def extend(self, index: int, picture: Picture, least_survival: float = 0) -> bool:
        """Add a frame, unless too few tracks reach it."""
        if self.state is None or len(self.state.ids) < FEWEST_TRACKS:
            return False
        state = advance(self.state, picture)
        if len(state.ids) < _SUDDEN_LOSS * len(self.state.ids) and self._gap:
            # A sudden loss: go through the frame before it with a full set of tracks.
            self._add_keyframe(self.views.pop().frame, self.state)
            state = advance(self.state, picture)
        # A few matches come about by chance, so the more were tried, the more it takes.
        if len(state.ids) < FEWEST_TRACKS * (2 - state.survival) or state.survival < least_survival:
            return False
        self._gap += 1
        if (
            quantile(lengths(state.points - state.at_keyframe), _FAST_TRACKS) > _KEYFRAME_SHIFT
            or len(state.ids) < _KEYFRAME_LOSS * len(self.views[-self._gap].ids)
            or self._gap >= min(1 + len(self.views) // _LONGEST_GAP, _LONGEST_GAP)
        ):
            self._add_keyframe(index, state)
        else:
            self.state = state
            shades = picture.shades(state.points)
            self.views.append(View(index, state.ids, state.points, shades, False, state.survival))
        return True

    def finish(self) -> list[View]:
        """The views, of which the last is made a keyframe."""
        return [*self.views[:-1], attrs.evolve(self.views[-1], key=True)]

    def _add_keyframe(self, index: int, state: State) -> None:
        """Renew the patches that have changed much, and fill the gaps with new tracks."""
        picture, points = state.picture, state.points
        alive = state.keyframes_left > 0
        stretch = np.abs(state.warps[:, :, :2] - np.eye(2)).max(axis=(1, 2))
        stale = alive & ((state.likeness < FRESH) | (stretch > _MOST_STRETCH))
        kept = alive & ~stale
        corners = points[:0]
        if alive.sum() <= _REFILL * self._full or self._unfilled:
            corners = picture.corners(points[alive], _TRACKS)
            self._full, self._unfilled = int(alive.sum()) + len(corners), False
        else:
            self._unfilled = True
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
        self.views.append(View(index, ids, points, picture.shades(points), True, state.survival))
