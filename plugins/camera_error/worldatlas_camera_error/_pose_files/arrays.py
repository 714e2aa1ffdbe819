"""Poses in arrays, whose shape and name give their format."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from worldatlas_core import SampleError

from .._geometry import Array, rotations
from .formats import FORMATS, MAX_POSES, Convention, Format
from .trajectory import ROUNDING, Rows, Trajectory

_NAMED_ARRAYS: dict[str, Convention | None] = {
    "cam_c2w": "camera_to_world",
    "c2w": "camera_to_world",
    "w2c": "world_to_camera",
    "poses": None,
    "cameras_interp": None,
    "extrinsic": None,
}
_NAMES: dict[Format | None, str] = {
    "vipe": "data",
    "vggt": "extrinsic",
    "worldscore": "cameras_interp",
}
_WORLDSCORE_START = np.diag([-1, 1, -1, 1])
"""WorldScore's first camera: PyTorch3D's origin, in Blender's axes. Projects that borrow its
keys start at the identity, in axes of their own."""


def from_array(
    values: Any, source: str, format: Format | None = None, lines: Sequence[int] | None = None
) -> Trajectory:
    """Read one pose from each row. `lines` are the rows' places in a text file."""
    numbers = _numbers(values, source)
    shape = numbers.shape[1:]
    width = math.prod(shape) if len(shape) == 1 or shape in ((4, 4), (3, 4)) else 0
    found = f"line {lines[0]} has {width}" if lines else f"the shape is {numbers.shape}"
    format = format or _format_of(numbers, width)
    if format is None:
        raise SampleError(
            f"{source}: each pose must be a 4 x 4 or 3 x 4 matrix, or a row of 7, 8, 12, 16, 17 or"
            f" 19 numbers, but {found}"
        )
    traits = FORMATS[format]
    if width not in traits.widths:
        wanted = " or ".join(map(str, traits.widths)) or "a name and 9"
        raise SampleError(
            f"{source}: a pose in the format {format} has {wanted} numbers, but {found}"
        )

    rows, times = Rows(source, lines), None
    if format == "llff":
        poses = rows.from_matrices(_llff_matrices(numbers))
    elif format == "realestate10k":
        poses, times = rows.from_matrices(numbers[:, 7:]), rows.times(numbers[:, 0], 1e6)
    elif width in (12, 16):
        poses = rows.from_matrices(numbers)
    elif width == 7:
        poses = rows.from_vectors(numbers, w_first=traits.w_first)
    else:
        poses = rows.from_vectors(numbers[:, 1:8], w_first=traits.w_first)
        # MonST3R counts frames where TUM has seconds.
        if format != "monst3r" or (numbers[:, 0] != np.arange(len(numbers))).any():
            times = rows.times(numbers[:, 0], 1e9 if format == "euroc" else None)
    # MegaSAM inverts its poses when it writes them as matrices.
    convention = "camera_to_world" if format == "megasam" and width != 7 else traits.convention
    return Trajectory(
        poses=poses,
        format=format,
        convention=convention or "camera_to_world",
        assumed=convention is None,
        times=times,
    )


def _numbers(values: Any, source: str) -> Array:
    try:
        numbers = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        raise SampleError(f"{source}: the poses must be numbers, as many in each row") from None
    if not numbers.size:
        raise SampleError(f"{source} holds no poses")
    if numbers.ndim == 4 and len(numbers) == 1:
        numbers = numbers[0]  # A batch of one video, as a network returns it.
    if numbers.ndim and len(numbers) > MAX_POSES:
        raise SampleError(f"{source} exceeds the limit of {MAX_POSES:,} poses")
    return numbers


def _format_of(numbers: Array, width: int) -> Format | None:
    if width == 17:
        turns = rotations(_llff_matrices(np.nan_to_num(numbers).clip(-2, 2)))
        orthonormal = (np.abs(turns.mT @ turns - np.eye(3)) < ROUNDING).all(axis=(1, 2))
        return "llff" if orthonormal.mean() >= 0.5 else "euroc"
    return next((name for name, traits in FORMATS.items() if width in traits.widths), None)


def _llff_matrices(numbers: Array) -> Array:
    """A row is a 3 x 5 matrix and two depths. Its columns: down, right, back, centre, lens."""
    return numbers[:, :15].reshape(-1, 3, 5)[:, :, [1, 0, 2, 3]] * [1, 1, -1, 1]


def from_named_arrays(arrays: Mapping[str, Any], source: str, format: Format | None) -> Trajectory:
    """Read the array that a known name marks as the poses, or the only one that there is."""
    names = {name.lower(): name for name in arrays}
    indexed = ["data"] if "inds" in names else []
    known = [name for name in (_NAMES.get(format), *_NAMED_ARRAYS, *indexed) if name in names]
    if not known and len(names) != 1:
        raise SampleError(
            f"{source} has none of the keys {', '.join(_NAMED_ARRAYS)}, but {sorted(arrays)[:20]}"
        )
    name = str(next(iter(known or names)))
    numbers = _numbers(arrays[names[name]], source)
    trajectory = from_array(numbers, source, format or _writer(name, names, numbers))
    if trajectory.format == "vipe" and indexed:
        return numbered(trajectory, arrays[names["inds"]], f"`inds` of {source}")
    if trajectory.assumed and (convention := _NAMED_ARRAYS.get(name)):
        return attrs.evolve(trajectory, convention=convention, assumed=False)
    return trajectory


def _writer(name: str, names: Mapping[str, str], numbers: Array) -> Format | None:
    """The project that writes such an array under this name, beside these others."""
    shape = numbers.shape[1:]
    if name == "cam_c2w" and "depths" in names:
        return "megasam"
    if name == "data" and "inds" in names and shape == (4, 4):
        return "vipe"
    if name == "extrinsic" and shape == (3, 4):
        return "vggt"
    if name == "cameras_interp" and shape == (4, 4):
        return "worldscore" if np.allclose(numbers[0], _WORLDSCORE_START, atol=1e-4) else None
    return None


def numbered(trajectory: Trajectory, frames: Any, source: str) -> Trajectory:
    """Give each pose the number of its frame."""
    count = len(trajectory.poses)
    try:
        numbers = np.asarray(frames, dtype=np.float64).reshape(count)
    except (TypeError, ValueError, OverflowError):
        raise SampleError(f"{source} must hold a frame number for each of {count} poses") from None
    Rows(source).refuse(
        ~(np.isfinite(numbers) & (np.diff(np.nan_to_num(numbers), prepend=-1) > 0)),
        "the numbers of the frames must rise, from 0 or above",
    )
    return attrs.evolve(trajectory, frames=numbers)
