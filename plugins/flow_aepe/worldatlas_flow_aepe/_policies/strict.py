"""Scores that neither stillness nor an average can earn."""

import math
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from worldatlas_core import EvidenceSet, Motion, MovingPolicy, SampleError, Score, VideoInfo

from .._evidence import AEPE, FLICKER, FlowEvidence

T = TypeVar("T")

HALF = 0.2
"""The share of the picture whose fault scores one half. Water, fire and flight stay under 0.12."""
STEEPNESS = 1.5
"""The power in 1 / (1 + (share / HALF)^power). Above 1, the noise of clean footage costs little."""
BURST = 0.5
"""Seconds within which jumps add up to one moment, so that one spread over frames counts too."""


class StrictSteadiness(MovingPolicy):
    """How well things keep their shape while they are followed for a second, within a shot."""

    metric = AEPE
    version = "3"

    def steadiness(self, evidence: EvidenceSet, video: VideoInfo) -> Score:
        flow, motion = _read(evidence)
        judged = _longest(_measured(flow.spans), motion.cuts)
        shares, spans = _measured(flow.morphed_shares)[judged], _measured(flow.spans)[judged]
        sums, counts = np.zeros((2, len(motion.steps)))
        for share, (start, end) in zip(shares, spans, strict=True):
            sums[start:end] += share
            counts[start:end] += 1
        start, end = spans[shares.argmax()] if len(spans) else (0, 1)
        worst_pair = int(start + flow.pair_errors[start:end].argmax())
        maps = _measured(flow.morphed_maps)[judged]
        return Score(
            _steadiness(shares, shares),
            details={
                "morphed_per_pair": (sums / np.maximum(counts, 1)).round(4),
                "worst_pair": worst_pair,
                "worst_span": [start, end],
                "measured_size": [flow.width, flow.height],
            },
            arrays={"morphed_map": maps[shares.argmax()]} if len(spans) else {},
            worst_frame=worst_pair + 1,
        )


class StrictFlicker(MovingPolicy):
    """How little of the picture jumps in brightness or colour."""

    metric = FLICKER
    version = "3"

    def steadiness(self, evidence: EvidenceSet, video: VideoInfo) -> Score:
        flow = _read(evidence)[0]
        shares, frames = _measured(flow.jumped_shares), _measured(flow.jump_frames)
        per_frame = np.zeros(video.frame_count)
        per_frame[frames] = shares
        steps = math.ceil(BURST * Motion.Sampler(video.rate).rate)
        bursts = np.convolve(shares**2, np.ones(steps)) ** 0.5
        return Score(
            _steadiness(shares, bursts),
            details={"jumped_per_frame": per_frame.round(4)},
            arrays={"jumped_map": _measured(flow.jumped_map)},
            worst_frame=int(frames[shares.argmax()]),
        )


def _read(evidence: EvidenceSet) -> tuple[FlowEvidence, Motion]:
    flow, motion = evidence[FlowEvidence], evidence[Motion]
    if len(flow.pair_errors) != len(motion.steps):
        raise SampleError("The policy `strict` needs a preprocessor that keeps every frame")
    return flow, motion


def _measured(field: T | None) -> T:
    if field is None:
        raise SampleError(
            "This backend does not measure what the policy `strict` reads. Use `dis` or `sea_raft`"
        )
    return field


def _longest(spans: NDArray[np.int64], cuts: NDArray[np.bool_]) -> list[int]:
    """The spans that lie within one shot, and within no other such span. Spans come in the order
    of their ends, the longest first. If every span has a cut, cuts are not left out."""
    shots = np.cumsum([0, *cuts])[spans]
    whole = shots[:, 0] == shots[:, 1]
    by_end = {spans[one, 1]: one for one in np.flatnonzero(whole | ~whole.any())[::-1]}
    return list({spans[one, 0]: int(one) for one in reversed(by_end.values())}.values())


def _steadiness(shares: NDArray[np.float64], moments: NDArray[np.float64]) -> float:
    """The worst moment counts as much as the mean of all."""
    if not len(shares):  # Every frame repeats the first.
        return 1.0
    fault = (shares.mean() + moments.max()) / 2
    return float(1 / (1 + (fault / HALF) ** STEEPNESS))
