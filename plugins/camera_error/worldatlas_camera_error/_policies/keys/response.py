"""Reads a camera path as keys: which of six controls it was obeying at each step.

The controls are the moves along x, y and z, then the turns about them. Each is -1, 0 or 1.
"""

import itertools
from typing import Self, TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

from ..._geometry import Array, X, about_axis, odometry
from ..._requests.vocabulary import TOKENS
from ..._thresholds import ANGLE, DISTANCE

Controls: TypeAlias = NDArray[np.int_]
"""Steps x 6."""

KEYS: dict[str, tuple[int, int]] = {
    token: (int(np.flatnonzero(shift + turn)[0]), sum(shift + turn))
    for token, (shift, turn) in TOKENS.items()
    if np.count_nonzero(shift + turn) == 1
}
"""The token of each single key, with its control and its sign."""

_MOVES, _TURNS = slice(0, 3), slice(3, 6)
_TILT = 3 + X

_SMOOTHING = 0.3
"""Seconds over which speeds are averaged. Generated motion often pulses every four frames."""
_FEWEST_SMOOTHED = 3
"""Steps, for videos with few frames a second."""
_HORIZON = 5.0
"""Seconds: about the length of the clips for which the benchmark chose its thresholds."""
_NOISE = np.repeat([DISTANCE.noise, ANGLE.noise], 3)
"""A control that never adds up to this much is not being used, unless it answers a key."""
_LEAST_PROGRESS = np.repeat([(one.noise + one.certain) / 2 for one in (DISTANCE, ANGLE)], 3)
"""What a control must add up to within the horizon: where the benchmark half believes it."""
_LEAST_SHARE = 0.2
"""Of the camera's speed. An estimator's heading is off by up to this much, or 11 degrees."""
_JITTER_MARGIN = 2.0
"""Standard deviations of the jitter in an averaged speed."""
_ANSWER_MARGIN = 2.0
"""How many times that margin all presses of a key must pass together. One false answer would
make a frozen camera look alive, so it is held to four standard deviations."""
_UNASKED = 2.0
"""Motion that was not asked for must be this many times as clear: 22 degrees off the heading,
which is halfway to the next diagonal."""
_MEDIAN_SIZE = 0.6745
"""The median size of Gaussian noise, in standard deviations."""


@attrs.frozen(eq=False)
class Response:
    """What a camera did, step by step. Arrays are steps x 6."""

    speeds: Array
    least: Array
    """The averaged speed from which a control that was asked for counts as obeyed."""
    done: Controls
    window: int
    """How many steps were averaged."""

    @classmethod
    def read(cls, poses: Array, asked: Controls, rate: float) -> Self:
        """Read N poses, taken at `rate` a second, beside the N - 1 steps of the request."""
        path = np.hstack(odometry(poses))
        speeds = np.diff(path, axis=0)
        window = max(round(_SMOOTHING * rate), _FEWEST_SMOOTHED)
        averaged, counts = _averaged(speeds, asked, window)
        slowest = _LEAST_PROGRESS / min(len(speeds), _HORIZON * rate)
        # Any run of steps adds up to the difference of two noisy poses.
        noise = _JITTER_MARGIN * _jitter(speeds, asked) * 2**0.5
        least = np.maximum(slowest, noise / counts[:, None])
        for kind in (_MOVES, _TURNS):
            pace = np.abs(averaged[:, kind]).max(axis=1)
            wanted = asked[:, kind].any(axis=1)
            usual = np.median(pace[wanted]) if wanted.any() else 0.0
            share = _LEAST_SHARE * np.maximum(pace, usual)
            least[:, kind] = np.maximum(least[:, kind], share[:, None])

        expected = (asked * averaged > 0) & _answered(speeds, asked, slowest, noise)
        unexpected = np.where(np.ptp(path, axis=0) > _NOISE, _UNASKED * least, np.inf)
        bar = np.where(expected, least, unexpected)
        done = _controls(averaged, bar)
        walked = _controls(_levelled(averaged, speeds, asked), bar)
        done = np.where((walked == asked).all(axis=1, keepdims=True), walked, done)
        return cls(speeds, least, done, window)


def runs(values: NDArray[np.int_]) -> list[tuple[int, int]]:
    """The first step of each run of equal rows, and the step after its last."""
    changes = np.diff(values, axis=0).reshape(len(values) - 1, values[0].size).any(axis=1)
    return list(itertools.pairwise([0, *(np.flatnonzero(changes) + 1).tolist(), len(values)]))


def moving_mean(values: Array, window: int) -> Array:
    """Centred means along the first axis. Near the ends the window shifts, to keep its length."""
    window = min(window, len(values))
    sums = np.concatenate([np.zeros_like(values[:1]), np.cumsum(values, axis=0)])
    first = np.clip(np.arange(len(values)) - window // 2, 0, len(values) - window)
    means: Array = (sums[first + window] - sums[first]) / window
    return means


def _averaged(speeds: Array, asked: Controls, window: int) -> tuple[Array, Array]:
    """The mean speeds, and the steps in each. No mean reaches across a change of key."""
    averaged, counts = np.empty_like(speeds), np.empty(len(speeds))
    for first, end in runs(asked):
        averaged[first:end] = moving_mean(speeds[first:end], window)
        counts[first:end] = min(window, end - first)
    return averaged, counts


def _jitter(speeds: Array, asked: Controls) -> Array:
    """The standard deviation of one pose along each control, from steps under the same keys."""
    order = np.lexsort(asked.T)
    # Neighbouring steps share a pose, so their difference has the noise of 6 poses, not of 4.
    deviations = np.where(np.diff(order) == 1, 6**0.5, 2)[:, None]
    bends = (np.diff(speeds[order], axis=0) / deviations)[
        ~np.diff(asked[order], axis=0).any(axis=1)
    ]
    return np.median(np.abs(bends), axis=0) / _MEDIAN_SIZE if len(bends) else np.zeros(6)


def _answered(speeds: Array, asked: Controls, slowest: Array, noise: Array) -> NDArray[np.bool_]:
    """Where a key is held whose presses, taken together, move the camera more than jitter does."""
    answered = np.zeros(asked.shape, bool)
    for sign in (-1, 1):
        held = asked == sign
        presses = (np.diff(held.astype(int), axis=0, prepend=0) > 0).sum(axis=0)
        least = slowest * held.sum(axis=0) + _ANSWER_MARGIN * noise * np.sqrt(presses)
        answered |= held & (sign * speeds.sum(axis=0, where=held) > least)
    return answered


def _controls(speeds: Array, bar: Array) -> Controls:
    return np.where(np.abs(speeds) > bar, np.sign(speeds), 0).astype(int)


def _levelled(averaged: Array, speeds: Array, asked: Controls) -> Array:
    """The speeds in the axes of a player who looks up or down, and still walks on the ground."""
    tilt = np.cumsum(np.where(asked[:, _TILT], speeds[:, _TILT], 0))
    return (averaged.reshape(-1, 2, 3) @ about_axis(X, tilt).mT).reshape(-1, 6)
