"""Does the picture keep its quality from start to end?"""

import math

import numpy as np

from worldatlas_core import EvidenceSet, Motion, MovingPolicy, Policy, Score, VideoInfo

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
    version = "4"

    def score(self, evidence: PictureStatistics, request: None, video: VideoInfo) -> Score:
        return _kept(evidence, video, np.zeros(video.frame_count - 1, bool))


class Strict(MovingPolicy):
    """The same, within the shots of a video that moves."""

    metric = DRIFT
    version = "4"

    def steadiness(self, evidence: EvidenceSet, video: VideoInfo) -> Score:
        return _kept(evidence[PictureStatistics], video, evidence[Motion].cuts)


def _kept(picture: PictureStatistics, video: VideoInfo, cuts: Array) -> Score:
    found = symptoms(picture, video, cuts)
    qualities = {
        name: np.min([one.kept for one in found if one.quality == name], axis=0)
        for name in QUALITIES
    }
    overall = np.prod(list(qualities.values()), axis=0)
    worst = np.argsort(overall, kind="stable")[: math.ceil(_WORST * len(overall))]
    held = float(overall[worst].mean())
    return Score(
        held,
        details={
            "steadiness": held,
            "qualities": {name: float(values[worst].mean()) for name, values in qualities.items()},
            "onset_frame": video.frame_indices[_onset(found, overall)] if held < _DECAYED else None,
        },
        arrays={"holds": np.array(list(qualities.values()), np.float32)},
        worst_frame=int(worst[0]),
    )


def _onset(found: list[Symptom], overall: Array) -> int:
    """Where the first fall that goes as far as decay begins."""
    decayed = int(np.argmax(overall < _DECAYED))
    return min(found, key=lambda one: one.kept[decayed]).onset(decayed)
