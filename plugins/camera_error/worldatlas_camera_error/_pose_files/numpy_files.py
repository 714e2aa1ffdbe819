"""Poses in `.npy` and `.npz` files, and what the files beside them say."""

import contextlib
import math
import tokenize
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO, Any

import attrs
import numpy as np
from numpy.lib import format as npy

from worldatlas_core import SampleError

from .._geometry import Array
from .._text_files import read_text, reading
from .arrays import from_array, from_named_arrays, numbered
from .formats import MAX_POSES, Format
from .trajectory import Rows, Trajectory

_MOST_NUMBERS = 19 * MAX_POSES
"""The widest format has 19 numbers to a pose."""
_DAMAGE = (
    ValueError, EOFError, NotImplementedError, RuntimeError,
    zipfile.BadZipFile, zlib.error, tokenize.TokenError,
)  # fmt: skip


def read_numpy(path: Path, format: Format | None) -> Trajectory:
    """Read a `.npy` or `.npz` file. Only the arrays that are needed are loaded."""
    with _opened(path) as file:
        if not _is_array(file):
            return from_named_arrays(_Archive(zipfile.ZipFile(file), path), str(path), format)
        content = _load(file, path)

    usual_name = path.name == "poses.npy"
    if format is None and usual_name and content.shape[1:] == (7,):
        format = _writer(path)
    trajectory = from_array(content, str(path), format)
    stamps, index = path.with_name("tstamps.npy"), path.with_name("indexes.txt")
    if format == "droid_slam" and stamps.is_file():
        with _opened(stamps) as file:
            return numbered(trajectory, _load(file, stamps), str(stamps))
    if (usual_name or format == "spatialvid") and format != "megasam" and index.is_file():
        return attrs.evolve(trajectory, frames=_frame_numbers(index, len(trajectory.poses)))
    return trajectory


def _writer(path: Path) -> Format | None:
    """MegaSAM and DROID-SLAM both write `reconstructions/SCENE/poses.npy`."""
    if path.with_name("motion_prob.npy").exists():
        return "megasam"
    if path.with_name("tstamps.npy").exists():
        return "droid_slam"
    return "megasam" if path.absolute().parent.parent.name == "reconstructions" else None


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[IO[bytes]]:
    try:
        with reading(path), path.open("rb") as file:
            yield file
    except _DAMAGE:
        raise SampleError(f"{path} is damaged, or is not a NumPy file of plain numbers") from None


def _is_array(file: IO[bytes]) -> bool:
    start = file.read(len(npy.MAGIC_PREFIX))
    file.seek(0)
    return start == npy.MAGIC_PREFIX


def _load(file: IO[bytes], path: Path) -> Array:
    """Load an array, unless its header shows that it cannot be poses."""
    first_version = npy.read_magic(file) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0)(
        file
    )
    if dtype.kind not in "biuf":
        raise SampleError(
            f"{path} holds values of the type {dtype.name}, not plain numbers:"
            ' save the poses alone, with numpy.save("poses.npy", numpy.asarray(poses, float))'
        )
    if max(shape, default=0) > MAX_POSES or math.prod(shape) > _MOST_NUMBERS:
        raise SampleError(f"{path} exceeds the limit of {MAX_POSES:,} poses: its shape is {shape}")
    file.seek(0)
    return npy.read_array(file, allow_pickle=False)


class _Archive(Mapping[str, Any]):
    """The arrays of an `.npz` file, each loaded when it is asked for."""

    def __init__(self, archive: zipfile.ZipFile, path: Path) -> None:
        self._archive, self._path = archive, path
        self._members = {name.removesuffix(".npy"): name for name in archive.namelist()}

    def __getitem__(self, name: str) -> Array:
        with self._archive.open(self._members[name]) as file:
            return _load(file, self._path)

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)


def _frame_numbers(index: Path, count: int) -> Array | None:
    """The second column of an `indexes.txt`, if it has a row for each pose."""
    frames = {}
    for number, line in enumerate(read_text(index, most_lines=MAX_POSES).split("\n"), 1):
        cells = line.replace(";", " ").split(maxsplit=2)
        if len(cells) > 1 and not cells[0].startswith("#"):
            try:
                frames[number] = float(cells[1])
            except ValueError:
                raise SampleError(f"{index}, line {number}: {cells[1]!r} is not a number") from None
    if len(frames) != count:
        return None
    return Rows(str(index), list(frames)).times(np.array(list(frames.values())))
