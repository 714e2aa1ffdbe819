"""The arrays in a JSON file, whether it lists them whole or has a record for each frame."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from worldatlas_core import SampleError

from .._text_files import read_json
from .named_arrays import NamedArrays

_NUMBERED = re.compile(r"\D*\d+\D*")
_MOST_IN_A_POSE = 19
"""Numbers. A longer entry under a numbered key, such as `cam01`, is a whole path."""
_MOST_ARRAYS = 1000
"""Records whose keys all differ would otherwise give as many arrays as there are frames."""


def json_arrays(path: Path) -> NamedArrays:
    arrays: dict[str, Any] = {}
    frame_names = {}
    for name, values, frames in _walk(read_json(path), "", None):
        if len(arrays) == _MOST_ARRAYS:
            raise SampleError(f"{path.name} exceeds the limit of {_MOST_ARRAYS:,} arrays")
        arrays[name] = values
        if frames:
            frame_names[name] = frames
    return NamedArrays(path.name, arrays, frame_names)


def _walk(
    content: Any, name: str, frames: Sequence[str] | None
) -> Iterator[tuple[str, Any, Sequence[str] | None]]:
    if isinstance(content, dict) and _lists_frames(content):
        content, frames = list(content.values()), list(content)
    if isinstance(content, list) and content and isinstance(content[0], dict):
        records = [
            {inner.lower(): value for inner, value in one.items()} if isinstance(one, dict) else {}
            for one in content
        ]
        if frames is None and "file_path" in records[0]:
            frames = [str(record.get("file_path")) for record in records]
        for inner in records[0]:
            column = [record.get(inner) for record in records]
            yield from _walk(column, f"{name}.{inner}".lstrip("."), frames)
    elif isinstance(content, dict):
        for inner, value in content.items():
            yield from _walk(value, f"{name}.{inner}".lstrip("."), None)
    elif isinstance(content, list):
        yield name, [_written_out(row) for row in content], frames
    else:
        yield name, content, None


def _lists_frames(content: dict[str, Any]) -> bool:
    """Whether its keys number frames, as in `{"frame0": ..., "frame1": ...}`."""
    if len(content) < 2 or not all(map(_NUMBERED.fullmatch, content)):
        return False
    first = next(iter(content.values()))
    entries = first.values() if isinstance(first, dict) else [first]
    return all(np.array(entry, dtype=object).size <= _MOST_IN_A_POSE for entry in entries)


def _written_out(row: Any) -> Any:
    """The numbers of a matrix that is written as text: `[1 0 0 0] [0 1 0 0] ...`."""
    return re.findall(r"[^\s,;\[\]]+", row) if isinstance(row, str) else row
