"""Point tracks chained from dense optical flow."""

import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count, pairwise

import cv2
import numpy as np
from cv2.typing import MatLike

from ..._protocol import SIZE, Floats, Progress, Tracks, Video


def track(video: Video, queries: Floats, progress: Progress) -> Tracks:
    """Follow each (frame, y, x) forwards and backwards until it leaves the frame.

    Points that match badly are kept on purpose. Dropping them would leave a video that dissolves
    into noise with no bad tracks to count against it.
    """
    frame_count = len(video)
    grey = [cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in video]
    starts = queries[:, 0].astype(np.intp)
    positions = np.repeat(queries[:, None, :0:-1], frame_count, axis=1)
    visible = starts[:, None] == np.arange(frame_count)
    steps, reporting = count(1), threading.Lock()

    def sweep(frames: range) -> None:
        estimator = _flow_estimator()
        followed = np.zeros(len(queries), bool)
        for now, then in pairwise(frames):
            followed |= starts == now
            points = np.flatnonzero(followed)
            flow = estimator.calc(grey[now], grey[then], None)  # type: ignore[call-overload]
            here = positions[:, now].take(points, axis=0)
            moved = positions[points, then] = here + _interpolate(flow, here)
            inside = (moved >= -0.5) & (moved <= SIZE - 0.5)
            visible[points, then] = followed[points] = inside[:, 0] & inside[:, 1]
            with reporting:
                progress(next(steps) / (2 * (frame_count - 1)))

    # The sweeps fill opposite sides of each point's start, so they can run side by side.
    with ThreadPoolExecutor(1) as helper:
        backwards = helper.submit(sweep, range(frame_count)[::-1])
        sweep(range(frame_count))
        backwards.result()
    return Tracks(positions, visible)


def _flow_estimator() -> cv2.DISOpticalFlow:
    """Stiffer than OpenCV's presets: a chain of noisy flow would look like jittery motion."""
    estimator = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    estimator.setFinestScale(1)
    estimator.setGradientDescentIterations(8)
    estimator.setVariationalRefinementAlpha(200)
    return estimator


def _interpolate(flow: MatLike, points: Floats) -> Floats:
    """The flow at each (x, y), bilinearly."""
    points = points.clip(0, SIZE - 1)
    corners = np.minimum(points.astype(np.intp), SIZE - 2)
    (x, y), (across, down) = corners.T, (points - corners).T.copy()
    cells = y * SIZE + x + [[0], [1], [SIZE], [SIZE + 1]]
    # NumPy is fastest with the points on the last axis.
    around = flow.reshape(-1, 2).take(cells, axis=0).mT.astype(np.float64, order="C")
    top, bottom = around[::2] * (1 - across) + around[1::2] * across
    return np.asarray(top * (1 - down) + bottom * down, np.float32).T
