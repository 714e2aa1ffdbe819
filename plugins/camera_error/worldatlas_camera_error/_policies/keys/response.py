"""Reads a camera path as keys: which of six controls it was obeying at each step.

The controls are the moves along x, y and z, then the turns about them. Each is -1, 0 or 1.
"""

import itertools
import math
from typing import Self, TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

from ..._fits.steps import Steps
from ..._geometry import Array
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

_SMOOTHING = 0.3
"""Seconds over which speeds are averaged. Generated motion often pulses every four frames."""
_FEWEST_SMOOTHED = 4
"""Steps: one such pulse, for videos with few frames a second."""
_HORIZON = 5.0
"""Seconds: about the length of the clips for which the benchmark chose its thresholds."""
_NOISE = np.repeat([DISTANCE.noise, ANGLE.noise], 3)
"""The most that jitter can be. A control that never adds up to more is not being used."""
_LEAST_PROGRESS = np.repeat([(one.noise + one.certain) / 2 for one in (DISTANCE, ANGLE)], 3)
"""What a control must add up to within the horizon: where the benchmark half believes it."""
LEAST_SHARE = math.tan(math.pi / 8)
"""Of the fastest control of its kind: 22.5 degrees, which is halfway to the next diagonal."""
_LEAST_PACE = 0.2
"""Of the camera's usual speed while a key is held. Less is coasting."""
_JITTER_MARGIN = 3.0
"""Standard deviations of the jitter in an averaged speed."""
_ANSWER_MARGIN = 4 / 3
"""How many times that margin all presses of a key must pass together. One false answer would
make a frozen camera look alive, so it is held to four standard deviations."""
_MEDIAN_SIZE = 0.6745
"""The median size of Gaussian noise, in standard deviations."""


@attrs.frozen(eq=False)
class Response:
    """What a camera did, step by step. Arrays are steps x 6."""

    speeds: Array
    least: Array
    """The averaged speed from which a control is on, whether or not it was asked for."""
    asked: Controls
    done: Controls
    window: int
    """How many steps were averaged."""

    @classmethod
    def read(cls, steps: Steps, rate: float, gain: float, course: Array | None) -> Self:
        """Read steps that were taken at `rate` a second.

        `course` is how far the camera should have turned at each pose, if a game's log says.
        """
        speeds, asked = steps.speeds, steps.asked
        window = max(round(_SMOOTHING * rate), _FEWEST_SMOOTHED)
        averaged, counts = _averaged(speeds, asked, window)
        slowest = _LEAST_PROGRESS / gain / min(len(speeds), _HORIZON * rate)
        # Any run of steps adds up to the difference of two noisy poses.
        noise = np.minimum(_JITTER_MARGIN * _jitter(speeds, asked) * 2**0.5, _NOISE / gain)
        floor = np.maximum(slowest, noise / counts[:, None])
        least = _bar(averaged, asked, floor)
        answered = _answered(speeds, asked, slowest, noise)
        done = _controls(averaged, least)
        used = gain * np.ptp(speeds.cumsum(axis=0), axis=0) > _NOISE
        done[np.where(done == asked, ~answered, ~used)] = 0
        if course is not None:  # A turn of the mouse that is too slow to be seen is not missed.
            wanted = np.hstack([speeds[:, _MOVES], np.diff(course, axis=0)])
            slow = np.abs(_averaged(wanted, asked, window)[0]) < 1.5 * least
            unseen = slow & (done == 0) & (np.arange(6) >= _TURNS.start)
            asked = np.where(unseen, 0, asked)
        return cls(speeds, least, asked, done, window)


def _bar(averaged: Array, asked: Controls, floor: Array) -> Array:
    """The speed from which each control is on."""
    least = floor.copy()
    for kind in (_MOVES, _TURNS):
        pace, wanted = np.abs(averaged[:, kind]).max(axis=1), asked[:, kind].any(axis=1)
        usual = np.median(pace[wanted]) if wanted.any() else 0.0
        share = np.maximum(LEAST_SHARE * pace, _LEAST_PACE * usual)
        own, column = least[:, kind], share[:, None]
        raised = np.maximum(own, column)
        least[:, kind] = raised
    return least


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
