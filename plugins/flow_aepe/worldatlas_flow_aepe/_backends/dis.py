"""The embedded backend: Dense Inverse Search (Kroeger et al., 2016), as OpenCV has it."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice, pairwise
from typing import Any

import numpy as np

from worldatlas_core import Backend, Context, Frame

from .._evidence import AEPE, Flow, FlowEvidence

MIN_SIDE = 64
REDUCTION = 4
"""Flow is found on frames this many times smaller, as far as `MIN_SIDE` allows."""
PAIRS_AHEAD = 4
"""Pairs of frames: enough work in hand that neither direction waits for the other."""


class Dis(Backend[FlowEvidence]):
    """Classical optical flow, which needs no weights."""

    name = "dis"
    metric = AEPE
    preprocess = "limit_size"

    def measure(self, frames: Iterator[Frame], context: Context) -> FlowEvidence:
        from .round_trip import measure

        return measure(frames, dis_flows, min_side=MIN_SIDE)


def dis_flows(frames: Iterator[Frame]) -> Iterator[tuple[Flow, Flow]]:
    """Yield both flows of each pair, at the size of the frames, in the same two arrays.

    Each direction has a thread, which works on the next pairs while the caller reads this one.
    """
    import cv2

    first = next(frames)
    height, width = first.shape[:2]
    reduction = min(REDUCTION, min(width, height) / MIN_SIDE)
    size = round(width / reduction), round(height / reduction)
    to_pixels = np.tile(np.divide((width, height), size).astype(np.float32), (size[0], 1))

    def reduce(frame: Frame) -> cv2.typing.MatLike:
        grey = cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY)
        return cv2.resize(grey, size, interpolation=cv2.INTER_AREA)

    ahead, behind = _estimator(), _estimator()
    forward, backward = (np.empty((height, width, 2), np.float32) for _ in range(2))
    with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(1) as other:
        started = (
            (one.submit(ahead.calc, a, b, None), other.submit(behind.calc, b, a, None))
            for a, b in pairwise(map(reduce, chain([first], frames)))
        )
        waiting = deque(islice(started, PAIRS_AHEAD))
        while waiting:
            waiting.extend(islice(started, 1))
            pair = waiting.popleft()
            for small, flow in zip(pair, (forward, backward), strict=True):
                cv2.resize(small.result() * to_pixels, (width, height), flow)
            yield forward, backward


def _estimator() -> Any:
    """OpenCV's `fast` preset with fewer iterations, for frames that are reduced already."""
    import cv2

    dis = cv2.DISOpticalFlow.create()
    dis.setFinestScale(0)
    dis.setPatchSize(8)
    dis.setPatchStride(4)
    dis.setGradientDescentIterations(8)
    dis.setVariationalRefinementIterations(3)
    return dis
