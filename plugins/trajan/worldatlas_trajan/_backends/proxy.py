"""The embedded backend: corners followed by Lucas-Kanade, and interpolated in time.

Axes: t steps or frames, q points, c (x, y).
"""

from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from worldatlas_core import Backend, Context, Frame, Motion

from .._evidence import TrackEvidence
from .._protocol import METRIC, SIZE, Flags, Floats
from .base import track_count

_DIAGONAL = 200
"""Pixels: the working size."""
_SPACING = 5
"""Pixels between points."""
_LEAST_CORNER = 0.01
"""A corner's strength, as a share of the strongest. On a weaker one, a tracker adds jitter."""
_REFILL = 4
"""Steps between searches for new corners."""
_SHAKE = (0.6, 1.2)
"""A camera may shake by this many pixels of `SIZE`, plus this share of the median step."""
_ROUND_TRIP = (0.8, 0.2)
"""Followed back, a point must return to within this many pixels plus this share of its step."""


@attrs.frozen(kw_only=True)
class ProxyBackend(Backend[TrackEvidence]):
    """Needs no weights. Its scores are not TRAJAN's and cannot be compared with them."""

    name = "proxy"
    version = "2"
    metric = METRIC

    target_track_count: int = track_count(192)

    def measure(self, frames: Iterator[Frame], context: Context) -> TrackEvidence:
        sampler = Motion.Sampler(context.fps, _DIAGONAL)
        tracker = _Tracker(self.target_track_count)
        steps = []
        for frame in frames:
            if (picture := sampler.take(frame)) is not None:
                tracker.advance(picture)
            steps.append(len(tracker.positions) - 1)
        if len(steps) <= sampler.stride:  # The video is shorter than a stride.
            tracker.advance(sampler.grey(frame))
            steps[-1] = 1
        scale = SIZE / np.array(tracker.picture.shape[::-1], np.float32)
        positions, visible = (np.array(tracker.positions) + 0.5) * scale, np.array(tracker.visible)

        # A point is expected where it was followed or lost, and not where it is new.
        expected = visible | np.array(tracker.lost)
        expected[1:] &= visible[:-1]

        def by_frame(values: NDArray[Any]) -> NDArray[Any]:
            """Between two steps, the points stand still."""
            return values.swapaxes(0, 1)[:, steps]

        return TrackEvidence(
            target_tracks=by_frame(positions),
            target_visible=by_frame(visible),
            reconstructed_tracks=by_frame(_reconstructed(positions, visible)),
            reconstructed_visible=by_frame(expected),
            query_frames=by_frame(visible).argmax(axis=1).astype(np.int32),
            details={
                "frame_count": len(steps),
                "analysis_size": SIZE,
                "target_track_count": self.target_track_count,
            },
        )


class _Tracker:
    """Follows a number of points. A track whose point is gone takes a new corner after a gap."""

    picture: NDArray[np.uint8]

    def __init__(self, count: int) -> None:
        self._count = count
        self.positions: list[Floats] = []
        self.visible: list[Flags] = []
        self.lost: list[Flags] = []
        """Points that could not be followed into this step, though they did not leave."""

    def advance(self, picture: NDArray[np.uint8]) -> None:
        points = self.positions[-1].copy() if self.positions else np.zeros((self._count, 2), "f4")
        visible, lost = np.zeros((2, self._count), bool)
        before = self.visible[-1] if self.visible else visible.copy()
        if before.any():
            points[before], visible[before], lost[before] = _follow(
                self.picture, picture, points[before]
            )
        if (
            len(self.positions) % _REFILL == 0
            or 2 * visible.sum() < before.sum()
            or not before.any()
        ):
            free = np.flatnonzero(~before)
            corners = _corners(picture, points[visible], len(free))
            points[free[: len(corners)]], visible[free[: len(corners)]] = corners, True
        self.picture = picture
        self.positions.append(points)
        self.visible.append(visible)
        self.lost.append(lost)


def _follow(first: Any, second: Any, points: Floats) -> tuple[Floats, Flags, Flags]:
    """Where the points go, which were followed, and which were lost inside the picture."""
    import cv2

    until = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.02)
    options: Any = {"nextPts": None, "winSize": (9, 9), "maxLevel": 3, "criteria": until}
    there, found, _ = cv2.calcOpticalFlowPyrLK(first, second, points, **options)
    back, _, _ = cv2.calcOpticalFlowPyrLK(second, first, there, **options)
    miss, step = (np.linalg.norm(end - points, axis=1) for end in (back, there))
    inside = ((there >= 0) & (there <= np.subtract(first.shape[::-1], 1))).all(axis=1)
    returned = (found.ravel() > 0) & (miss < _ROUND_TRIP[0] + _ROUND_TRIP[1] * step)
    return np.asarray(there, np.float32), inside & returned, inside & ~returned


def _corners(picture: Any, taken: Floats, count: int) -> Floats:
    """Up to `count` corners [q, c], away from those that are taken."""
    import cv2

    free: Any = np.full(picture.shape, 255, np.uint8)
    x, y = taken.round().astype(np.intp).T
    free[y, x] = 0
    free = cv2.erode(free, np.ones((2 * _SPACING - 1,) * 2))
    found = None
    if count:  # To OpenCV, zero means no limit.
        found = cv2.goodFeaturesToTrack(
            picture, count, _LEAST_CORNER, _SPACING, mask=free, blockSize=5
        )
    return np.empty((0, 2), np.float32) if found is None else found.reshape(-1, 2)


def _reconstructed(positions: Floats, visible: Flags) -> Floats:
    """Each point [t, q, c] midway between its last and its next place, plus the camera's shake.

    A jolt moves the whole picture by an affine map, and a change of pace scales every step.
    """
    rebuilt = positions.copy()
    places, result = (one.view(np.complex64)[..., 0] for one in (positions, rebuilt))
    for step in range(1, len(places) - 1):
        if not (points := visible[step - 1 : step + 2].all(axis=0)).any():
            continue
        before, here, after = places[step - 1 : step + 2, points]
        jitter, velocity = here - (before + after) / 2, (after - before) / 2
        terms = np.column_stack([np.ones_like(here), here / SIZE, here.conj() / SIZE, velocity])
        shake = terms @ np.linalg.lstsq(terms, jitter, rcond=None)[0]
        most = _SHAKE[0] + _SHAKE[1] * np.median(np.abs(velocity))
        result[step, points] -= jitter - shake * most / max(np.abs(shake).mean(), most)
    return rebuilt
