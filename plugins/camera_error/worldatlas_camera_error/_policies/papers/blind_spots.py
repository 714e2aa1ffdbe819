"""Where the papers' errors mislead. Paths here are relative to their first pose."""

import numpy as np

from worldatlas_core import WarningCode

from ..._geometry import Array, angles_between, centres, lengths, rotations
from ..._thresholds import ANGLE, DISTANCE, FEWEST_TO_TELL_JITTER

NO_TRUE_TRAVEL = WarningCode(
    "no_true_travel",
    "The ground-truth camera does not change position, so position errors are only noise.",
    "Judge this video by `rot_err` or `rpe_rotation`.",
)

_ROUNDING = 1e-9
"""In any unit. Centres that differ by less are one spot."""
_CREEP = (DISTANCE.noise + DISTANCE.certain) / 2
"""In MegaSAM's unit: the distance at which the benchmark half believes that a camera moved."""
_LEAST_TRUE_TURN = 2 * ANGLE.noise
"""Degrees. Half of a smaller turn cannot be told from none."""


def leaves_the_spot(poses: Array) -> bool:
    """Whether the centres differ at all."""
    return _reach(poses) > _ROUNDING


def travels(poses: Array) -> bool:
    """Whether the camera gets anywhere, in any unit. Jitter's steps are as long as its spread."""
    path = centres(poses)
    steps, spread = np.mean(np.diff(path, axis=0) ** 2), path.var(axis=0).mean()
    return leaves_the_spot(poses) and (len(path) < FEWEST_TO_TELL_JITTER or bool(steps < spread))


def does_less(poses: Array, truth: Array, *, unit_known: bool, gain: float) -> str | None:
    """How the camera does far less than the true one, in words that follow a model's name.

    Scaling makes a creep as good as a full move, and a camera that does not turn has no jitter.
    """
    stays = not travels(poses) or (unit_known and gain * _reach(poses) < _CREEP)
    if stays and travels(truth):
        return "barely moves"
    true_turn = _widest_turn(truth)
    lags = true_turn > _LEAST_TRUE_TURN and _widest_turn(poses) < true_turn / 2
    return ("barely moves" if stays else "turns too little") if lags else None


def _reach(poses: Array) -> float:
    return float(lengths(centres(poses)).max())


def _widest_turn(poses: Array) -> float:
    return float(angles_between(np.eye(3), rotations(poses)).max())
