"""The benchmark's measurements: means over all pairs of frames."""

import math

import numpy as np
from numpy.typing import NDArray

from worldatlas_core import Policy, Score, Scored, VideoInfo

from .._evidence import AEPE, MOTION_MAGNITUDE, STILL_PIXELS, FlowEvidence
from .._warnings import STATIC


class MeanError(Policy[FlowEvidence, None]):
    """The mean round-trip error over all pairs."""

    name = "mean"
    metric = AEPE
    normalization = "linear"
    reference = True

    def score(self, evidence: FlowEvidence, request: None, video: VideoInfo) -> Score:
        error_map = evidence.worst_error_map
        return Score(
            float(evidence.pair_errors.mean()),
            details={
                "pair_errors": evidence.pair_errors.tolist(),
                "worst_pair": int(evidence.pair_errors.argmax()),
                "motion_magnitude": float(_source_motions(evidence, video).mean()),
                "measured_size": [evidence.width, evidence.height],
            },
            arrays={} if error_map is None else {"worst_error_map": error_map},
        )

    @classmethod
    def motion_from(cls, scored: Scored) -> float | None:
        """The typical pixel's motion. That misses a subject before a fixed camera, so a video
        whose typical pixel is still, but which is not `static`, has no estimate."""
        pixels, video = scored.result.details.get("motion_magnitude"), scored.video
        if pixels is None or video is None:
            return None
        if pixels < STILL_PIXELS and STATIC.code not in scored.result.warnings:
            return None
        return float(pixels / math.hypot(video.width, video.height))


class MeanMotion(Policy[FlowEvidence, None]):
    """The mean over all pairs of the median flow length, in source pixels."""

    name = "mean"
    metric = MOTION_MAGNITUDE

    def score(self, evidence: FlowEvidence, request: None, video: VideoInfo) -> Score:
        motions = _source_motions(evidence, video)
        return Score(float(motions.mean()), details={"pair_motions": motions.tolist()})


def _source_motions(evidence: FlowEvidence, video: VideoInfo) -> NDArray[np.float64]:
    scale = max(video.width, video.height) / max(evidence.width, evidence.height)
    return evidence.pair_motions * scale
