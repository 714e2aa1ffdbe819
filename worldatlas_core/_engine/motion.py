"""The amount of motion, which stands beside every score that stillness flatters."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from .._contract.errors import describe
from .._contract.evidence import Evidence, Motion
from .._contract.results import Result
from .._contract.samples import Frame, VideoInfo
from .._contract.stages import Backend, Context, Metric, WarningCode

_DIAGONAL = 200
"""Pixels. At this size grain averages out, and a distant walker still covers a patch."""
_LEAST_SIDE = 32
"""Pixels. The flow's patches need it, so a very narrow picture is stretched."""
_SPAN = 8
"""Pairs of frames over which movement must add up: half a second of most generated video."""
_FAR = 0.05 * _DIAGONAL
"""Pixels. A span ends once a typical pixel has gone this far, before all have left the view."""
_LIVELIEST = 0.05
"""The share of the picture that is averaged: a few people before a fixed camera."""
_EXPLAINED = 2.0
"""Following a spot must shrink the variance of its change by this factor. Grain's stays."""
_VISIBLE = 4.0
"""Squared grey levels. Where a spot changes less, the flow is guessing."""
_SPOT = (9, 9)
"""Pixels over which those variances are taken."""

BARELY_MOVES = WarningCode(
    "barely_moves",
    "The picture barely moves, which flatters this score.",
    "Watch the video, and score with --policies strict. If a still camera was wanted, set its "
    "camera_path to `fixed`.",
)


class CoarseFlow(Backend[Motion]):
    """Follows each pixel of a small copy through a few frames, and sees how far it gets."""

    name = "coarse_flow"
    metric = Motion.KIND

    def measure(self, frames: Iterator[Frame], context: Context) -> Motion:
        import cv2

        flow: Any = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        flow.setFinestScale(0)  # Any coarser, and an object of 2% of the picture is missed.
        flow.setPatchStride(6)
        flow.setGradientDescentIterations(8)
        small = map(_small, frames)
        start = next(small)
        steps: list[float] = []
        grid = np.dstack(list(np.indices(start.shape, np.float32))[::-1])
        while True:
            end, places, count = start, grid.copy(), 0
            for frame in itertools.islice(small, _SPAN):
                places += _at(flow.calc(end, frame, None), places)
                end, count = frame, count + 1
                if np.abs(places - grid).mean() > _FAR:
                    break
            if not count:
                return Motion(np.array(steps, np.float64))
            moved = np.linalg.norm(places - grid, axis=2) * _explained(start, end, places)
            liveliest = np.sort(moved, axis=None)[-round(_LIVELIEST * moved.size) :]
            steps += [liveliest.mean() / math.hypot(*start.shape) / count] * count
            start = end


def _small(frame: Frame) -> NDArray[Any]:
    import cv2

    scale = _DIAGONAL / math.hypot(*frame.shape[:2])
    size = [max(_LEAST_SIDE, round(side * scale)) for side in frame.shape[1::-1]]
    return cv2.resize(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY), size, interpolation=cv2.INTER_AREA)


def _at(image: NDArray[Any], places: NDArray[Any]) -> NDArray[Any]:
    import cv2

    x, y = cv2.split(places)
    return cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _explained(start: NDArray[Any], end: NDArray[Any], places: NDArray[Any]) -> NDArray[np.bool_]:
    """Where the picture changed, and following the flow accounts for the change."""
    import cv2

    def variance(change: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(cv2.blur(change * change, _SPOT) - cv2.blur(change, _SPOT) ** 2)

    first, last = (cv2.blur(image.astype(np.float32), (3, 3)) for image in (start, end))
    last = (last - last.mean()) * (first.std() / (last.std() + 1e-3)) + first.mean()  # No flicker.
    left_over = variance(_at(last, places) - first)
    return np.asarray(variance(last - first) > _EXPLAINED * left_over + _VISIBLE)


def with_motion(
    result: Result, measured: tuple[Evidence, VideoInfo] | BaseException, fixed: bool
) -> Result:
    """Add the amount of motion to a result, and warn of one that creeps unasked."""
    details = {**result.details, "fixed_asked": fixed}
    if isinstance(measured, BaseException):
        details |= {"motion": None, "motion_error": describe(measured)}
    else:
        motion, video = measured
        assert isinstance(motion, Motion)
        details["motion"] = motion.amount
        if motion.amount < Motion.least(video) and not fixed:
            details["warnings"] = list(dict.fromkeys([*result.warnings, BARELY_MOVES.code]))
    return attrs.evolve(result, details=details)


MOTION = Metric(
    name=Motion.KIND,
    summary="How much the picture moves.",
    evidence=Motion,
    backends={"embedded": CoarseFlow.name},
    policy="",
)
