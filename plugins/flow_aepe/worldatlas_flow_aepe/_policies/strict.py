"""A score that doing less cannot earn."""

from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from worldatlas_core import EvidenceSet, Motion, Policy, Sample, SampleError, Score, VideoInfo

from .._evidence import AEPE, FlowEvidence
from .._warnings import LITTLE_MOTION, STILL_FRAMES

# The ranges are multiples of `Motion.least`, and run from no credit to full credit.
PAIR_RANGE = (0.5, 1.0)
"""A pair's liveliest step. A creeping zoom is at the low end, leaves in the wind past the high."""
SPAN_RANGE = (0.01, 0.04)
"""What adds up over the frames around a pair. Grain is under it, leaves in the wind just over."""
VIDEO_RANGE = (1.0, 1.5)
"""A video's `Motion.amount`. One that barely moves gets nothing."""
STILL_WEIGHT = 0.02
"""In the video's steadiness, a still pair weighs this much beside one that moves."""
MOSTLY_MOVING = 0.9
"""With a smaller share of moving pairs, the result says that stillness cost it."""


class StrictSteadiness(Policy[EvidenceSet, bool]):
    """The share of the video that moves, and moves as a solid scene does."""

    name = "strict"
    metric = AEPE
    also_reads = MappingProxyType({Motion.KIND: "worldatlas-core"})

    def request(self, sample: Sample) -> bool:
        return sample.asks_for_fixed

    def score(self, evidence: EvidenceSet, request: bool, video: VideoInfo) -> Score:
        flow, motion, least = evidence[FlowEvidence], evidence[Motion], Motion.least(video)
        if flow.pair_steadiness is None or flow.pair_steps is None:
            raise SampleError(
                "The policy `strict` reads `pair_steadiness` and `pair_steps`, which this backend "
                "does not measure. Use `dis` or `sea_raft`"
            )
        if len(flow.pair_steps) != len(motion.steps):
            raise SampleError("The policy `strict` needs a preprocessor that keeps every frame")
        moving = _credit(flow.pair_steps / least, PAIR_RANGE)
        moving *= _credit(motion.steps / least, SPAN_RANGE)
        steadiness = float(np.average(flow.pair_steadiness, weights=moving + STILL_WEIGHT))
        moving_share = float(moving.mean())

        warnings = []
        if request:  # A fixed camera was asked for.
            motion_credit, pair_scores, score = 1.0, flow.pair_steadiness, steadiness
        else:
            motion_credit = float(_credit(motion.amount / least, VIDEO_RANGE))
            pair_scores = motion_credit * moving * flow.pair_steadiness
            score = float(pair_scores.mean())
            if 0 < motion_credit < 1:  # At 0, the core says `barely_moves`.
                warnings.append(LITTLE_MOTION.code)
            if motion_credit and moving_share < MOSTLY_MOVING:
                warnings.append(STILL_FRAMES.code)
        return Score(
            score,
            details={
                "steadiness": steadiness,
                "moving_share": moving_share,
                "motion_credit": motion_credit,
                "pair_scores": pair_scores.tolist(),
                "worst_pair": int(flow.pair_steadiness.argmin()),
                "measured_size": [flow.width, flow.height],
            },
            warnings=warnings,
            arrays={} if flow.unsteady_map is None else {"unsteady_map": flow.unsteady_map},
        )


def _credit(amount: ArrayLike, span: tuple[float, float]) -> NDArray[Any]:
    return np.asarray(np.interp(np.asarray(amount), span, (0, 1)))
