"""The benchmark's policy: TAP-Vid's Average Jaccard of tracks and their reconstructions."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from worldatlas_core import Policy, Score, VideoInfo

from .._evidence import TrackEvidence
from .._protocol import METRIC
from .._warnings import UNSEEN_FRAMES

THRESHOLDS = (1, 2, 4, 8, 16)


class AverageJaccard(Policy[TrackEvidence, None]):
    """The share of points reconstructed in the right place, averaged over five tolerances."""

    name = "average_jaccard"
    metric = METRIC
    reference = True
    depends_on = ("size", "rate", "length")

    def score(self, evidence: TrackEvidence, request: None, video: VideoInfo) -> Score:
        # The benchmark leaves out frame 0, whichever frame a target was queried on.
        true, predicted = evidence.target_visible[:, 1:], evidence.reconstructed_visible[:, 1:]
        squared = _squared_length(evidence.reconstructed_tracks - evidence.target_tracks)[:, 1:]
        both = true & predicted
        hits = np.array([(both & (squared < limit**2)).sum(axis=0) for limit in THRESHOLDS])
        unions = true.sum(axis=0) + predicted.sum(axis=0) - hits

        by_threshold = _ratio(hits.sum(axis=1), unions.sum(axis=1))
        by_frame = _ratio(hits, unions).mean(axis=0)
        unseen = video.frame_count - evidence.target_visible.shape[1]
        return Score(
            float(by_threshold.mean()),
            details={
                "thresholds_px": list(THRESHOLDS),
                "evaluation_query_mode": "strided_from_first_frame",
                "jaccard_by_threshold": {
                    str(limit): float(value)
                    for limit, value in zip(THRESHOLDS, by_threshold, strict=True)
                },
                "jaccard_per_frame": [None]
                + [
                    round(float(value), 4) if union else None
                    for value, union in zip(by_frame, unions[0], strict=True)
                ],
                "occlusion_accuracy": float((true == predicted).mean()),
                "unseen_frame_count": unseen,
                "raw_direction": "higher_is_better",
            },
            warnings=[UNSEEN_FRAMES.code] if unseen > 0 else [],
            worst_frame=int(np.where(unions[0], by_frame, np.inf).argmin()) + 1,
        )


def _ratio(hits: ArrayLike, unions: ArrayLike) -> NDArray[np.float64]:
    """Zero where there is nothing to count, as in the benchmark."""
    counts = np.asarray(unions, np.float64).clip(1)
    shares = np.asarray(hits, np.float64) / counts
    return np.asarray(shares)


def _squared_length(offsets: NDArray[np.float32]) -> NDArray[np.float32]:
    return offsets[..., 0] ** 2 + offsets[..., 1] ** 2
