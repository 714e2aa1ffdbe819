"""The policy `strict`: the video moves, and moves as smoothly as its reconstruction.

Axes: t steps, q targets. A vector is a complex number, in pixels of the 256 x 256 frame.
"""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from worldatlas_core import EvidenceSet, Motion, Policy, Sample, SampleError, Score, VideoInfo

from .._evidence import TrackEvidence
from .._protocol import METRIC, SIZE, Floats
from .._warnings import UNSEEN_FRAMES

_Array = NDArray[Any]

_TOLERANCE = (1.0, 0.7)
"""A step is half a miss if it is off by this many pixels plus this share of its length."""
_MOVING_STEP = 0.7
"""Pixels. A point that moves this far has full weight, so that a small subject counts."""
_STILL_WEIGHT = 0.1
"""What a still point weighs beside it."""
_STILL_STEP = 0.001
"""What a still step weighs beside a moving one. Padding earns nothing, and a still has a score."""
_LOST = (0.35, 0.8)
"""Shares of the points that vanish in one step. Water and fast turns reach the first, and a cut
the second, at which the whole step is a miss."""
_EDGE = 2
"""Pixels. A point that vanishes this near the edge has left the picture."""
_WORST = 1 / 3
"""The weight of the worst step, beside that of the mean of all."""
_LIVELY = (0.03, 0.15)
"""Shares of the diagonal a second: a gentle drift, and a camera that travels."""
_GENTLE = 0.84
"""What the gentle drift earns beside the travelling camera. Slow motion is easily smooth."""


class Strict(Policy[EvidenceSet, bool]):
    """The share of points whose steps were reconstructed, times a credit for moving."""

    name = "strict"
    version = "2"
    metric = METRIC
    also_reads: ClassVar[Mapping[str, str]] = {Motion.KIND: "worldatlas-core"}

    def request(self, sample: Sample) -> bool:
        return sample.asks_for_fixed

    def score(self, evidence: EvidenceSet, request: bool, video: VideoInfo) -> Score:
        tracks, motion = evidence[TrackEvidence], evidence[Motion]
        seen = tracks.target_visible.shape[1]
        if seen > video.frame_count:
            raise SampleError("The policy `strict` needs a trajan.preprocess that adds no frames.")
        stride = min(Motion.Sampler(video.rate).stride, seen - 1)
        shares, activity = _reconstructed(tracks, stride)
        moving = motion.moving(video)
        weights = activity * moving[::stride][: len(shares)] + _STILL_STEP
        reconstructed = (1 - _WORST) * np.average(shares, weights=weights) + _WORST * shares.min()

        speed = np.log(max(motion.amount * video.rate, _LIVELY[0]))
        liveliness = np.interp(speed, np.log(_LIVELY), (_GENTLE, 1))
        per_frame: list[float | None] = [None] * seen
        for step in np.flatnonzero(activity):
            per_frame[(step + 1) * stride] = round(shares[step], 4)
        unseen = video.frame_count - seen
        return Score(
            reconstructed * (1 if request else moving.mean() * liveliness),
            details={
                "reconstructed_share": reconstructed,
                "moving_share": moving.mean(),
                "liveliness": liveliness,
                "reconstructed_per_frame": per_frame,
                "moving_per_frame": [None, *moving.round(4)],
                "unseen_frame_count": unseen,
                "raw_direction": "higher_is_better",
            },
            warnings=[UNSEEN_FRAMES.code] if unseen > 0 else [],
            worst_frame=(int(shares.argmin()) + 1) * stride,
        )


def _reconstructed(tracks: TrackEvidence, stride: int) -> tuple[_Array, _Array]:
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
    happens = np.maximum(activity.max(axis=1), lost)
    # Jitter takes several steps to show, and the count of one step is noisy.
    if (some := happens > _STILL_WEIGHT).any():
        missed[some] = np.convolve(np.pad(missed[some], 1, "edge"), np.ones(3) / 3, "valid")
    return (1 - missed) * (1 - lost), happens


def _vectors(tracks: Floats, stride: int) -> _Array:
    return np.asarray(tracks[:, ::stride, 0] + 1j * tracks[:, ::stride, 1]).T
