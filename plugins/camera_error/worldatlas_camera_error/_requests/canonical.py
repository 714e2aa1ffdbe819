"""What was asked, in a form that is equal however it was written, sampled or stored.

The core compares these by hash, so they must be coarse: the same request for 49 and for 81 frames
differs by rounding. They tell apart what differs in kind, in order or clearly in amount.
"""

import itertools
import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from .._geometry import Array, centres, invert, lengths, odometry, rotations
from .moves import CameraRequest
from .true_poses import TruePoses
from .vocabulary import Axes

_GRID = 0.0513
"""For the end of a path of size 1 and its rotation matrix: 5%, or 3 degrees. It is no round number,
so that round ones do not fall on its edges."""
_BULGE = 0.0713
"""How far the mean of a path of size 1 must lie from halfway to its end for it to be bent."""
_HALF_TURN = 171.3
"""Degrees. The last rotation does not show how often, or which way, the camera went round."""
_AT_REST = 1e-6
"""A path that is smaller than this, in its own unit or in degrees, is only rounding."""


def canonical(request: TruePoses | CameraRequest, *, with_size: bool = False) -> Any:
    """`with_size` is for a figure in the unit of the true poses."""
    if isinstance(request, CameraRequest):
        axes = ((move.translation, move.rotation) for move in request.moves)
        return canonical_moves(zip(axes, request.durations, strict=True))
    poses = invert(request.poses[0]) @ request.poses
    moments = request.times if request.frames is None else request.frames
    path, turned = centres(poses), odometry(poses)[1] if len(poses) > 1 else np.zeros((1, 3))
    size = float(lengths(path).max())
    travels = size > _AT_REST * max(1.0, float(np.abs(centres(request.poses)).max()) / 10)
    path = path / size if travels else 0 * path
    # A turn of a few degrees is not blown up into a bend.
    bends = [path, turned / max(float(lengths(turned).max()), 10.0)]
    return {
        "end": _steps(np.r_[path[-1], rotations(poses[-1]).ravel()] / _GRID),
        "bends": [_steps(_bulge(one, moments).clip(-_BULGE, _BULGE) / _BULGE, 1) for one in bends],
        "half_turns": _steps(turned[-1] / _HALF_TURN, 1),
        "size": round(math.log(size) / _GRID) if with_size and travels else None,
    }


def canonical_moves(timed: Iterable[tuple[tuple[Axes, Axes], float]]) -> Any:
    """Each run of equal moves, with its length beside the longest, in factors of 1.41."""
    runs = itertools.groupby(timed, key=lambda pair: pair[0])
    joined = [(axes, sum(duration for _, duration in run)) for axes, run in runs]
    longest = max(duration for _, duration in joined)
    return [[axes, round(2 * math.log2(duration / longest))] for axes, duration in joined]


def _bulge(path: Array, moments: Array | None) -> Array:
    if len(path) < 2:
        return np.zeros(3)
    weights = None if moments is None else np.diff(moments)
    bulge: Array = np.average((path[1:] + path[:-1]) / 2, axis=0, weights=weights) - path[-1] / 2
    return bulge


def _steps(values: Array, least: float = 0.5) -> list[int]:
    """Whole steps towards zero, the first of which is `least` long."""
    steps: list[int] = np.trunc(values + np.sign(values) * (1 - least)).astype(int).tolist()
    return steps
