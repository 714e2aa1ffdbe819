"""Poses in arrays, whose shape gives their layout, and in NumPy's files."""

import zipfile
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from worldatlas_core import SampleError

from .._geometry import Array
from .._text_files import read_text
from .trajectory import Convention, Rows, Trajectory

_NAMED_ARRAYS: dict[str, Convention | None] = {
    "cam_c2w": "camera_to_world",
    "c2w": "camera_to_world",
    "w2c": "world_to_camera",
    "poses": None,
    "cameras_interp": None,
}


def from_array(values: Any, source: str, lines: Sequence[int] | None = None) -> Trajectory:
    """Read one pose from each row. `lines` are the rows' places in a text file."""
    try:
        numbers = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        raise SampleError(f"{source}: the poses must be numbers, as many in each row") from None
    if not numbers.size:
        raise SampleError(f"{source} holds no poses")
    rows = Rows(source, lines)
    match numbers.shape[1:]:
        case (4, 4) | (16,):
            return Trajectory(poses=rows.from_matrices(numbers), format="4x4", assumed=True)
        case (3, 4) | (12,):
            return Trajectory(poses=rows.from_matrices(numbers), format="kitti", assumed=True)
        case (7,):
            return Trajectory(poses=rows.from_vectors(numbers), format="nx7", assumed=True)
        case (8,):
            poses = rows.from_vectors(numbers[:, 1:])
            return Trajectory(poses=poses, format="tum", times=rows.times(numbers[:, 0]))
        case (17,):
            poses = rows.from_vectors(numbers[:, [1, 2, 3, 5, 6, 7, 4]])
            return Trajectory(poses=poses, format="euroc", times=rows.times(numbers[:, 0], 1e9))
        case (19,):
            return Trajectory(
                poses=rows.from_matrices(numbers[:, 7:]),
                format="realestate10k",
                convention="world_to_camera",
                times=rows.times(numbers[:, 0], 1e6),
            )
    found = f"line {lines[0]} has {numbers.shape[1]}" if lines else f"the shape is {numbers.shape}"
    raise SampleError(
        f"{source}: each pose must be a 4 x 4 or 3 x 4 matrix, or a row of 7, 8, 12, 16, 17 or 19"
        f" numbers, but {found}"
    )


def from_named_arrays(arrays: Mapping[str, Any], source: str) -> Trajectory:
    """Read the array that a known name marks as the poses, or the only one that there is."""
    names = {name.lower(): name for name in arrays}
    known = [name for name in _NAMED_ARRAYS if name in names] or list(names)
    if len(known) != 1 and not _NAMED_ARRAYS.keys() & known:
        raise SampleError(
            f"{source} has none of the keys {', '.join(_NAMED_ARRAYS)}, but {sorted(arrays)}"
        )
    trajectory = from_array(arrays[names[known[0]]], source)
    if convention := _NAMED_ARRAYS.get(known[0]):
        return attrs.evolve(trajectory, convention=convention, assumed=False)
    return trajectory


def read_numpy(path: Path) -> Trajectory:
    """Read a `.npy` or `.npz` file, and what the files beside it say about it."""
    try:
        with path.open("rb") as file:
            content = np.load(file, allow_pickle=False)
            if not isinstance(content, np.ndarray):
                trajectory = from_named_arrays(content, str(path))
                from_megasam = {"cam_c2w", "depths"} <= set(content)
                return attrs.evolve(trajectory, format="megasam") if from_megasam else trajectory
    except OSError as error:
        raise SampleError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error):
        raise SampleError(f"{path} is damaged, or is not a NumPy file of plain numbers") from None

    trajectory = from_array(content, str(path))
    if path.name != "poses.npy":
        return trajectory
    if trajectory.format == "nx7" and _in_megasam_reconstruction(path):
        return attrs.evolve(
            trajectory, format="megasam", convention="world_to_camera", assumed=False
        )
    return attrs.evolve(trajectory, frames=_frame_numbers(path.with_name("indexes.txt"), content))


def _in_megasam_reconstruction(path: Path) -> bool:
    return path.with_name("motion_prob.npy").exists() or (
        path.absolute().parent.parent.name == "reconstructions"
    )


def _frame_numbers(index: Path, poses: Array) -> Array | None:
    """The second column of the benchmark's `indexes.txt`, if it has a row for each pose."""
    if not index.is_file():
        return None
    frames = {}
    for number, line in enumerate(read_text(index).split("\n"), 1):
        cells = line.replace(";", " ").split()
        if len(cells) > 1 and not cells[0].startswith("#"):
            try:
                frames[number] = float(cells[1])
            except ValueError:
                raise SampleError(f"{index}, line {number}: {cells[1]!r} is not a number") from None
    if len(frames) != len(poses):
        return None
    return Rows(str(index), list(frames)).times(np.array(list(frames.values())))
