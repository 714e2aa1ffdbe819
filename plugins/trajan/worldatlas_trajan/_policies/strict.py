"""The policy `strict`: the video moves, and moves as smoothly as its reconstruction.

Axes: t steps, q targets. A vector is a complex number, in pixels of the 256 x 256 frame.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from worldatlas_core import EvidenceSet, Motion, MovingPolicy, SampleError, Score, VideoInfo

from .._evidence import TrackEvidence
from .._protocol import METRIC, SIZE, Floats
from .._warnings import UNSEEN_FRAMES

_Array: TypeAlias = NDArray[Any]

_TOLERANCE = (1.0, 0.7)
"""A step is half a miss if it is off by this many pixels plus this share of its length."""
_MOVING_STEP = 0.7
"""Pixels. A point that moves this far has full weight, so that a small subject counts."""
_STILL_WEIGHT = 0.1
"""What a still point weighs beside it."""
_LOST = (0.35, 0.8)
"""Shares of the points that vanish in one step. Water and fast turns reach the first, and noise
the second, at which the whole step is a miss."""
_EDGE = 2
"""Pixels. A point that vanishes this near the edge has left the picture."""
_WORST = 1 / 3
"""The weight of the worst step, beside that of the mean of all."""


class Strict(MovingPolicy):
    """The share of points whose steps were reconstructed, within the shots of a moving video."""

    version = "3"
    metric = METRIC

    def steadiness(self, evidence: EvidenceSet, video: VideoInfo) -> Score:
        tracks, motion = evidence[TrackEvidence], evidence[Motion]
        seen = tracks.target_visible.shape[1]
        if seen > video.frame_count:
            raise SampleError("The policy `strict` needs a trajan.preprocess that adds no frames.")
        stride = min(Motion.Sampler(video.rate).stride, seen - 1)
        shares, activity = _reconstructed(tracks, stride, motion.cuts[::stride])
        reconstructed = 1.0  # Where no point moves, none is out of place.
        if activity.any():
            mean = np.average(shares, weights=activity)
            reconstructed = (1 - _WORST) * mean + _WORST * shares.min()
        per_frame: list[float | None] = [None] * seen
        for step in np.flatnonzero(activity):
            per_frame[(step + 1) * stride] = round(shares[step], 4)
        unseen = video.frame_count - seen
        return Score(
            reconstructed,
            details={
                "reconstructed_per_frame": per_frame,
                "unseen_frame_count": unseen,
                "raw_direction": "higher_is_better",
            },
            warnings=[UNSEEN_FRAMES.code] if unseen > 0 else [],
            worst_frame=(int(shares.argmin()) + 1) * stride,
        )


def _reconstructed(tracks: TrackEvidence, stride: int, cuts: _Array) -> tuple[_Array, _Array]:
    """For each step, the share that was reconstructed, and from 0 to 1 whether anything happens."""
    places = _vectors(tracks.target_tracks, stride)
    visible = tracks.target_visible.T[::stride]
    followed = visible[1:] & visible[:-1]
    steps = np.diff(places, axis=0) * followed
    predicted = np.diff(_vectors(tracks.reconstructed_tracks, stride), axis=0) * followed
    errors, lengths = np.abs(steps - predicted), np.abs(steps + predicted) / 2

    ratios = (errors / (_TOLERANCE[0] + _TOLERANCE[1] * lengths)) ** 4
    activity = np.minimum((lengths + errors / 2) / _MOVING_STEP, 1)
    weights = followed * (activity + _STILL_WEIGHT)
    missed = (weights * ratios / (1 + ratios)).sum(axis=1) / (weights.sum(axis=1) + 1)

    inside = np.maximum(abs(places.real - SIZE / 2), abs(places.imag - SIZE / 2)) < SIZE / 2 - _EDGE
    vanished = (visible[:-1] & ~visible[1:] & inside[1:]).sum(axis=1)
    lost = np.interp(vanished / (vanished + followed.sum(axis=1) + 1), _LOST, (0, 1))
    # A cut also spoils the reconstruction of the steps on either side.
    spoilt = np.convolve(np.pad(cuts[: len(steps)], 1), np.ones(3), "valid") > 0
    happens = np.maximum(activity.max(axis=1), lost) * ~spoilt
    shares = np.where(spoilt, 1, (1 - missed) * (1 - lost))
    # Jitter takes several steps to show, and the count of one step is noisy.
    if (some := happens > _STILL_WEIGHT).any():
        shares[some] = np.convolve(np.pad(shares[some], 1, "edge"), np.ones(3) / 3, "valid")
    return shares, happens


def _vectors(tracks: Floats, stride: int) -> _Array:
    return np.asarray(tracks[:, ::stride, 0] + 1j * tracks[:, ::stride, 1]).T
