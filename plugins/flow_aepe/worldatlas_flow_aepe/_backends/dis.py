"""The embedded backend: Dense Inverse Search (Kroeger et al., 2016), as OpenCV has it."""

from collections.abc import Iterator
from itertools import pairwise, starmap
from typing import Any

from worldatlas_core import Backend, Context, Frame, Motion

from .._evidence import AEPE, DIAGONAL, FlowEvidence, Flows

MIN_SIDE = 64


class Dis(Backend[FlowEvidence]):
    """Classical optical flow on a small copy of the video. It needs no weights."""

    name = "dis"
    version = "2"
    metric = AEPE
    preprocess = "limit_size"

    def measure(self, frames: Iterator[Frame], context: Context) -> FlowEvidence:
        from .pairs import measure, sized

        size, frames = sized(frames, MIN_SIDE)
        between = TwoWayFlow()
        return measure(
            map(Motion.Sampler(context.fps, DIAGONAL).shrink, frames),
            lambda pictures: starmap(between, pairwise(pictures)),
            size,
            context.fps,
            between,
        )


class TwoWayFlow:
    """OpenCV's `fast` preset with fewer iterations, for pictures that are small already."""

    def __init__(self) -> None:
        import cv2

        self._dis: Any = cv2.DISOpticalFlow.create()
        self._dis.setFinestScale(0)
        self._dis.setPatchSize(8)
        self._dis.setPatchStride(4)
        self._dis.setGradientDescentIterations(8)
        self._dis.setVariationalRefinementIterations(3)

    def __call__(self, first: Frame, second: Frame) -> Flows:
        import cv2

        a, b = (cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) for picture in (first, second))
        return self._dis.calc(a, b, None), self._dis.calc(b, a, None)
