"""Measures of a path that both strict policies use. A path is N x 3: positions or angles."""

import math

import numpy as np

from worldatlas_core import SampleError

from ..._geometry import Array, lengths
from ..._thresholds import ANGLE, DISTANCE


def require_motion_possible(poses: Array) -> None:
    """Refuse a path that has no step to judge."""
    if len(poses) < 2:
        raise SampleError("a strict policy needs at least two poses")


def reach(path: Array) -> float:
    """The farthest that a path gets from its start."""
    return float(lengths(path - path[0]).max())


def agreement(path: Array, ideal: Array) -> float:
    """The share of a path's variance that follows `ideal` at some positive scale, from 0 to 1.

    For straight paths it is the squared cosine of the angle between them.
    """
    x, y = path - path.mean(axis=0), ideal - ideal.mean(axis=0)
    together = float(np.sum(x * y))
    if together <= 0 or reach(path) < 1e-9:
        return 0.0
    return min(1.0, (together / float(np.linalg.norm(x)) / float(np.linalg.norm(y))) ** 2)


def purity_of_translation(distance: float, stray_angle: float) -> float:
    """Score a camera that should move this far without turning."""
    return _purity(distance, math.radians(max(stray_angle - ANGLE.noise, 0)))


def purity_of_rotation(angle: float, stray_distance: float) -> float:
    """Score a camera that should turn this far without moving."""
    return _purity(math.radians(angle), max(stray_distance - DISTANCE.noise, 0))


def _purity(wanted: float, stray: float) -> float:
    """A radian weighs as much as a unit of length. A long move excuses no more than a unit one."""
    size = min(max(wanted, DISTANCE.certain), 1.0)
    return size**2 / (size**2 + stray**2)
