"""Point tracks chained from dense optical flow."""

from itertools import pairwise

import cv2
import numpy as np
from cv2.typing import MatLike

from .._protocol import SIZE, Flags, Floats, Progress, Tracks, Video

_PATCH = np.mgrid[-2:3, -2:3].reshape(2, -1).T.astype(np.float32)
# Flow is blurred across an object's edge, so a point may also take that of its surroundings.
_SURROUNDINGS = np.array([(0, 0), (-7, 0), (7, 0), (0, -7), (0, 7)], np.float32)
_BORROWING_PENALTY = 1.5
_NOISE_LEVEL = 3.0
_OCCLUSION_MISMATCH = 0.35
_MOST_OCCLUDED = 0.04
_BATCH = 4096  # cv2.remap takes fewer than 2**15 rows


def track(video: Video, queries: Floats, progress: Progress) -> Tracks:
    """Follow each (frame, y, x) forwards and backwards until it is hidden or leaves the frame."""
    frame_count = len(video)
    grey = [cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in video]
    starts = queries[:, 0].astype(np.intp)
    positions = np.repeat(queries[:, None, :0:-1], frame_count, axis=1)
    visible = starts[:, None] == np.arange(frame_count)
    estimator = _flow_estimator()

    for sweep, frames in enumerate([range(frame_count), range(frame_count)[::-1]]):
        followed = np.zeros(len(queries), bool)
        for done, (now, then) in enumerate(pairwise(frames)):
            followed |= starts == now
            points = np.flatnonzero(followed)
            if len(points):
                flow = estimator.calc(grey[now], grey[then], None)
                positions[points, then], followed[points] = _advance(
                    positions[points, now], grey[now], grey[then], flow
                )
                visible[points, then] = followed[points]
            progress((sweep + (done + 1) / (frame_count - 1)) / 2)
    return Tracks(positions, visible)


def _flow_estimator() -> cv2.DISOpticalFlow:
    estimator = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    estimator.setFinestScale(1)
    return estimator


def _advance(points: Floats, now: MatLike, then: MatLike, flow: MatLike) -> tuple[Floats, Flags]:
    """Move points by one frame, and say which of them are still in view."""
    now, then = now.astype(np.float32), then.astype(np.float32)
    batches = np.split(points, range(_BATCH, len(points), _BATCH))
    moves = [_best_moves(batch, now, then, flow) for batch in batches]
    moved, mismatch = (np.concatenate(parts) for parts in zip(*moves, strict=True))
    # Real occlusion hides few points at a time. Dropping every point that matches badly would
    # leave a video that dissolves into noise with no bad tracks to count against it.
    hidden = mismatch > max(_OCCLUSION_MISMATCH, np.quantile(mismatch, 1 - _MOST_OCCLUDED))
    inside = ((moved >= -0.5) & (moved <= SIZE - 0.5)).all(axis=1)
    return moved, inside & ~hidden


def _best_moves(
    points: Floats, now: MatLike, then: MatLike, flow: MatLike
) -> tuple[Floats, Floats]:
    """Where each point's patch matches best, and how badly for a patch of its contrast."""
    patches = _sample(now, points[:, None] + _PATCH)
    # Standing still comes first and so wins ties: flow is arbitrary on a blank background.
    moves = np.pad(_sample(flow, points[:, None] + _SURROUNDINGS), ((0, 0), (1, 0), (0, 0)))
    ends = points[:, None] + moves
    found = _sample(then, (ends[:, :, None] + _PATCH).reshape(len(points), -1, 2))
    differences = found.reshape(len(points), -1, len(_PATCH)) - patches[:, None]
    differences -= differences.mean(axis=2, keepdims=True)
    errors = np.abs(differences).mean(axis=2)
    penalties = np.full(ends.shape[1], _BORROWING_PENALTY, np.float32)
    penalties[1] = 1
    best = np.arange(len(points)), (errors * penalties).argmin(axis=1)
    return ends[best], errors[best] / (patches.std(axis=1) + _NOISE_LEVEL)


def _sample(image: MatLike, positions: Floats) -> Floats:
    """Interpolate an image at rows x columns x (x, y)."""
    values = cv2.remap(image, positions, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(values, np.float32)
