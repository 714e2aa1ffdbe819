"""A path's steps, in the axes in which its request may be meant, and without a mouse's twitches.

A camera that flies moves along its own axes. One that walks stays level and pans about the
vertical, wherever it looks. Poses do not show which way is up, so both readings are judged.
"""

import math
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from .._geometry import Array, X, Y, Z, about_axis, follow, odometry
from .._requests.moves import CameraRequest
from .._thresholds import ANGLE

_STEEPEST = 45.0
"""Degrees of pitch at the start. Beyond them, a walk is nearer to a rise, and a pan to a roll."""
_STEEPEST_IN_A_GAME = 80.0
"""A player's log starts anywhere, and has no key for either."""


@attrs.frozen(eq=False)
class Steps:
    """One reading of N poses. Each array has N - 1 rows."""

    speeds: Array
    """Each step along x, y and z, then each turn about them."""
    asked: NDArray[np.int_]
    """The same six, as requested: -1, 0 or 1."""
    pitch: Array
    """Degrees by which the camera looks up from these axes."""
    twitches: Array
    """The turns that were left out, since they only follow twitches of the mouse."""

    def taken(self, start: Array, speeds: Array, rows: slice = slice(None)) -> Array:
        """The poses of a camera that makes these steps in place of those rows."""
        own = _tilted(speeds, -self.pitch[rows], self.asked[rows])
        return follow(start, own[:, :3], own[:, 3:])


def readings(poses: Array, request: CameraRequest) -> list[Steps]:
    """In the camera's own axes, and in level ones if those differ. A game's player always walks."""
    segments = request.segments(len(poses))
    counts = [segment.end - segment.start - 1 for segment in segments]
    asked = np.repeat([s.move.translation + s.move.rotation for s in segments], counts, axis=0)
    speeds = np.diff(np.hstack(odometry(poses)), axis=0)
    course, twitched = (request.turned(len(poses), twitches=one) for one in (False, True))
    twitches = np.zeros((len(speeds), 3))
    if course is None or twitched is None:
        pitch = _pitch(speeds, asked, asked[:, 3 + Y], _STEEPEST)
        flown = Steps(speeds, asked, np.zeros_like(pitch), twitches)
        if np.abs(pitch).max() <= ANGLE.noise:
            return [flown]
        return [flown, Steps(_tilted(speeds, pitch, asked), asked, pitch, twitches)]
    wanted, offered = np.diff(course, axis=0), np.diff(twitched, axis=0)
    pitch = _pitch(speeds, asked, np.sign(wanted + offered)[:, Y], _STEEPEST_IN_A_GAME)
    level = _tilted(speeds, pitch, asked)
    extra = level[:, 3:] - wanted
    for segment in segments:
        rows = slice(segment.start, segment.end - 1)
        own = offered[rows]
        together, size = (extra[rows] * own).sum(axis=0), (own * own).sum(axis=0)
        followed = np.divide(together, size, out=np.zeros(3), where=size > 0)
        twitches[rows] = followed.clip(0, 1) * own
    level[:, 3:] -= twitches
    return [Steps(level, asked, pitch, twitches)]


def steadied(poses: Array, request: CameraRequest | None) -> Array:
    """The path as it would be, had the camera followed no twitch of a game's log."""
    if not (request and request.turn_rates and len(poses) > 1):
        return poses
    (steps,) = readings(poses, request)
    return steps.taken(poses[0], steps.speeds) if steps.twitches.any() else poses


def _pitch(speeds: Array, asked: NDArray[np.int_], pans: NDArray[Any], steepest: float) -> Array:
    """The pitch at each step: what the camera has tilted, from the start that suits its request.

    Only walks and pans show that start. A slant that is steeper than `steepest` is explained less
    and less, and one at right angles not at all.
    """
    tilt = np.cumsum(speeds[:, 3 + X]) - speeds[:, 3 + X] / 2
    made = _tilted(speeds, tilt, asked)
    walks = asked[:, Z] * (asked[:, Y] == 0)
    pans = pans * (asked[:, 3 + Z] == 0) * math.radians(1)
    ahead = walks @ made[:, Z] + pans @ made[:, 3 + Y]
    slant = math.degrees(math.atan2(walks @ made[:, Y] - pans @ made[:, 3 + Z], ahead))
    start = float(np.interp(abs(slant), [0, steepest, 90], [0, steepest, 0]))
    return tilt + math.copysign(start, slant)


def _tilted(speeds: Array, pitch: Array, asked: NDArray[np.int_]) -> Array:
    """The same steps in axes that look down by `pitch`. A roll keeps the line of sight."""
    angles = np.column_stack([pitch, pitch * (asked[:, 3 + Z] == 0)])
    tilted: Array = about_axis(X, angles) @ speeds.reshape(-1, 2, 3, 1)
    return tilted.reshape(-1, 6)
