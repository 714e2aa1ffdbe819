"""The amount of motion, estimated from the sample of tracks that a run folder keeps."""

import math

import numpy as np

from worldatlas_core import Scored

from .._protocol import SIZE

_SPAN = 8
"""Pairs of frames over which movement must add up, as for the core's `Motion`."""
_LIVELIEST = 0.05
"""The share of the tracks that is averaged, likewise."""
_LEAST_FOLLOWED = 0.5
"""A span ends before it has lost this share of its points, which would be the fastest."""


def stored_motion(scored: Scored) -> float | None:
    """How far the liveliest tracks get in a frame, as a share of the video's diagonal."""
    tracks = scored.array("tracks")
    if tracks is None:
        return None
    sides = (scored.video.width, scored.video.height) if scored.video else (SIZE, SIZE)
    places = tracks[0].astype(np.float64) / SIZE * sides / math.hypot(*sides)
    visible = np.isfinite(places[..., 0])
    speeds: list[float] = []
    start = 0
    while start < visible.shape[1] - 1:
        lasting = (visible[:, start, None] & visible[:, start + 1 :][:, :_SPAN]).sum(axis=0)
        span = max(1, int(np.logical_and.accumulate(lasting > _LEAST_FOLLOWED * lasting[0]).sum()))
        moved = np.linalg.norm(places[:, start + span] - places[:, start], axis=1)
        moved = np.sort(moved[np.isfinite(moved)])
        if moved.size:
            speeds += [moved[-math.ceil(_LIVELIEST * moved.size) :].mean() / span] * span
        start += span
    return float(np.mean(speeds)) if speeds else None
