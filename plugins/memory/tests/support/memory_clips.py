"""Rendered rooms that are or are not remembered, slow decay, and a quick way to score them."""

from functools import cache

import cv2
import numpy as np
from rendered_scenes import SCENES, camera_path, render_frame

import worldatlas_core
from worldatlas_core import Sample

SIZE = (320, 192)
THERE_AND_BACK = ("pan_right", "pan_left")


@cache
def room(tokens=THERE_AND_BACK, *, degrees=110, count=41, seed=0, forgets=False, focal=0.8):
    """Frames and their poses.

    In a room that `forgets`, whatever the middle frame does not show has other wallpaper from
    then on. The walls, the furniture and the style stay, so only memory tells the two apart.
    """
    poses = camera_path(tokens, count, degrees=degrees)
    lens = (focal * SIZE[0], focal * SIZE[0], SIZE[0] / 2, SIZE[1] / 2)
    frames = []
    for index, pose in enumerate(poses):
        frame, depth = render_frame(SCENES["room"], pose, SIZE, lens, seed)
        if forgets and index > count // 2:
            other, _ = render_frame(SCENES["room"], pose, SIZE, lens, seed + 1)
            kept = _shown(depth, np.linalg.inv(poses[count // 2]) @ pose, lens)
            frame = np.where(kept[..., None], frame, other)
        frames.append(frame)
    return np.array(frames), poses


def _shown(depth, move, lens):
    y, x = np.indices(depth.shape) + 0.5
    rays = np.dstack([(x - lens[2]) / lens[0], (y - lens[3]) / lens[1], np.ones_like(x)])
    points = (rays * depth[..., None]) @ move[:3, :3].T + move[:3, 3]
    return (np.abs(points[..., :2]) * lens[:2] < points[..., 2:] * lens[2:]).all(axis=-1)


def blur(frame, share):
    return cv2.GaussianBlur(frame, (0, 0), 1e-3 + share * 2.5 * frame.shape[1] / 832)


def saturate(frame, share):
    grey = cv2.cvtColor(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    return cv2.addWeighted(frame, 1 + share, grey, -share, 0)


def slowly(change, frames, start=0):
    """The change grows from nothing at frame `start` to its whole at the end."""
    shares = np.interp(range(len(frames)), (start, len(frames) - 1), (0, 1))
    return np.array([change(*pair) for pair in zip(frames, shares, strict=True)])


def scored(metric, frames, settings=None, *, suite="custom", policies=None, **fields):
    run = worldatlas_core.score(
        Sample("clip", frames=frames, suite=suite, fields=fields),
        metrics=[metric],
        settings=settings,
        policies=policies,
    )
    return run.rows[0].metrics[metric]
