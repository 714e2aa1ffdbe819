"""ATE and RPE (Sturm et al., 2012) as `evo_ape -as` and `evo_rpe -as` compute them."""

import math

import numpy as np

from worldatlas_core import NotApplicable

from ..._geometry import (
    Array,
    centres,
    invert,
    lengths,
    nearest_rotation,
    rotation_vectors,
    rotations,
    transform,
)
from .blind_spots import leaves_the_spot, travels
from .path_error import TRUE_UNIT, PathError

_WRONG_HEADING = 45.0
"""Degrees. Beyond this, a path is nearer to a sideways one than to the one that was asked for."""
_TIE_BREAK = 1e-9
"""The weight of not turning at all, beside the centres. It settles the roll of a straight path."""


class FittedError(PathError):
    """The root mean square after the similarity that best lays the centres on the true ones."""

    name = "evo"
    unit = TRUE_UNIT
    measured_only = True

    def aligned(self, poses: Array, truth: Array) -> tuple[Array, Array]:
        if not leaves_the_spot(truth):
            raise NotApplicable(
                "the ground-truth camera does not move, so the fit would shrink any path to no"
                " error; use rpe_rotation or rot_err"
            )
        return transform(poses, *_similarity(centres(poses), centres(truth))), truth

    def total(self, errors: Array) -> float:
        return float(np.sqrt(np.mean(errors**2)))


class Ate(FittedError):
    metric = "ate"
    title, published = "Path error", "ATE"
    summary = "The distance from the true path, after the best fit of position, turn and size."
    draws_paths = True

    def errors(self, poses: Array, truth: Array) -> Array:
        return lengths(centres(poses) - centres(truth))

    def hides(self, poses: Array, truth: Array) -> str | None:
        if not (travels(poses) and travels(truth)):
            return None
        covariance = _covariance(centres(poses), centres(truth))
        as_seen, at_best = np.trace(covariance), np.sum(nearest_rotation(covariance) * covariance)
        turned = as_seen < math.cos(math.radians(_WRONG_HEADING)) * at_best
        return "goes the wrong way" if turned else None


class RpeTranslation(FittedError):
    metric = "rpe_translation"
    title, published = "Step error", "RPE trans"
    summary = "How far each step from frame to frame is from the true one, after fitting its size."
    depends_on = ("length",)  # A path in more frames has shorter steps.

    def errors(self, poses: Array, truth: Array) -> Array:
        return lengths(centres(_steps(poses)) - centres(_steps(truth)))


class RpeRotation(FittedError):
    metric = "rpe_rotation"
    title, published = "Turn error", "RPE rot"
    summary = "How far each turn from frame to frame is from the true one."
    unit = "deg"
    uses_positions = False
    depends_on = ("length",)

    def aligned(self, poses: Array, truth: Array) -> tuple[Array, Array]:
        """No similarity changes the turn between two frames, so none need exist."""
        return poses, truth

    def errors(self, poses: Array, truth: Array) -> Array:
        return lengths(rotation_vectors(rotations(_steps(truth)), rotations(_steps(poses))))


def _steps(poses: Array) -> Array:
    """Each pose as seen from the one before."""
    found: Array = invert(poses[:-1]) @ poses[1:]
    return found


def _covariance(path: Array, onto: Array) -> Array:
    """Umeyama's equation 38: (N, 3), (N, 3) -> (3, 3)."""
    covariance: Array = (onto - onto.mean(axis=0)).T @ (path - path.mean(axis=0)) / len(path)
    return covariance


def _similarity(path: Array, onto: Array) -> tuple[float, Array, Array]:
    """The scale, rotation and shift of Umeyama (1991), equations 40 to 42.

    For a straight path many rotations are best, and evo refuses it. All give the same errors.
    A path that is one point is laid on the middle of the other.
    """
    covariance, variance = _covariance(path, onto), float(path.var(axis=0).sum())
    rotation = nearest_rotation(covariance + _TIE_BREAK * np.abs(covariance).max() * np.eye(3))
    scale = float(np.sum(rotation * covariance)) / variance if variance else 0.0
    return scale, rotation, onto.mean(axis=0) - scale * rotation @ path.mean(axis=0)
