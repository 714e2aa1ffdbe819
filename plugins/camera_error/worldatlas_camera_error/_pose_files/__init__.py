"""Camera poses in the files that people have, brought to one convention."""

from pathlib import Path

import numpy as np

from worldatlas_core import Sample, SampleError

from .arrays import from_array
from .containers import arrays_in
from .conventions import as_convention
from .folders import numbered_files, read_frame_files
from .formats import FORMATS, Reading
from .named_arrays import names_true_poses
from .number_rows import read_table
from .numpy_files import with_neighbours
from .trajectory import Rows, Trajectory

__all__ = ["FORMATS", "Reading", "Trajectory", "as_convention", "read_field", "read_poses"]

_IN_FOLDERS = (
    *("poses.npy", "transforms.json", "images.txt", "poses_bounds.npy", "predictions.npz"),
    *("pred_traj.txt", "camera_data.json", "results.npz", "camera_extrinsics.json"),
)


def read_field(sample: Sample, field: str, stated: Reading) -> Trajectory | None:
    """Read the poses that a field of the sample names or contains. None if it is blank."""
    value = sample.fields.get(field)
    if value is None or isinstance(value, str | Path):
        path = sample.file(field)
        return None if path is None else read_poses(path, stated)
    return from_array(value, Rows(f"`{field}`"), stated)


def read_poses(path: Path, stated: Reading | None = None) -> Trajectory:
    """Read a file or folder of any known format."""
    stated = stated or Reading()
    if path.is_dir():
        if inside := [path / name for name in _IN_FOLDERS if (path / name).is_file()]:
            true = [file for file in sorted(path.iterdir()) if names_true_poses(file.name)]
            if stated.prefix == "gt" and len(true) > 1:
                raise SampleError(
                    f"the folder {path.name} has both {true[0].name} and {true[1].name}: name one"
                )
            return read_poses(true[0] if true and stated.prefix == "gt" else inside[0], stated)
        if files := numbered_files(path, "pose|extrinsic|c2w|w2c"):
            return read_frame_files(files, stated)
        raise SampleError(
            f"the folder {path.name} has no numbered files, and none of {', '.join(_IN_FOLDERS)}"
        )
    named = arrays_in(path)
    if named is None:
        return read_table(path, stated)
    if list(named.arrays) == [""] and isinstance(named.arrays[""], np.ndarray):
        return with_neighbours(named.arrays[""], path, stated)
    return named.trajectory(stated)
