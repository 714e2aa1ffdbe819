"""The path that the benchmark takes as true for a list of camera tokens."""

import difflib
import functools
import itertools
from collections.abc import Sequence

import numpy as np

from worldatlas_core import SampleError

from ..._geometry import Array, X, Y, Z, about_axis, interpolate, make_poses
from ..._requests.actions import clean
from ..._requests.moves import CameraRequest
from ..._requests.vocabulary import read_tokens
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
    return _joined([_STEPS[token] for token in tokens], equal_intervals(len(tokens), count))


def path_of_moves(request: CameraRequest, count: int) -> Array:
    """As `synthetic_path`. The longest move takes a whole step, and others their share of one."""
    steps = []
    for move, duration in zip(request.moves, request.durations, strict=True):
        parts = [_STEPS[token] for token in read_tokens(move.label) if token in _STEPS]
        ends = np.stack([_shift(), functools.reduce(np.matmul, parts, _shift())])
        share = np.array([duration / max(request.durations)])
        steps.append(interpolate(ends, np.array([0.0, 1.0]), share)[0])
    if len(set(request.durations)) == 1:
        return _joined(steps, equal_intervals(len(steps), count))
    elapsed = np.cumsum([0, *request.durations])
    return _joined(steps, (elapsed * (count - 1) / elapsed[-1]).tolist())


def _joined(steps: list[Array], frames: Sequence[float]) -> Array:
    keys: Array = np.array(list(itertools.accumulate(steps, np.matmul, initial=_shift())))
    return interpolate(keys, np.array(frames, float), np.arange(round(frames[-1]) + 1, dtype=float))
