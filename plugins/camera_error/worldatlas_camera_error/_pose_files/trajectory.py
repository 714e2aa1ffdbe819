"""Poses as read from a file, and the checks that every format goes through."""

import re
from collections.abc import Sequence
from typing import Any, Self

import attrs
import numpy as np
from numpy.typing import NDArray

from worldatlas_core import SampleError

from .._geometry import Array, from_quaternions, invert, lengths, make_poses, rotations
from .formats import FORMATS, Convention, Format

ROUNDING = 0.05
"""How far from orthonormal a rotation may be. Two decimals are enough to stay within it."""
_LARGEST = 1e30
"""Larger coordinates overflow the single precision that the benchmark computes in."""


def from_convention(stored: Array, convention: str) -> Array:
    """Bring poses to camera-to-world, in OpenCV's axes."""
    poses = invert(stored) if convention.startswith("world_to_camera") else stored
    return poses * [1, -1, -1, 1] if convention.endswith("opengl") else poses


def to_convention(poses: Array, convention: str) -> Array:
    """The reverse of `from_convention`."""
    stored = poses * [1, -1, -1, 1] if convention.endswith("opengl") else poses
    return invert(stored) if convention.startswith("world_to_camera") else stored


@attrs.frozen(eq=False, kw_only=True)
class Trajectory:
    """Poses, with what their file says about them."""

    poses: Array
    format: Format
    convention: Convention = "camera_to_world"
    assumed: bool = False
    """Whether the convention is only a default, because such a file cannot show it."""
    times: Array | None = None
    """In seconds."""
    frames: Array | None = None
    """Frame numbers, which give the poses' spacing but belong to no clock."""

    @property
    def keyframes(self) -> Array | None:
        """The frames of the video that have a pose, if the format says that only some do."""
        if self.frames is None or not FORMATS[self.format].keyframes:
            return None
        return None if np.array_equal(self.frames, range(len(self.frames))) else self.frames

    def standardized(self, convention: Convention | None) -> Self:
        """With camera-to-world poses in OpenCV axes. `convention` overrides the file's own."""
        chosen = convention or self.convention
        poses = from_convention(self.poses, chosen)
        assumed = self.assumed and convention is None
        return attrs.evolve(self, poses=poses, convention=chosen, assumed=assumed)

    def describe(self, prefix: str) -> dict[str, object]:
        """How the file was read, for a result's `details`."""
        return {
            f"{prefix}_format": self.format,
            f"{prefix}_convention": self.convention,
            f"{prefix}_convention_assumed": self.assumed,
        }


@attrs.frozen
class Rows:
    """Turns numbers into poses, and says where in their file the bad ones are."""

    source: str
    lines: Sequence[int] | None = None
    """The line of each row, in a text file."""

    def refuse(self, bad: NDArray[np.bool_] | np.bool_, problem: str) -> None:
        """Raise `SampleError` for the first row that is bad, if any is."""
        if bad.any():
            row = int(bad.argmax())
            place = f"line {self.lines[row]}" if self.lines else f"row {row} (counting from 0)"
            raise SampleError(f"{self.source}, {place}: {problem}")

    def _require_finite(self, numbers: Array) -> None:
        usable = (np.abs(numbers) < _LARGEST).reshape(len(numbers), -1).all(axis=1)
        self.refuse(~usable, "a number is NaN, infinite or absurdly large")

    def from_matrices(self, numbers: Array) -> Array:
        """From 3 x 4 or 4 x 4 matrices, flattened by rows or not. Rotations are kept as given."""
        self._require_finite(numbers)
        matrices = numbers.reshape(len(numbers), -1, 4)
        self.refuse(
            (np.abs(matrices[:, 3:] - [0, 0, 0, 1]) > ROUNDING).any(axis=(1, 2)),
            "the matrix does not end in the row 0 0 0 1; is it transposed?",
        )
        turns = rotations(matrices)
        self.refuse(
            (np.abs(turns.mT @ turns - np.eye(3)) > ROUNDING).any(axis=(1, 2)),
            "the first three columns of the matrix are not a rotation",
        )
        self.refuse(
            np.linalg.det(turns) < 0,
            "the matrix is a reflection, not a rotation: one axis of the camera is flipped",
        )
        return make_poses(turns, matrices[:, :3, 3])

    def from_vectors(self, vectors: Array, *, w_first: bool = False) -> Array:
        """From rows of tx ty tz and a quaternion."""
        self._require_finite(vectors)
        self.refuse(
            np.abs(lengths(vectors[:, 3:]) - 1) > ROUNDING,
            "the quaternion is not of unit length; are the columns in the expected order?",
        )
        xyzw = np.roll(vectors[:, 3:], -1 if w_first else 0, axis=1)
        return make_poses(from_quaternions(xyzw), vectors[:, :3])

    def times(self, stamps: Array, per_second: float | None = None) -> Array | None:
        """Time stamps in seconds, or None if all are 0, as CameraCtrl writes them."""
        self._require_finite(stamps)
        if not stamps.any():
            return None
        steps = np.diff(stamps, prepend=-np.inf)
        self.refuse(steps < 0, "the time is earlier than that of the row before")
        # Recordings do repeat a stamp now and then.
        if np.mean(steps == 0) > 0.1:
            self.refuse(steps == 0, "the times repeat; has a spreadsheet rounded them?")
        # Times since 1970 show their unit by their size.
        units = (unit for unit in (1e9, 1e6, 1e3) if 1e9 < stamps[0] / unit < 4e9)
        return stamps / (per_second or next(units, 1.0))


def in_name_order(trajectory: Trajectory, names: Sequence[str]) -> Trajectory:
    """Sort the poses of images by name, `frame2` before `frame10`, and keep the names' numbers."""
    keys: list[list[Any]] = [re.split(r"(\d{1,18})", name.lower()) for name in names]
    for key in keys:
        key[1::2] = map(int, key[1::2])
    order = sorted(range(len(keys)), key=keys.__getitem__)
    numbers = np.array([keys[i][-2] if len(keys[i]) > 1 else 0 for i in order], dtype=float)
    frames = numbers if (np.diff(numbers) > 0).all() else None
    return attrs.evolve(trajectory, poses=trajectory.poses[order], frames=frames)
