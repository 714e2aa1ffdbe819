"""How much of the true camera motion does a path reproduce?"""

import attrs
import numpy as np

from .._geometry import (
    Array,
    align_orientations,
    centres,
    lengths,
    nearest_rotation,
    odometry,
    rotation_vectors,
    rotations,
    transform,
)
from .._thresholds import ANGLE, DISTANCE, FEWEST_TO_TELL_JITTER, stillness
from .measures import agreement, coverage, purity_of_rotation, reach

_LEAST_SPREAD = ANGLE.noise / 2
"""True orientations that spread less about their mean, in degrees, are not turning."""
_LEAST_TOLERANCE = 5.0
"""The error in degrees that costs a moving camera its score, if the true one turns little."""


@attrs.frozen(eq=False)
class PathFit:
    """A path, judged against a true camera that is `moving`, only `turning`, or `still`."""

    true_motion: str
    translation: float
    rotation: float
    aligned: Array
    """The path, with its world rotated onto the true one."""
    rotation_error: float
    """The RMS angle that remains, in degrees."""
    if_at_rest: float = 0.0
    """The score if the true camera only sways, where that depends on its unknown unit."""

    @property
    def score(self) -> float:
        return self.translation * self.rotation


def fit_path(
    poses: Array,
    truth: Array,
    whole_truth: Array,
    *,
    unit_known: bool,
    true_scale: float | None = None,
    from_moves: bool = False,
    gain: float = 1.0,
) -> PathFit:
    """Judge paired poses. `whole_truth` is not resampled, so it still shows its own jitter.

    `true_scale` is MegaSAM's unit in that of the truth, if that is known.
    """
    turned = transform(poses, 1.0, align_orientations(poses, truth), np.zeros(3))
    true_path = centres(truth)
    travel = DISTANCE.confidence(gain * reach(true_path) / true_scale) if true_scale else 1.0
    if not (travel and _beyond_rounding(true_path, 1e-12)):
        return _against_resting(turned, truth)
    made = DISTANCE.confidence(gain * reach(centres(poses))) if unit_known or from_moves else 1.0
    moving = _against_moving(turned, truth, min(made / travel, 1.0), from_moves)
    if from_moves:
        return moving
    jitter = _could_be_jitter(centres(whole_truth))
    if not (jitter or (travel < 1 if true_scale else _could_be_sway(truth, gain))):
        return moving
    resting = _against_resting(turned, truth)
    if not (jitter or true_scale):
        return attrs.evolve(moving, if_at_rest=resting.score)
    if not jitter:
        resting = attrs.evolve(resting, translation=resting.translation * (1 - travel))
    return max(moving, resting, key=lambda fit: fit.score)


def _against_moving(poses: Array, truth: Array, amount: float, from_moves: bool) -> PathFit:
    path, true_path = centres(poses), centres(truth)
    if shape := agreement(path, true_path):
        shape = min(shape, coverage(path * _extent(true_path) / _extent(path), true_path))
    spread = _spread(truth)
    # A turn that was asked for by name is deliberate, however small.
    deliberate = spread >= (_LEAST_SPREAD if from_moves else _LEAST_TOLERANCE)
    error = _error(poses, truth)
    rotation = _turning(poses, truth) if deliberate else _within(error, _LEAST_TOLERANCE)
    return PathFit("moving", amount * shape, rotation, poses, error)


def _against_resting(poses: Array, truth: Array) -> PathFit:
    """The true centres give no scale, so drift is judged in the estimated poses' own unit."""
    drift, error = reach(centres(poses)), _error(poses, truth)
    if _spread(truth) < _LEAST_SPREAD:
        # Less what the true camera turned, which is small here but need not be nothing.
        stray = reach(odometry(poses)[1] - odometry(truth)[1])
        return PathFit("still", stillness(drift, 0), stillness(0, stray), poses, error)
    purity = purity_of_rotation(reach(odometry(truth)[1]), drift)
    return PathFit("turning", purity, _turning(poses, truth), poses, error)


def _turning(poses: Array, truth: Array) -> float:
    """Score the orientations against a camera that is meant to turn."""
    closeness = _within(_error(poses, truth), _spread(truth))
    return min(closeness, coverage(odometry(poses)[1], odometry(truth)[1]))


def _within(error: float, tolerance: float) -> float:
    return max(0.0, 1 - (error / tolerance) ** 2)


def _error(poses: Array, truth: Array) -> float:
    return _rms(_angles(poses, rotations(truth)))


def _extent(path: Array) -> float:
    return _rms(lengths(path - path.mean(axis=0)))


def _spread(poses: Array) -> float:
    """The error that a camera which never turns would make."""
    return _rms(_angles(poses, nearest_rotation(rotations(poses).sum(axis=0))))


def _angles(poses: Array, others: Array) -> Array:
    return lengths(rotation_vectors(rotations(poses), others))


def _rms(values: Array) -> float:
    return float(np.sqrt(np.mean(values**2)))


def _beyond_rounding(path: Array, precision: float) -> bool:
    return reach(path) > precision * float(np.abs(path).max())


def _could_be_sway(truth: Array, gain: float) -> bool:
    """Whether its numbers, taken as they are, make no full move, or it rocks while it turns.

    A path that goes out and back is twice as long as it is wide. One that rocks is longer.
    """
    path = centres(truth)
    rocks = lengths(np.diff(path, axis=0)).sum() > 2 * lengths(np.ptp(path, axis=0)) * (1 + 1e-6)
    return gain * reach(path) < DISTANCE.certain or bool(rocks and _spread(truth) >= _LEAST_SPREAD)


def _could_be_jitter(path: Array) -> bool:
    """Whether successive points are about as far apart as any two. It holds in every unit."""
    if len(path) < FEWEST_TO_TELL_JITTER:
        return not _beyond_rounding(path, 1e-5)
    return _rms(lengths(np.diff(path, axis=0))) > _extent(path)
