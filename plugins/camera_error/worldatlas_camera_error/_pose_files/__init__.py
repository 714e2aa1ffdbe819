"""Camera poses in the files that people have, brought to one convention."""

from pathlib import Path

from worldatlas_core import Sample, SampleError

from .._text_files import read_json
from .arrays import from_array
from .formats import Convention, Format
from .json_files import from_json
from .number_rows import read_table
from .numpy_files import read_numpy
from .other_files import refuse_other_files
from .trajectory import Trajectory

__all__ = ["Convention", "Format", "Trajectory", "read_field", "read_poses"]

_IN_FOLDERS = (
    *("poses.npy", "transforms.json", "images.txt", "poses_bounds.npy"),
    *("predictions.npz", "pred_traj.txt", "camera_data.json"),
)


def read_field(
    sample: Sample, field: str, convention: Convention | None, format: Format | None = None
) -> Trajectory | None:
    """Read the poses that a field of the sample names or holds, or return None if it is blank."""
    value = sample.fields.get(field)
    if value is None or isinstance(value, str | Path):
        path = sample.file(field)
        return None if path is None else read_poses(path, convention, format)
    return from_array(value, f"`{field}`", format).standardized(convention)


def read_poses(
    path: Path, convention: Convention | None = None, format: Format | None = None
) -> Trajectory:
    """Read a file of any known format. `convention` overrides that of the format."""
    if path.is_dir():
        inside = [path / name for name in _IN_FOLDERS if (path / name).is_file()]
        if not inside:
            raise SampleError(f"the folder {path} holds none of {', '.join(_IN_FOLDERS)}")
        path = inside[0]
    refuse_other_files(path)
    match path.suffix.lower():
        case ".npy" | ".npz":
            trajectory = read_numpy(path, format)
        case ".json":
            trajectory = from_json(read_json(path), str(path), format)
        case _:
            trajectory = read_table(path, format)
    return trajectory.standardized(convention)
