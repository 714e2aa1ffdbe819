"""RotErr, TransErr and CamMC as ZGCTroy/CamI2V computes them, in evaluation/glomap_evaluation.py.

The last two are its `TransErr_rel` and `CamMC_rel`.
"""

import numpy as np

from ..._geometry import Array, angles_between, centres, lengths, make_poses, rotations
from .path_error import PathError

_LEAST_SIZE = 1e-9
"""CamI2V adds this to a path's size, so a camera that never moves stays at the origin."""


class SummedError(PathError):
    """A sum over frames, with each path scaled by its own farthest centre."""

    name = "cami2v"
    depends_on = ("length",)

    def aligned(self, poses: Array, truth: Array) -> tuple[Array, Array]:
        return _at_unit_size(poses), _at_unit_size(truth)

    def total(self, errors: Array) -> float:
        return float(errors.sum())


class RotErr(SummedError):
    metric = "rot_err"
    title, published = "Rotation error", "RotErr"
    summary = "The angle between the camera's view and the true one, summed over frames."
    unit = "rad"
    uses_positions = False

    def errors(self, poses: Array, truth: Array) -> Array:
        return np.radians(angles_between(rotations(truth), rotations(poses)))


class TransErr(SummedError):
    metric = "trans_err"
    title, published = "Translation error", "TransErr"
    summary = "The distance from the true path, with both scaled to size 1, summed over frames."
    unit = "relative"
    draws_paths = True

    def errors(self, poses: Array, truth: Array) -> Array:
        return lengths(centres(poses) - centres(truth))


class CamMc(SummedError):
    metric = "cam_mc"
    title, published = "Pose error", "CamMC"
    summary = "The difference between the camera's matrix and the true one, summed over frames."
    unit = "relative"

    def errors(self, poses: Array, truth: Array) -> Array:
        return lengths((poses - truth)[:, :3].reshape(-1, 12))


def _at_unit_size(poses: Array) -> Array:
    size = lengths(centres(poses)).max() + _LEAST_SIZE
    return make_poses(rotations(poses), centres(poses) / size)
