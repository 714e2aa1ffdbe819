"""Measures of a path that both fits use. A path is N x 3: positions or angles."""

import math

import numpy as np

from worldatlas_core import SampleError

from .._geometry import Array, lengths
from .._thresholds import ANGLE, DISTANCE, Threshold

_STRETCHES = 8
"""Parts of a video that are judged one by one. Each is long enough for its motion to beat noise."""
_PACE = Threshold(0.05, 0.3)
"""Shares of the true pace. A move that eases in keeps a third of it in its first stretch."""
_SLOW = 0.2
"""Share of the fastest true stretch. Slower ones weigh less, and a pause weighs nothing."""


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


def coverage(path: Array, ideal: Array) -> float:
    """The share of the time in which a path advances while `ideal`, in the same unit, does.

    Agreement weighs motion by its size, so it barely notices that a small move was left out.
    """
    ends = np.unique(np.linspace(0, len(path) - 1, _STRETCHES + 1).round().astype(int))
    made, wanted = np.diff(path[ends], axis=0), np.diff(ideal[ends], axis=0)
    sizes = lengths(wanted)
    if not (moving := sizes > 0).any():
        return 1.0
    paces = np.sum(made * wanted, axis=1)[moving] / sizes[moving] ** 2
    weights = (np.diff(ends) * np.minimum(sizes / sizes.max(), _SLOW))[moving]
    return float(np.average([_PACE.confidence(pace) for pace in paces], weights=weights))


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
