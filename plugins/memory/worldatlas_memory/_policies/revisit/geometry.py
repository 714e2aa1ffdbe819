"""Where one camera's picture falls in another's, if the scene is taken to be at one depth.

Points of a picture are in diagonals from its centre. Poses are camera-to-world, 4 x 4.
"""

import itertools
import math
from typing import Self

import attrs
import numpy as np

from ..._evidence import Array

_FOCALS = np.geomspace(0.25, 2.5, 25)
"""Diagonals: fields of view from 127 to 23 degrees across the diagonal."""
_DEPTHS = np.geomspace(1000, 0.01, 41)
"""Multiples of the path's extent. The farthest comes first, and so wins a tie."""
_FITTED_STEPS = 100
"""Steps between frames that a fit looks at, at most."""


@attrs.frozen
class Sight:
    """The lens, and how far away the scene is in the poses' own unit."""

    size: tuple[float, float]
    """The picture's width and height, in diagonals."""
    focal: float
    depth: float

    @classmethod
    def fitted(cls, poses: Array, shifts: Array, width: int, height: int) -> Self:
        """The one under which the poses best explain how the picture moves.

        So poses may be in any unit, and come without intrinsics.
        """
        size = width / math.hypot(width, height), height / math.hypot(width, height)
        steps = np.unique(np.linspace(0, len(shifts) - 1, _FITTED_STEPS).astype(int))
        points = grid(size, *shifts.shape[2:0:-1]).reshape(-1, 2)
        seen = points + shifts[steps].reshape(len(steps), -1, 2)
        moves = relative(poses[steps], poses[steps + 1])

        def misfit(sight: Self) -> float:
            # The root lets most of the picture outvote an overlay or a moving subject.
            errors = np.linalg.norm(sight.project(points, moves) - seen, axis=-1)
            return float(np.sqrt(np.minimum(errors, 1)).mean())

        choices = itertools.product(_DEPTHS * (extent(poses) or 1), _FOCALS)
        return min((cls(size, focal, depth) for depth, focal in choices), key=misfit)

    def project(self, points: Array, moves: Array) -> Array:
        """P x 2 points, as seen after each of M `relative` moves: M x P x 2."""
        scene = np.column_stack([points / self.focal, np.ones(len(points))]) * self.depth
        seen = scene @ moves[:, :3, :3].transpose(0, 2, 1) + moves[:, None, :3, 3]
        ahead = seen[..., 2:] > 1e-3 * self.depth
        places = self.focal * seen[..., :2] / np.where(ahead, seen[..., 2:], 1)
        return np.where(ahead, places, 10.0)  # What is behind the camera is far out of view.

    def shows(self, places: Array) -> Array:
        return np.asarray((np.abs(places) <= np.divide(self.size, 2)).all(axis=-1))


def grid(size: tuple[float, float], columns: int, rows: int) -> Array:
    """Rows x columns x 2: the centres of equal cells."""
    x, y = ((np.arange(count) + 0.5) / count - 0.5 for count in (columns, rows))
    return np.asarray(np.dstack(np.meshgrid(x, y)) * size)


def relative(first: Array, later: Array) -> Array:
    """What takes points from the first camera's axes to each later one's."""
    return np.asarray(np.linalg.inv(later) @ first)


def turns(pose: Array, others: Array) -> Array:
    """The angle from a pose to each other, in radians."""
    traces = np.einsum("ij,nij->n", pose[:3, :3], others[:, :3, :3])
    return np.asarray(np.arccos(np.clip((traces - 1) / 2, -1, 1)))


def strides(pose: Array, others: Array) -> Array:
    return np.asarray(np.linalg.norm(others[:, :3, 3] - pose[:3, 3], axis=1))


def gaps(pose: Array, others: Array, depth: float) -> Array:
    """How far each other view is from this one, in radians. A step counts by its parallax."""
    return np.asarray(np.hypot(turns(pose, others), strides(pose, others) / depth))


def extent(poses: Array) -> float:
    return float(strides(poses[0], poses).max())
