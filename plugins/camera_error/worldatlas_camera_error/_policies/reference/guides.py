"""The ideal path that the benchmark builds for each segment, sized after the estimated one.

Poses are float32 here, as they are in the benchmark: near zero, an angle taken from a trace
depends on the last bit.
"""

import math

import numpy as np

from ..._geometry import (
    Array,
    X,
    Y,
    about_axis,
    angles_between,
    centres,
    lengths,
    make_poses,
    rotations,
)
from .intents import Intent

_LEAST_DISTANCE = 0.1
"""A camera that moves less gets a guide of unit size."""
_LEAST_TURN = 30.0


def path_length(poses: Array) -> float:
    """The sum of the steps."""
    return float(lengths(np.diff(centres(poses), axis=0)).sum())


def total_turn(poses: Array) -> float:
    """The sum of the angles of the steps."""
    return float(angles_between(rotations(poses[:-1]), rotations(poses[1:])).sum(dtype=float))


def displacement(poses: Array) -> Array:
    """From the first centre to the last."""
    return np.asarray(centres(poses[-1]) - centres(poses[0]), dtype=float)


def mean_errors(guide: Array, poses: Array) -> tuple[float, float]:
    """The mean distance and the mean angle between two paths."""
    distances = lengths(centres(guide) - centres(poses))
    angles = angles_between(rotations(guide), rotations(poses))
    return float(distances.mean()), float(angles.mean(dtype=float))


def build_guide(intent: Intent, poses: Array, carried: Array) -> Array:
    """The guide for one segment. `carried` is the rotation at which the guide before it ended."""
    start = centres(poses[0])
    elapsed = np.arange(len(poses)) / max(len(poses) - 1, 1)
    if intent.translates and not intent.rotates:
        distance = float(lengths(displacement(poses)))
        direction = carried @ [intent.x, 0, intent.z] / math.hypot(intent.x, intent.z)
        line = elapsed[:, None] * (distance if distance > _LEAST_DISTANCE else 1) * direction
        return make_poses(carried, start + line).astype(np.float32)

    turn = max(total_turn(poses), _LEAST_TURN)
    if intent.orbit:
        turns, path = _orbit(intent.yaw * turn * elapsed, _orbit_radius(poses))
    else:
        turns, path = _walk(intent, turn, len(poses))
    reach, own_reach = lengths(centres(poses) - start).mean(), lengths(path).mean()
    if reach > _LEAST_DISTANCE and own_reach > 1e-12:
        path = path * (reach / own_reach)
    facing = rotations(poses[0])
    return make_poses(facing @ turns, start + path @ facing.T).astype(np.float32)


def _orbit_radius(poses: Array) -> float:
    turn = total_turn(poses)
    half_chord = math.sin(math.radians(turn) / 2)
    if turn < 5 or half_chord < 1e-6:
        return 1.0
    return max(1.0, float(lengths(displacement(poses))) / (2 * half_chord))


def _orbit(angles: Array, radius: float) -> tuple[Array, Array]:
    """Circle the point `radius` ahead, facing it."""
    turns = about_axis(Y, -angles)
    return turns.astype(np.float32), radius * ([0, 0, 1] - turns[:, :, 2])


def _walk(intent: Intent, turn: float, count: int) -> tuple[Array, Array]:
    """At each step turn a little, then move in the new direction."""
    steps = max(count - 1, 1)
    tilt = about_axis(X, intent.pitch * turn / steps).astype(np.float32)
    pan = about_axis(Y, intent.yaw * turn / steps).astype(np.float32)
    turns: list[Array] = [np.eye(3, dtype=np.float32)]
    path = [np.zeros(3)]
    for _ in range(count - 1):
        turns.append(turns[-1] @ tilt @ pan)
        path.append(path[-1] + turns[-1] @ [intent.x, 0, intent.z] / steps)
    return np.stack(turns), np.stack(path)
