"""The benchmark's measurements: means over all pairs of frames."""

import numpy as np
from numpy.typing import NDArray

from worldatlas_core import Policy, Score, VideoInfo

from .._evidence import AEPE, MOTION_MAGNITUDE, FlowEvidence


class MeanError(Policy[FlowEvidence, None]):
    """The mean round-trip error over all pairs."""

    name = "mean"
    metric = AEPE
    normalization = "linear"
    reference = True
    depends_on = ("size", "rate", "length")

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
            worst_frame=int(evidence.pair_errors.argmax()) + 1,
        )


class MeanMotion(Policy[FlowEvidence, None]):
    """The mean over all pairs of the median flow length, in source pixels."""

    name = "mean"
    metric = MOTION_MAGNITUDE
    depends_on = ("size", "rate")

    def score(self, evidence: FlowEvidence, request: None, video: VideoInfo) -> Score:
        motions = _source_motions(evidence, video)
        return Score(float(motions.mean()), details={"pair_motions": motions.tolist()})


def _source_motions(evidence: FlowEvidence, video: VideoInfo) -> NDArray[np.float64]:
    scale = max(video.width, video.height) / max(evidence.width, evidence.height)
    return evidence.pair_motions * scale
