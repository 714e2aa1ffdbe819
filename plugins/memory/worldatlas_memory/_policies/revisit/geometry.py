"""What a requested camera path does to the picture, if the scene is taken to be at one depth.

Points of a picture are in diagonals from its centre. Poses are camera-to-world, 4 x 4.
"""

import itertools
import math

import numpy as np

from worldatlas_core import VideoInfo

from ..._evidence import Array

_USUAL_FOCAL = 0.75
"""Diagonals: a field of view of 60 degrees across a wide frame."""
_FOCALS = np.geomspace(0.25, 2.5, 25)
"""Diagonals: fields of view from 127 to 23 degrees across the diagonal."""
_DEPTHS = np.geomspace(1000, 0.01, 41)
"""Multiples of the path's extent. The farthest comes first, and so wins a tie."""
_FITTED_STEPS = 100
"""Steps between frames that a fit looks at, at most."""


def fitted_depth(poses: Array, shifts: Array, video: VideoInfo) -> float:
    """The scene's depth at which the poses best explain how the picture moves.

    So poses may be in any unit, and come without intrinsics.
    """
    steps = np.unique(np.linspace(0, len(shifts) - 1, _FITTED_STEPS).astype(int))
    x, y = ((np.arange(count) + 0.5) / count - 0.5 for count in shifts.shape[2:0:-1])
    size = np.divide((video.width, video.height), math.hypot(video.width, video.height))
    points = np.dstack(np.meshgrid(x, y)).reshape(-1, 2) * size
    seen = points + shifts[steps].reshape(len(steps), -1, 2)
    moves = np.linalg.inv(poses[steps + 1]) @ poses[steps]

    def misfit(choice: tuple[float, float]) -> float:
        depth, focal = choice
        scene = np.column_stack([points / focal, np.ones(len(points))]) * depth
        moved = scene @ moves[:, :3, :3].transpose(0, 2, 1) + moves[:, None, :3, 3]
        places = focal * moved[..., :2] / np.maximum(moved[..., 2:], 1e-3 * depth)
        # The root lets most of the picture outvote an overlay or a moving subject.
        return float(np.sqrt(np.minimum(np.linalg.norm(places - seen, axis=-1), 1)).mean())

    choices = itertools.product(_DEPTHS * (extent(poses) or 1), _FOCALS)
    return float(min(choices, key=misfit)[0])


def distances(pose: Array, others: Array, depth: float) -> Array:
    """About how far each other view is from this one, in diagonals. A step counts by parallax."""
    traces = np.einsum("ij,nij->n", pose[:3, :3], others[:, :3, :3])
    turns = np.arccos(np.clip((traces - 1) / 2, -1, 1))
    steps = np.linalg.norm(others[:, :3, 3] - pose[:3, 3], axis=1)
    return np.asarray(_USUAL_FOCAL * np.hypot(turns, steps / depth))


def turn_away(poses: Array) -> float:
    """How far the path turns from what its first pose looks at, in radians, at any depth.

    It is the angle of a pan, and 0 for an orbit.
    """
    centres, axes = poses[:, :3, 3], poses[:, :3, 2]
    targets = centres[0] + axes[0] * (_DEPTHS * (extent(poses) or 1))[:, None, None]
    rays = targets - centres
    angles = np.arctan2(np.linalg.norm(np.cross(rays, axes), axis=-1), (rays * axes).sum(axis=-1))
    return float(angles.max(axis=1).min())


def extent(poses: Array) -> float:
    return float(np.linalg.norm(poses[:, :3, 3] - poses[0, :3, 3], axis=1).max())
