"""The path that the benchmark takes as true for a list of camera tokens."""

import difflib
from collections.abc import Sequence

import numpy as np

from worldatlas_core import SampleError

from ..._geometry import Array, X, Y, Z, about_axis, interpolate, make_poses
from ..._requests.actions import clean
from .boundaries import equal_intervals


def _shift(x: float = 0, y: float = 0, z: float = 0) -> Array:
    return make_poses(np.eye(3), [x, y, z])


def _turn(axis: int, degrees: float) -> Array:
    return make_poses(about_axis(axis, degrees), np.zeros(3))


_STEPS = {
    "push_in": _shift(z=1),
    "pull_out": _shift(z=-1),
    "move_right": _shift(x=0.5),
    "move_left": _shift(x=-0.5),
    "pan_right": _turn(Y, 30),
    "pan_left": _turn(Y, -30),
    "tilt_up": _turn(X, 20),
    "tilt_down": _turn(X, -20),
    "orbit_left": _shift(z=1) @ _turn(Y, 30) @ _shift(z=-1),
    "orbit_right": _shift(z=1) @ _turn(Y, -30) @ _shift(z=-1),
    "fixed": _shift(),
    # The benchmark takes y to point up in these four, so they go the opposite way to their names.
    "pedestal_up": _shift(y=0.35),
    "pedestal_down": _shift(y=-0.35),
    "roll_ccw": _turn(Z, 15),
    "roll_cw": _turn(Z, -15),
}
_ALIASES = {
    "dolly_in": "push_in",
    "zoom_in": "push_in",
    "dolly_out": "pull_out",
    "zoom_out": "pull_out",
    "truck_left": "move_left",
    "truck_right": "move_right",
    "stay": "fixed",
} | {name.replace("_", ""): name for name in _STEPS if name.startswith(("tilt", "roll", "pede"))}


def known_tokens(camera_path: Sequence[object]) -> tuple[str, ...]:
    """Resolve aliases, and refuse a token that has no step."""
    tokens = tuple(_ALIASES.get(token, token) for token in map(clean, camera_path) if token)
    for token in tokens:
        if token not in _STEPS:
            nearest = ", ".join(difflib.get_close_matches(token, _STEPS, cutoff=0))
            raise SampleError(f"pose_gt has no path for {token!r}; its nearest tokens: {nearest}")
    return tokens


def synthetic_path(tokens: Sequence[str], count: int) -> Array:
    """Take one step for each token, and join the ends by straight lines."""
    keys = [_shift()]
    for token in tokens:
        keys.append(keys[-1] @ _STEPS[token])
    frames = np.array(equal_intervals(len(tokens), count), dtype=float)
    return interpolate(np.stack(keys), frames, np.arange(count, dtype=float))
