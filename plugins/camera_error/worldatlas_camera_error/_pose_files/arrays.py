"""From an array with one pose in each row to a trajectory. Every file ends up here."""

import math
from typing import Any

import numpy as np

from worldatlas_core import SampleError

from .._geometry import Array, centres, rotations
from .conventions import CAMERA_TO_WORLD, from_convention, split
from .formats import FORMATS, MAX_POSES, OTHER_ORDER, XYZW, Reading
from .trajectory import Rows, Trajectory, orthonormal


def from_array(
    values: Any,
    rows: Rows,
    reading: Reading,
    *,
    format: str | None = None,
    direction: str | None = None,
    ordered: bool = False,
) -> Trajectory:
    """Read the poses. `format` and `direction` are what the file shows; `reading` outranks them.

    Rows that are `ordered` by a header are x y z qx qy qz qw, after a time if they have one.
    """
    numbers = as_numbers(values, rows.source)
    width = width_of(numbers)
    named = reading.format or format
    name = named or _format_of(numbers, width)
    found = f"{rows.places[0]} has {width}" if rows.places else f"the shape is {numbers.shape}"
    if name is None:
        raise SampleError(
            f"{rows.source}: each pose must be a 4 x 4 or 3 x 4 matrix, or a row of 7, 8, 12, 16,"
            f" 17 or 19 numbers, but {found}"
        )
    traits = FORMATS[name]
    if width not in traits.widths and not ordered:
        wanted = " or ".join(map(str, traits.widths)) or "a name and 9"
        raise SampleError(
            f"{rows.source}: a pose in the format {name} has {wanted} numbers, but {found}"
        )

    stored, times = _poses(numbers, rows, name, XYZW if ordered else traits.columns)
    centres(stored)[:] *= traits.scale
    if name == "megasam" and width != 7:  # It inverts its poses when it writes them as matrices.
        direction = CAMERA_TO_WORLD
    own_direction, own_axes = split(traits.convention or CAMERA_TO_WORLD)
    convention = reading.convention or (direction or own_direction) + own_axes

    reflected = np.linalg.det(rotations(stored)) < 0
    if not (reflected.all() and split(reading.convention or "")[1]):
        rows.refuse(
            reflected,
            "the matrix is a reflection, not a rotation. If its axes are left-handed, name them:"
            f" {reading.setting('convention')}={split(convention)[0]}_RUF, for example",
        )

    guessed = not named and name in OTHER_ORDER
    unstated = not reading.convention and (guessed or not traits.convention)
    assumed = {
        "direction": unstated and not direction,
        "axes": unstated,
        "order": guessed and not ordered,
    }
    return Trajectory(
        poses=from_convention(stored, convention),
        format=name,
        convention=convention,
        assumed=tuple(part for part, applies in assumed.items() if applies),
        times=times,
    )


def as_numbers(values: Any, source: str) -> Array:
    """An array of poses that is neither empty nor too long, or `SampleError`."""
    try:
        numbers = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        raise SampleError(f"{source}: the poses must be numbers, as many in each row") from None
    if not numbers.size:
        raise SampleError(f"{source} contains no poses")
    if numbers.ndim == 4 and len(numbers) == 1:
        numbers = numbers[0]  # A batch of one video, as a network returns it.
    if numbers.ndim and len(numbers) > MAX_POSES:
        raise SampleError(f"{source} exceeds the limit of {MAX_POSES:,} poses")
    return numbers


def width_of(numbers: Array) -> int:
    """How many numbers each pose has, or 0 if the rows cannot be poses."""
    shape = numbers.shape[1:]
    return math.prod(shape) if len(shape) == 1 or shape in ((4, 4), (3, 4)) else 0


def _format_of(numbers: Array, width: int) -> str | None:
    if width == 17:
        turns = rotations(_llff_matrices(np.nan_to_num(numbers).clip(-2, 2)))
        return "llff" if orthonormal(turns).mean() >= 0.5 else "euroc"
    return next((name for name, traits in FORMATS.items() if width in traits.widths), None)


def _poses(numbers: Array, rows: Rows, name: str, columns: str) -> tuple[Array, Array | None]:
    """The poses in the file's own convention, and their times."""
    traits, width = FORMATS[name], width_of(numbers)
    if width == 17 and name == "llff":
        return rows.from_matrices(_llff_matrices(numbers)), None
    if width in (12, 16):
        transposed = numbers.reshape(-1, 4, 4).swapaxes(1, 2) if traits.transposed else numbers
        return rows.from_matrices(transposed), None
    order = np.array([columns.split().index(column) for column in XYZW.split()])
    if width == 7:
        return rows.from_vectors(numbers[:, order]), None
    if width == 19:  # The lens lies between the time and the matrix.
        poses = rows.from_matrices(numbers[:, 7:])
    else:
        poses = rows.from_vectors(numbers[:, 1 + order])
    return poses, rows.times(numbers[:, 0], traits.per_second)


def _llff_matrices(numbers: Array) -> Array:
    """A row is a 3 x 5 matrix, whose last column is the lens, and two depths."""
    return numbers[:, :15].reshape(-1, 3, 5)[:, :, :4]
