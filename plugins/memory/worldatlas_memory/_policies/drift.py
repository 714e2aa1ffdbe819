"""Does the picture keep its quality from start to end?"""

import math
from types import MappingProxyType

import attrs
import numpy as np

from worldatlas_core import EvidenceSet, Motion, Policy, Sample, Score, VideoInfo

from .._evidence import DRIFT, QUALITIES, Array, PictureStatistics
from .symptoms import Symptom, symptoms

_WORST = 0.25
"""The share of the frames that is scored. A mean of all would hide a late collapse."""
_DECAYED = 0.75
"""A score under which the video is said to decay. Sound footage stays above it."""


class WorstQuarter(Policy[PictureStatistics, None]):
    """How much of the opening's quality the worst quarter of the frames keeps."""

    name = "worst_quarter"
    metric = DRIFT
    version = "3"

    def score(self, evidence: PictureStatistics, request: None, video: VideoInfo) -> Score:
        return _kept(evidence, video, video.frame_count)


class Strict(Policy[EvidenceSet, tuple[bool, ...]]):
    """The same, times the share of the video that moves.

    A picture that stops for good counts as decayed from there on, or freezing would hide decay.
    """

    name = "strict"
    metric = DRIFT
    version = "3"
    also_reads = MappingProxyType({Motion.KIND: "worldatlas-core"})

    def request(self, sample: Sample) -> tuple[bool, ...]:
        """For each move of `camera_path`, whether it is a pause."""
        paths = ({"camera_path": [move]} for move in sample.items("camera_path"))
        return tuple(attrs.evolve(sample, fields=path).asks_for_fixed for path in paths)

    def score(self, evidence: EvidenceSet, request: tuple[bool, ...], video: VideoInfo) -> Score:
        moving = evidence[Motion].moving(video)
        paused = _paused(request or (False,), video)
        stop = int(np.flatnonzero(np.append(True, paused | (moving > 0)))[-1])
        wanted = moving[:stop][~paused[:stop]]
        share = float(wanted.mean()) if len(wanted) else float(stop > 0)
        kept = _kept(evidence[PictureStatistics], video, stop)
        assert isinstance(kept.raw, float)
        stop_frame = video.frame_indices[stop] if stop < len(moving) else None
        details = {**kept.details, "moving_share": share, "stop_frame": stop_frame}
        return attrs.evolve(kept, raw=kept.raw * share, details=details)


def _kept(picture: PictureStatistics, video: VideoInfo, stop: int) -> Score:
    """Frames after `stop` keep nothing."""
    found = symptoms(picture, video)
    qualities = {
        name: np.min([one.kept for one in found if one.quality == name], axis=0)
        for name in QUALITIES
    }
    overall = np.prod(list(qualities.values()), axis=0)
    counted = overall * (np.arange(len(overall)) <= stop)
    worst, lowest = (
        np.argsort(values, kind="stable")[: math.ceil(_WORST * len(values))]
        for values in (overall, counted)
    )
    held = float(overall[worst].mean())
    return Score(
        float(counted[lowest].mean()),
        details={
            "held": held,
            "qualities": {name: float(values[worst].mean()) for name, values in qualities.items()},
            "onset_frame": video.frame_indices[_onset(found, overall)] if held < _DECAYED else None,
        },
        arrays={"holds": np.array(list(qualities.values()), np.float32)},
        worst_frame=int(lowest[0]),
    )


def _onset(found: list[Symptom], overall: Array) -> int:
    """Where the first fall that goes as far as decay begins."""
    decayed = int(np.argmax(overall < _DECAYED))
    return min(found, key=lambda one: one.kept[decayed]).onset(decayed)


def _paused(pauses: tuple[bool, ...], video: VideoInfo) -> Array:
    """For each pair of frames, whether it was asked to be still. The moves take equal times."""
    moves = np.array(video.frame_indices[:-1]) * len(pauses) // (video.source_frame_count - 1)
    return np.asarray(np.array(pauses)[moves])
