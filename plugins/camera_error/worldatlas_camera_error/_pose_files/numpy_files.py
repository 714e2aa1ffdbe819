"""The arrays of `.npy` and `.npz` files, and what the files beside a `poses.npy` say."""

import contextlib
import functools
import math
import tokenize
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any

import attrs
import numpy as np
from numpy.lib import format as npy

from worldatlas_core import SampleError

from .._geometry import Array
from .._text_files import read_text, reading
from .arrays import from_array
from .formats import MAX_POSES, Reading
from .named_arrays import NamedArrays
from .trajectory import Rows, Trajectory

MOST_NUMBERS = 19 * MAX_POSES
"""The widest format has 19 numbers to a pose."""
_DAMAGE = (
    ValueError, EOFError, NotImplementedError, RuntimeError,
    zipfile.BadZipFile, zlib.error, tokenize.TokenError,
)  # fmt: skip


class Lazy(Mapping[str, Any]):
    """Arrays that are loaded when they are asked for: images and depths lie beside poses."""

    def __init__(self, loaders: Mapping[str, Callable[[], Array]]) -> None:
        self._loaders = loaders

    def __getitem__(self, name: str) -> Array:
        return self._loaders[name]()

    def __contains__(self, name: object) -> bool:
        return name in self._loaders

    def __iter__(self) -> Iterator[str]:
        return iter(self._loaders)

    def __len__(self) -> int:
        return len(self._loaders)


@contextlib.contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    """Open a binary file of arrays. Any sign of damage becomes a `SampleError`."""
    try:
        with reading(path), path.open("rb") as file:
            yield file
    except _DAMAGE:
        raise SampleError(f"{path.name} is damaged, or is not a file of plain numbers") from None


def numpy_arrays(path: Path) -> NamedArrays:
    """The arrays of an `.npz` file, or the one of an `.npy` file."""

    def load(member: str) -> Array:
        with opened(path) as file, zipfile.ZipFile(file).open(member) as inner:
            return _load(inner, path)

    with opened(path) as file:
        if file.read(len(npy.MAGIC_PREFIX)) == npy.MAGIC_PREFIX:
            return NamedArrays(path.name, {"": _load(file, path)})
        members = zipfile.ZipFile(file).namelist()
    loaders = {name.removesuffix(".npy"): functools.partial(load, name) for name in members}
    return NamedArrays(path.name, Lazy(loaders))


def with_neighbours(content: Array, path: Path, stated: Reading) -> Trajectory:
    """Read the array of an `.npy` file, whose format and frames the files beside it may give."""
    usual_name = path.name == "poses.npy"
    writer = _writer(path) if usual_name and content.shape[1:] == (7,) else None
    trajectory = from_array(content, Rows(path.name), stated, format=writer)
    format = trajectory.format
    stamps, index = path.with_name("tstamps.npy"), path.with_name("indexes.txt")
    if format == "droid_slam" and stamps.is_file():
        return trajectory.numbered(numpy_arrays(stamps).arrays.get(""), stamps.name)
    if (usual_name or format == "spatialvid") and format != "megasam" and index.is_file():
        return attrs.evolve(trajectory, frames=_frame_numbers(index, len(trajectory.poses)))
    return trajectory


def _writer(path: Path) -> str | None:
    """MegaSAM and older versions of DROID-SLAM both write `reconstructions/SCENE/poses.npy`."""
    if path.with_name("motion_prob.npy").exists():
        return "megasam"
    if path.with_name("tstamps.npy").exists():
        return "droid_slam"
    return "megasam" if path.absolute().parent.parent.name == "reconstructions" else None


def _load(file: IO[bytes], path: Path) -> Array:
    """Load an array, unless its header shows that it cannot be poses."""
    file.seek(0)
    first_version = npy.read_magic(file) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0)(
        file
    )
    if dtype.kind not in "biuf":
        raise SampleError(
            f"{path.name} contains values of the type {dtype.name}, not plain numbers:"
            ' save the poses alone, with numpy.save("poses.npy", numpy.asarray(poses, float))'
        )
    if max(shape, default=0) > MAX_POSES or math.prod(shape) > MOST_NUMBERS:
        raise SampleError(
            f"{path.name} exceeds the limit of {MAX_POSES:,} poses: its shape is {shape}"
        )
    file.seek(0)
    return npy.read_array(file, allow_pickle=False)


def _frame_numbers(index: Path, count: int) -> Array | None:
    """The second column of an `indexes.txt`, if it has a row for each pose."""
    frames = {}
    for number, line in enumerate(read_text(index, most_lines=MAX_POSES).split("\n"), 1):
        cells = line.replace(";", " ").split(maxsplit=2)
        if len(cells) > 1 and not cells[0].startswith("#"):
            try:
                frames[f"line {number}"] = float(cells[1])
            except ValueError:
                raise SampleError(
                    f"{index.name}, line {number}: {cells[1]!r} is not a number"
                ) from None
    if len(frames) != count:
        return None
    return Rows(index.name, list(frames)).times(np.array(list(frames.values())))
