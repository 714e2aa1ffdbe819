"""Turns what plugins return into JSON data, or into a hash."""

import enum
import hashlib
import json
import math
from collections.abc import Mapping
from pathlib import Path, PurePath
from typing import Any

import attrs
import numpy as np

from .files import file_sha256


def _simpler(value: Any) -> Any:
    """One step towards JSON for a value that `json` does not know."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, PurePath):
        return str(value)
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset):
        return sorted(value)
    if isinstance(value, range):
        return list(value)
    if attrs.has(type(value)):
        return attrs.asdict(value, recurse=False)
    raise TypeError(f"a {type(value).__name__} cannot be stored as JSON")


def to_json(value: Any, **options: Any) -> str:
    return json.dumps(value, default=_simpler, **options)


def plain(value: Any) -> Any:
    """`value` as it comes back from strict JSON. A number that is not finite becomes None."""
    return json.loads(to_json(value), parse_constant=lambda _: None)


def is_finite(value: object) -> bool:
    """Whether `value` is a number, and neither a truth value, NaN nor infinite."""
    if isinstance(value, float):
        return math.isfinite(value)
    return isinstance(value, int) and not isinstance(value, bool) and math.isfinite(value)


def digest(value: Any) -> str:
    """A SHA-256 of plain data, arrays and attrs records. A `Path` stands for its content."""

    def stand_in(part: Any) -> Any:
        if isinstance(part, np.ndarray) and not part.dtype.hasobject:
            content = hashlib.sha256(np.ascontiguousarray(part).data).hexdigest()
            return [part.dtype.str, part.shape, content]
        if isinstance(part, Path) and part.is_file():
            return file_sha256(part)
        if isinstance(part, Path) and part.is_dir():
            files = (path for path in part.rglob("*") if path.is_file())
            return {path.relative_to(part).as_posix(): path for path in files}
        return _simpler(part)

    return hashlib.sha256(json.dumps(value, default=stand_in, sort_keys=True).encode()).hexdigest()
