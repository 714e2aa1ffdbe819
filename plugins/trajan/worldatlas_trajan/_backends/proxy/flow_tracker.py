"""Point tracks chained from dense optical flow."""

from itertools import pairwise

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
    estimator = _flow_estimator()

    for sweep, frames in enumerate([range(frame_count), range(frame_count)[::-1]]):
        followed = np.zeros(len(queries), bool)
        for step, (now, then) in enumerate(pairwise(frames), start=1):
            followed |= starts == now
            points = np.flatnonzero(followed)
            flow = estimator.calc(grey[now], grey[then], None)  # type: ignore[call-overload]
            moved = positions[points, now] + _interpolate(flow, positions[points, now])
            inside = ((moved >= -0.5) & (moved <= SIZE - 0.5)).all(axis=1)
            positions[points, then] = moved
            visible[points, then] = followed[points] = inside
            progress((sweep + step / (frame_count - 1)) / 2)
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
    (x, y), (across, down) = corners.T, (points - corners).T[..., None]
    top = flow[y, x] * (1 - across) + flow[y, x + 1] * across
    bottom = flow[y + 1, x] * (1 - across) + flow[y + 1, x + 1] * across
    return np.asarray(top * (1 - down) + bottom * down, np.float32)
