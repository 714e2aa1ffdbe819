"""Poses as read from a file, and the checks that every format goes through."""

import re
from collections.abc import Sequence
from typing import Any, Self

import attrs
import numpy as np
from numpy.typing import NDArray

from worldatlas_core import SampleError

from .._geometry import Array, from_quaternions, lengths, make_poses, rotations

ROUNDING = 0.05
"""How far from orthonormal a rotation may be. Two decimals are enough to stay within it."""
_LARGEST = 1e30
"""Larger coordinates overflow the single precision that the benchmark computes in."""


@attrs.frozen(eq=False, kw_only=True)
class Trajectory:
    """Camera-to-world poses in OpenCV's axes, with what their file says about them."""

    poses: Array
    format: str
    convention: str
    """That of the file."""
    assumed: tuple[str, ...] = ()
    """Which of `direction`, `axes` and the quaternion's `order` neither file nor user states."""
    times: Array | None = None
    """In seconds, unless they are all whole numbers: those may count frames."""
    frames: Array | None = None
    """Frame numbers."""
    lost: Array | None = None
    """The numbers of the frames that the file lists without a pose."""

    def describe(self, prefix: str) -> dict[str, object]:
        """How the file was read, for a result's `details`."""
        return {
            f"{prefix}_format": self.format,
            f"{prefix}_convention": self.convention,
            f"{prefix}_convention_assumed": "axes" in self.assumed,
            f"{prefix}_assumed": list(self.assumed),
        }

    def numbered(self, frames: Any, source: str) -> Self:
        """Give each pose the number of its frame."""
        count = len(self.poses)
        try:
            numbers = np.asarray(frames, dtype=np.float64).reshape(count)
        except (TypeError, ValueError, OverflowError):
            raise SampleError(f"{source} needs a frame number for each of {count} poses") from None
        Rows(source).refuse(
            ~(np.isfinite(numbers) & (np.diff(np.nan_to_num(numbers), prepend=-1) > 0)),
            "the numbers of the frames must rise, from 0 or above",
        )
        return attrs.evolve(self, frames=numbers)

    def in_name_order(self, names: Sequence[str]) -> Self:
        """Sort the poses by the names of their frames, and keep the numbers in those names."""
        order, numbers = name_order(names)
        return attrs.evolve(self, poses=self.poses[order], frames=numbers)


def name_order(names: Sequence[str]) -> tuple[list[int], Array | None]:
    """The order with `frame2` before `frame10`, and each name's last number, if those rise."""
    keys: list[list[Any]] = [re.split(r"(\d{1,19})", name.lower()) for name in names]
    for key in keys:
        key[1::2] = map(int, key[1::2])
    order = sorted(range(len(keys)), key=keys.__getitem__)
    numbers = np.array([keys[i][-2] if len(keys[i]) > 1 else 0 for i in order], dtype=float)
    return order, numbers if (np.diff(numbers) > 0).all() else None


@attrs.frozen
class Rows:
    """Turns numbers into poses, and says where in their file the bad ones are."""

    source: str
    places: Sequence[str] | None = None
    """What to call each row: its line in a text file, or its file in a folder."""

    def refuse(self, bad: NDArray[np.bool_] | np.bool_, problem: str) -> None:
        """Raise `SampleError` for the first row that is bad, if any is."""
        if bad.any():
            row = int(bad.argmax())
            place = self.places[row] if self.places else f"row {row} (counting from 0)"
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
        self.refuse(~orthonormal(turns), "the first three columns of the matrix are not a rotation")
        return make_poses(turns, matrices[:, :3, 3])

    def from_vectors(self, vectors: Array) -> Array:
        """From rows of x y z qx qy qz qw."""
        self._require_finite(vectors)
        self.refuse(
            np.abs(lengths(vectors[:, 3:]) - 1) > ROUNDING,
            "the quaternion is not of unit length; are the columns in the expected order?",
        )
        return make_poses(from_quaternions(vectors[:, 3:]), vectors[:, :3])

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


def orthonormal(matrices: Array) -> NDArray[np.bool_]:
    """(N, 3, 3) -> (N,)."""
    errors = np.abs(matrices.swapaxes(-1, -2) @ matrices - np.eye(3))
    return np.asarray((errors <= ROUNDING).all(axis=(1, 2)))
