"""The embedded backend: Dense Inverse Search (Kroeger et al., 2016), as OpenCV has it."""

from collections.abc import Iterator
from itertools import pairwise, starmap

from worldatlas_core import Backend, Context, Frame, Motion

from .._evidence import AEPE, FlowEvidence, Flows

MIN_SIDE = 64


class Dis(Backend[FlowEvidence]):
    """Classical optical flow on a small copy of the video. It needs no weights."""

    name = "dis"
    version = "3"
    metric = AEPE
    preprocess = "limit_size"

    def measure(self, frames: Iterator[Frame], context: Context) -> FlowEvidence:
        from .pairs import measure, sized

        size, frames = sized(frames, MIN_SIDE)
        return measure(
            map(Motion.Sampler(context.fps).shrink, frames),
            lambda pictures: starmap(both_ways, pairwise(pictures)),
            size,
            context.fps,
            both_ways,
        )


def both_ways(first: Frame, second: Frame) -> Flows:
    return Motion.Sampler.flow(first, second), Motion.Sampler.flow(second, first)
