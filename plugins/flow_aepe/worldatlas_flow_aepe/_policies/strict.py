"""Scores that neither stillness nor an average can earn."""

from types import MappingProxyType
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from worldatlas_core import EvidenceSet, Motion, Policy, Sample, SampleError, Score, VideoInfo

from .._evidence import AEPE, FLICKER, FlowEvidence

T = TypeVar("T")

HALF_MORPHED = 0.2
"""The share of changed detail that scores one half. Water and fast flight stay under 0.12."""
HALF_JUMPED = 0.22
"""The share of the picture whose jump scores one half. Fire and a bridge's shadow reach 0.11."""
STEEPNESS = 1.5
"""The power in 1 / (1 + (share / half)^power). Above 1, the noise of clean footage costs little."""
STILL_WEIGHT = 0.02
"""In the mean, a still moment weighs this much beside one that moves, so padding earns nothing."""


class _Strict(Policy[EvidenceSet, bool]):
    name = "strict"
    also_reads = MappingProxyType({Motion.KIND: "worldatlas-core"})

    def request(self, sample: Sample) -> bool:
        return sample.asks_for_fixed


class StrictSteadiness(_Strict):
    """How well things keep their shape while they are followed for a second."""

    metric = AEPE
    version = "2"

    def score(self, evidence: EvidenceSet, request: bool, video: VideoInfo) -> Score:
        flow, moving = _read(evidence, video)
        shares, spans = _measured(flow.morphed_shares), _measured(flow.spans)
        steadiness = _steadiness(shares, [moving[a:b].mean() for a, b in spans], HALF_MORPHED)
        sums, counts = np.zeros((2, len(moving)))
        for share, (start, end) in zip(shares, spans, strict=True):
            sums[start:end] += share
            counts[start:end] += 1
        start, end = spans[shares.argmax()] if len(spans) else (0, 1)
        worst_pair = int(start + flow.pair_errors[start:end].argmax())
        return Score(
            steadiness * (1 if request else moving.mean()),
            details={
                "steadiness": steadiness,
                "moving_share": moving.mean(),
                "morphed_per_pair": (sums / np.maximum(counts, 1)).round(4),
                "worst_pair": worst_pair,
                "worst_span": [start, end],
                "measured_size": [flow.width, flow.height],
            },
            arrays={} if flow.morphed_map is None else {"morphed_map": flow.morphed_map},
            worst_frame=worst_pair + 1,
        )


class StrictFlicker(_Strict):
    """How little of the picture jumps in brightness or colour."""

    metric = FLICKER

    def score(self, evidence: EvidenceSet, request: bool, video: VideoInfo) -> Score:
        flow, moving = _read(evidence, video)
        shares, frames = _measured(flow.jumped_shares), _measured(flow.jump_frames)
        steadiness = _steadiness(shares, moving[frames - 1], HALF_JUMPED)
        per_frame = np.zeros(video.frame_count)
        per_frame[frames] = shares
        return Score(
            steadiness * (1 if request else moving.mean()),
            details={
                "steadiness": steadiness,
                "moving_share": moving.mean(),
                "jumped_per_frame": per_frame.round(4),
            },
            arrays={"jumped_map": _measured(flow.jumped_map)},
            worst_frame=int(frames[shares.argmax()]),
        )


def _read(evidence: EvidenceSet, video: VideoInfo) -> tuple[FlowEvidence, NDArray[np.float64]]:
    flow, moving = evidence[FlowEvidence], evidence[Motion].moving(video)
    if len(flow.pair_errors) != len(moving):
        raise SampleError("The policy `strict` needs a preprocessor that keeps every frame")
    return flow, moving


def _measured(field: T | None) -> T:
    if field is None:
        raise SampleError(
            "This backend does not measure what the policy `strict` reads. Use `dis` or `sea_raft`"
        )
    return field


def _steadiness(shares: NDArray[np.float64], moving: Any, half: float) -> float:
    """The worst moment counts as much as the mean of all."""
    if not len(shares):  # Every frame repeats the first.
        return 1.0
    fault = (np.average(shares, weights=np.add(moving, STILL_WEIGHT)) + shares.max()) / 2
    return float(1 / (1 + (fault / half) ** STEEPNESS))
