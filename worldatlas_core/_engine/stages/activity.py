"""Stores how much a video moves, and how much its true video does."""

from collections.abc import Iterator, Sequence
from typing import Any

import attrs

from ..._contract.errors import describe
from ..._contract.evidence import Motion
from ..._contract.results import Result
from ..._contract.samples import GROUND_TRUTH, Frame, Sample, VideoInfo
from ..._contract.stages import Context, PairedBackend
from ..motion import BARELY_MOVES, CoarseFlow
from ..plans import EvidencePlan
from .backend import Measurement


class TrueMotion(PairedBackend[Motion]):
    """The motion of just those true frames that the prediction is set against."""

    name = f"true_{CoarseFlow.name}"
    version = CoarseFlow.version
    metric = Motion.KIND

    def compare(self, pairs: Iterator[tuple[Frame, Frame]], context: Context) -> Motion:
        return CoarseFlow().measure((truth for _, truth in pairs), context)


def of_the_truth(motion: EvidencePlan) -> EvidencePlan:
    return attrs.evolve(motion, backend=TrueMotion())


def as_asked(sample: Sample, motions: Sequence[Measurement]) -> Sample:
    """A true video that barely moves asks for what `camera_path=fixed` does.

    `motions` is that of the video, and then that of any true one.
    """
    if any(map(_barely_moves, motions[1:])) and not sample.items("camera_path"):
        return attrs.evolve(sample, fields={**sample.fields, "camera_path": "fixed"})
    return sample


def with_motion(result: Result, motions: Sequence[Measurement], sample: Sample) -> Result:
    """Add the amounts to a result, and warn of a video that barely moves unasked."""
    own, *true = motions
    details: dict[str, Any] = {**result.details, "fixed_asked": sample.asks_for_fixed}
    details |= {"motion": None, "motion_version": CoarseFlow.version}
    for key, found in zip(("motion", "true_motion"), motions, strict=False):
        match found:
            case Motion() as motion, video:
                details[key] = _amount(motion, video)
            case BaseException():
                details[f"{key}_error"] = describe(found)
    if _barely_moves(own) and not (sample.asks_for_fixed or any(map(_barely_moves, true))):
        details["warnings"] = list(dict.fromkeys([*result.warnings, BARELY_MOVES.code]))
    return attrs.evolve(result, details=details)


def _amount(motion: Motion, video: VideoInfo) -> float:
    """For a pair of the scored frames, of which a slower true video is paired with only some."""
    stride: int = motion.details.get(GROUND_TRUTH, {}).get("prediction_stride", video.stride)
    return motion.amount * video.stride / stride


def _barely_moves(found: Measurement) -> bool:
    match found:
        case Motion() as motion, video:
            return _amount(motion, video) < Motion.least(video)
    return False
