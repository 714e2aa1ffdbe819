"""Folders with one file for each frame, as ScanNet and 7-Scenes have them."""

import re
from collections import defaultdict
from pathlib import Path

import attrs
import numpy as np

from worldatlas_core import SampleError

from .._geometry import Array
from .._text_files import reading
from .arrays import as_numbers, from_array
from .containers import arrays_in
from .conventions import direction_in
from .formats import MAX_POSES, Reading
from .number_rows import read_numbers
from .trajectory import Rows, Trajectory, name_order

_SUFFIXES = (".txt", ".csv", ".npy", ".npz", ".json")


def numbered_files(folder: Path, subject: str) -> list[Path]:
    """The files whose names differ only in a number. Among several series, `subject` picks one."""
    series = defaultdict(list)
    with reading(folder):
        for path in folder.iterdir():
            pattern = re.sub(r"\d+", "N", path.name.lower())
            if "N" in pattern and pattern.endswith(_SUFFIXES) and not pattern.startswith("."):
                series[pattern].append(path)
    patterns = [pattern for pattern in series if re.search(subject, pattern)] or list(series)
    if len(patterns) > 1:
        raise SampleError(
            f"the folder {folder.name} has several series of files, {sorted(patterns)[:5]}:"
            " give each its own folder"
        )
    files = series[patterns[0]] if patterns else []
    if len(files) > MAX_POSES:
        raise SampleError(f"the folder {folder.name} exceeds the limit of {MAX_POSES:,} poses")
    return files


def read_frame_files(files: list[Path], stated: Reading) -> Trajectory:
    """One pose from each file. A frame whose pose is not finite was lost, and is left out."""
    order, numbers = name_order([path.stem for path in files])
    files, source = [files[index] for index in order], f"the folder {files[0].parent.name}"
    keys, poses = zip(*(_one_pose(path, stated) for path in files), strict=True)
    rows = as_numbers(poses, source)
    found = np.isfinite(rows).all(axis=1)
    if not found.any():
        raise SampleError(f"{source} contains no finite pose")
    places = [files[index].name for index in np.flatnonzero(found)]
    direction = direction_in(keys[0] or f"{files[0].parent.name}/{files[0].name}")
    trajectory = from_array(rows[found], Rows(source, places), stated, direction=direction)
    frames = np.arange(len(files), dtype=float) if numbers is None else numbers
    if found.all():
        return attrs.evolve(trajectory, frames=frames)
    return attrs.evolve(trajectory, frames=frames[found], lost=frames[~found])


def _one_pose(path: Path, stated: Reading) -> tuple[str, Array]:
    if (named := arrays_in(path)) is None:
        return "", read_numbers(path).ravel()
    key = named.key_of_poses(stated, one_frame=True)
    return key, as_numbers(named.arrays[key], path.name).ravel()
