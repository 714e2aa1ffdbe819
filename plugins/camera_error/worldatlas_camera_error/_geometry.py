"""Rotations and camera paths. Poses are camera-to-world, and angles are in degrees.

The camera's x axis points right, y down and z forward, so a positive rotation about x tilts the
view up, about y turns it right, and about z rolls it clockwise as seen from behind.
"""

from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

if TYPE_CHECKING:
    from scipy.spatial.transform import Rotation

Array: TypeAlias = NDArray[np.floating[Any]]

X, Y, Z = range(3)


def _rotation() -> "type[Rotation]":
    # SciPy is slow to import, and most commands never need it.
    from scipy.spatial.transform import Rotation

    return Rotation


def about_axis(axis: int, degrees: ArrayLike) -> Array:
    """Right-handed rotations about one axis: (...) -> (..., 3, 3)."""
    radians = np.radians(np.asarray(degrees))
    first, second = (axis + 1) % 3, (axis + 2) % 3
    matrices = np.zeros((*np.shape(radians), 3, 3))
    matrices[..., axis, axis] = 1
    matrices[..., first, first] = matrices[..., second, second] = np.cos(radians)
    matrices[..., second, first] = np.sin(radians)
    matrices[..., first, second] = -np.sin(radians)
    return matrices


def from_quaternions(xyzw: Array) -> Array:
    """(N, 4) -> (N, 3, 3)."""
    return _rotation().from_quat(xyzw).as_matrix()


def to_quaternions(matrices: Array) -> Array:
    """(N, 3, 3) -> (N, 4), as x y z w."""
    return _rotation().from_matrix(matrices).as_quat()


def from_rotation_vectors(vectors: Array) -> Array:
    """Axes times angles: (..., 3) -> (..., 3, 3)."""
    return _rotation().from_rotvec(vectors, degrees=True).as_matrix()


def rotation_vectors(first: Array, second: Array) -> Array:
    """The shortest turns from `first` to `second`, in the axes of `first`: (N, 3)."""
    return _rotation().from_matrix(first.swapaxes(-1, -2) @ second).as_rotvec(degrees=True)


def angles_between(first: Array, second: Array) -> Array:
    """The angles between rotations, from the trace and in the inputs' own precision."""
    trace = np.trace(first.swapaxes(-1, -2) @ second, axis1=-2, axis2=-1)
    angles: Array = np.degrees(np.arccos(np.clip((trace - 1) / 2, -1, 1)))
    return angles


def nearest_rotation(matrix: Array) -> Array:
    """The proper rotation that is closest to a 3 x 3 matrix."""
    left, _, right = np.linalg.svd(matrix)
    rotation: Array = left @ np.diag([1, 1, np.sign(np.linalg.det(left @ right))]) @ right
    return rotation


def align_orientations(poses: Array, onto: Array) -> Array:
    """The rotation of the world that best lays the orientations of `poses` on those of `onto`."""
    return nearest_rotation((rotations(onto) @ rotations(poses).swapaxes(-1, -2)).sum(axis=0))


def rotations(poses: Array) -> Array:
    """(..., 4, 4) -> (..., 3, 3)."""
    return poses[..., :3, :3]


def centres(poses: Array) -> Array:
    """(..., 4, 4) -> (..., 3)."""
    return poses[..., :3, 3]


def lengths(vectors: Array) -> Array:
    """(..., 3) -> (...)."""
    norms: Array = np.linalg.norm(vectors, axis=-1)
    return norms


def make_poses(rotation: ArrayLike, centre: ArrayLike) -> Array:
    """Join (..., 3, 3) and (..., 3), which broadcast, into (..., 4, 4)."""
    shape = np.broadcast_shapes(np.shape(rotation)[:-2], np.shape(centre)[:-1])
    poses = np.zeros((*shape, 4, 4))
    poses[..., :3, :3], poses[..., :3, 3], poses[..., 3, 3] = rotation, centre, 1
    return poses


def invert(poses: Array) -> Array:
    """Turn world-to-camera poses into camera-to-world ones, or back."""
    inverse = rotations(poses).swapaxes(-1, -2)
    return make_poses(inverse, -(inverse @ centres(poses)[..., None])[..., 0])


def transform(poses: Array, scale: float, rotation: Array, shift: Array) -> Array:
    """Apply a similarity to the world."""
    return make_poses(rotation @ rotations(poses), scale * centres(poses) @ rotation.T + shift)


def interpolate(poses: Array, times: Array, wanted: Array) -> Array:
    """The poses at other times: centres along straight lines, rotations by the shortest arc."""
    position = np.interp(wanted, times, np.arange(len(poses)))
    before = position.astype(int)
    if (position == before).all():
        return np.asarray(poses[before])
    after = np.minimum(before + 1, len(poses) - 1)
    start, end = poses[before], poses[after]
    share = (position - before)[:, None]
    turns = from_rotation_vectors(share * rotation_vectors(rotations(start), rotations(end)))
    return make_poses(
        rotations(start) @ turns, centres(start) + share * (centres(end) - centres(start))
    )


def odometry(poses: Array) -> tuple[Array, Array]:
    """How far the camera has moved along, and turned about, its own axes at each pose: (N, 3).

    Each step is read in the camera's frame halfway through it. Any steady motion, an orbit or a
    full turn included, is therefore a straight line here, and jitter cancels instead of adding up.
    """
    before, after = poses[:-1], poses[1:]
    turns = rotation_vectors(rotations(before), rotations(after))
    halfway = rotations(before) @ from_rotation_vectors(turns / 2)
    steps = (halfway.swapaxes(-1, -2) @ (centres(after) - centres(before))[..., None])[..., 0]
    return accumulate(steps), accumulate(turns)


def accumulate(steps: Array) -> Array:
    """The path from the origin that takes these steps: (N, 3) -> (N + 1, 3)."""
    return np.vstack([np.zeros(3), np.cumsum(steps, axis=0)])


def follow(start: Array, steps: Array, turns: Array) -> Array:
    """The poses from `start` on, given each step and turn in the camera's own axes: (N, 3)."""
    increments = make_poses(
        from_rotation_vectors(turns), (from_rotation_vectors(turns / 2) @ steps[..., None])[..., 0]
    )
    poses = [start]
    for increment in increments:
        poses.append(poses[-1] @ increment)
    return np.stack(poses)
