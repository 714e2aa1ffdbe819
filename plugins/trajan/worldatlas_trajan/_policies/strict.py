"""The policy `strict`: a frame earns its score by moving, and by moving as reconstructed.

Axes: q targets, t steps from one frame to the next. Distances are pixels of the 256 x 256 frame.
"""

import math
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from worldatlas_core import EvidenceSet, Motion, Policy, Sample, SampleError, Score, VideoInfo

from .._evidence import TrackEvidence
from .._protocol import METRIC, SIZE, Flags, Floats
from .._warnings import UNSEEN_FRAMES
from .jaccard import THRESHOLDS

_DIAGONAL = math.hypot(SIZE, SIZE)
_TOLERANCE_AT_REST = 1 / 16
"""Pixels, for the least of the five tolerances. The greatest is then one pixel a frame."""
_TOLERANCE_PER_SPEED = 0.02
"""Trackers err in proportion to speed. The greatest tolerance grows by a third of the speed."""
_MOST_TREMOR = 0.75
"""Pixels by which the whole frame may tremble. A camera fixed in a driving car usually does 0.4."""
_FASTEST_TRACKS = 0.99
"""The quantile of the tracks' speed that tells a held frame. An object of 1% of the picture
reaches it, and a few stray tracks do not."""
_CREDIT_RAMP = (0.5, 1.5)
"""Multiples of `Motion.least`: the speeds at which a frame counts as still and as moving."""
_STILL_WEIGHT = 0.01
"""What a still frame weighs beside a moving one when stillness was asked for. It is small, so that
padding earns next to nothing, and above zero, so that a wholly still clip has a score."""


class Strict(Policy[EvidenceSet, bool]):
    """The share of points whose steps were reconstructed, counting still frames as misses."""

    name = "strict"
    metric = METRIC
    also_reads: ClassVar[Mapping[str, str]] = {Motion.KIND: "worldatlas-core"}

    def request(self, sample: Sample) -> bool:
        return sample.asks_for_fixed

    def score(self, evidence: EvidenceSet, request: bool, video: VideoInfo) -> Score:
        tracks = evidence[TrackEvidence]
        steps = np.diff(tracks.target_tracks, axis=1)
        misses = np.diff(tracks.reconstructed_tracks, axis=1) - steps
        followed, counted = _followed_and_counted(tracks)
        errors = np.linalg.norm(misses - _tremor(misses, followed), axis=2)
        speeds = _speeds(steps * followed[..., None], evidence[Motion])

        least_tolerance = _TOLERANCE_AT_REST + _TOLERANCE_PER_SPEED * speeds
        hits = [(followed & (errors < n * least_tolerance)).sum(axis=0) for n in THRESHOLDS]
        reconstructed = np.mean(hits, axis=0) / np.maximum(counted.sum(axis=0), 1)
        moving = np.interp(speeds / (Motion.least(video) * _DIAGONAL), _CREDIT_RAMP, (0, 1))

        while_moving = float(np.average(reconstructed, weights=moving + _STILL_WEIGHT))
        unseen = video.frame_count - tracks.target_visible.shape[1]
        return Score(
            while_moving if request else float(np.mean(reconstructed * moving)),
            details={
                "reconstructed_share": while_moving,
                "moving_share": float(moving.mean()),
                "reconstructed_per_frame": [None, *reconstructed.round(4)],
                "moving_per_frame": [None, *moving.round(4)],
                "fixed_asked": request,
                "unseen_frame_count": unseen,
                "raw_direction": "higher_is_better",
            },
            warnings=[UNSEEN_FRAMES.code] if unseen > 0 else [],
        )


def _followed_and_counted(tracks: TrackEvidence) -> tuple[Flags, Flags]:
    """The steps [q, t] that are visible at both ends, and those on which the score is taken.

    A point that appears or vanishes inside the picture is counted, and cannot be a hit. Otherwise
    a tracker that gives up on a dissolving video would leave nothing to count against it.
    """
    visible, places = tracks.target_visible, tracks.target_tracks
    inside = np.asarray(((places >= 0) & (places <= SIZE)).all(axis=2))
    followed = visible[:, 1:] & visible[:, :-1]
    glimpsed = (visible[:, 1:] | visible[:, :-1]) & inside[:, 1:] & inside[:, :-1]
    return followed, followed | glimpsed


def _tremor(misses: Floats, followed: Flags) -> Floats:
    """The part of each step's miss [t, 2] that all tracks share, as far as a camera trembles."""
    shared = np.zeros(misses.shape[1:])
    for step in np.flatnonzero(followed.any(axis=0)):
        shared[step] = np.median(misses[followed[:, step], step], axis=0)
    sizes = np.linalg.norm(shared, axis=1, keepdims=True)
    return np.asarray(shared * _MOST_TREMOR / np.maximum(sizes, _MOST_TREMOR), np.float32)


def _speeds(steps: Floats, motion: Motion) -> NDArray[np.floating[Any]]:
    """The speed [t] on which two witnesses agree.

    `Motion` adds up several frames, so it is not fooled by jitter but misses one repeated frame.
    For the tracks it is the other way round.
    """
    count = steps.shape[1]
    if len(motion.steps) < count:
        raise SampleError("The policy `strict` needs a trajan.preprocess that adds no frames.")
    fastest = np.quantile(np.linalg.norm(steps, axis=2), _FASTEST_TRACKS, axis=0)
    return np.asarray(np.minimum(motion.steps[:count] * _DIAGONAL, fastest))
