"""Poses in JSON: NeRF's `transforms.json`, and plain lists of matrices."""

from typing import Any

from worldatlas_core import SampleError

from .arrays import from_array, from_named_arrays
from .formats import Format
from .trajectory import Trajectory, in_name_order


def from_json(content: Any, source: str, format: Format | None) -> Trajectory:
    """Read the value of a JSON file."""
    if not isinstance(content, dict):
        return from_array(content, source, format)
    frames = _entry(content, "frames")
    if not isinstance(frames, list):
        return from_named_arrays(content, source, format)
    matrices = [_entry(frame, "transform_matrix") for frame in frames]
    if None in matrices:
        row = matrices.index(None)
        raise SampleError(f"{source}, row {row} (counting from 0): there is no `transform_matrix`")
    trajectory = from_array(matrices, source, format or "transforms")
    return in_name_order(trajectory, [str(_entry(frame, "file_path")) for frame in frames])


def _entry(content: Any, key: str) -> Any:
    """The value under a key in any letter case, or None."""
    items = content.items() if isinstance(content, dict) else ()
    return next((value for name, value in items if name.lower() == key), None)
