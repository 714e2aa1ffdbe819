"""Frames of the source video, by the numbers that results give them."""

import numpy as np

from worldatlas_core import Frame, Scored

_GUTTER = 0.01
"""Of a frame's width."""


def source_frame(scored: Scored, number: int) -> Frame | None:
    if scored.video is None or number not in scored.video.frame_indices:
        return None
    return scored.frame(scored.video.frame_indices.index(number))


def side_by_side(scored: Scored, first: int, second: int) -> Frame | None:
    """None if the video is gone."""
    left, right = source_frame(scored, first), source_frame(scored, second)
    if left is None or right is None:
        return None
    gutter = np.full((len(left), 1 + int(_GUTTER * left.shape[1]), 3), 255, np.uint8)
    return np.hstack([left, gutter, right])
