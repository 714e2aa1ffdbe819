"""The evidence cache: one file per key, written whole, so that any number of jobs can share it."""

import contextlib
import io
import json
import random
from pathlib import Path

import attrs
import cattrs
import numpy as np

from .._contract.components import field_type, init_fields
from .._contract.evidence import Evidence
from .._contract.samples import VideoInfo
from .files import cache_dir, write_atomically
from .plain_data import to_json

_PLAIN_PART = "__plain__"
_CLASS_PART = "__class__"
_TRIM_TO, _TRIM_EVERY = 0.9, 0.005
"""Shares of the limit. Listing the cache is slow, so a write does it only by chance: on average
once in this many bytes. Missing twenty such turns in a row has a chance of 2 in a billion."""


def pack(evidence: Evidence, video: VideoInfo) -> bytes:
    """An `.npz` of the evidence's arrays, with all else as JSON beside them."""
    fields = init_fields(type(evidence))
    values = {key: getattr(evidence, field.name) for key, field in fields.items()}
    arrays = {name: value for name, value in values.items() if isinstance(value, np.ndarray)}
    rest = {name: value for name, value in values.items() if name not in arrays}
    arrays[_PLAIN_PART] = np.frombuffer(to_json([rest, video]).encode(), np.uint8)
    arrays[_CLASS_PART] = np.array(_class_name(type(evidence)))
    buffer = io.BytesIO()
    np.savez(buffer, **arrays)
    return buffer.getvalue()


def unpack(content: bytes, kind: type[Evidence]) -> tuple[Evidence, VideoInfo]:
    """Raise unless it is of `kind` or a subclass, with all the fields that that has today."""
    with np.load(io.BytesIO(content), allow_pickle=False) as archive:
        values = dict(archive)
    rest, video = json.loads(values.pop(_PLAIN_PART).tobytes())
    name = str(values.pop(_CLASS_PART))
    # attrs makes each slotted class twice, and the later one is the real one.
    cls = kind if name == _class_name(kind) else {_class_name(c): c for c in _family(kind)}[name]
    fields = init_fields(cls)
    for key, value in rest.items():
        hint = field_type(cls, fields[key])
        values[key] = None if value is None else cattrs.structure(value, hint)
    return cls(**{key: values[key] for key in fields}), cattrs.structure(video, VideoInfo)


def _class_name(cls: type) -> str:
    return f"{cls.__module__.partition('.')[0]}.{cls.__qualname__}"


def _family(cls: type[Evidence]) -> list[type[Evidence]]:
    return [cls, *(member for child in cls.__subclasses__() for member in _family(child))]


@attrs.frozen
class EvidenceCache:
    folder: Path = attrs.Factory(lambda: cache_dir() / "evidence")

    def _path(self, key: str) -> Path:
        return self.folder / key[:2] / f"{key}.npz"

    def get(self, key: str, cls: type[Evidence]) -> tuple[Evidence, VideoInfo] | None:
        """The entry, or None if it is absent or damaged. The archive's checksums show damage."""
        try:
            entry = unpack(self._path(key).read_bytes(), cls)
        except Exception:  # Damage surfaces as nearly any error, and the remedy is the same.
            return None
        with contextlib.suppress(OSError):  # A read-only cache still serves.
            self._path(key).touch()
        return entry

    def put(self, key: str, content: bytes, limit_bytes: float) -> None:
        write_atomically(self._path(key), content)
        if random.SystemRandom().random() * _TRIM_EVERY * limit_bytes < len(content):
            self.trim(_TRIM_TO * limit_bytes)

    def entries(self) -> list[tuple[Path, int]]:
        """Each file with its size, the most recently used first."""
        found = []
        for path in self.folder.glob("??/*"):
            with contextlib.suppress(FileNotFoundError):  # Another job may be trimming.
                if path.suffix in (".npz", ".partial"):
                    found.append((path.stat(), path))
        found.sort(key=lambda entry: entry[0].st_mtime_ns, reverse=True)
        return [(path, status.st_size) for status, path in found]

    def trim(self, max_bytes: float) -> None:
        kept = 0
        for path, size in self.entries():
            kept += size
            if kept > max_bytes or not max_bytes:
                path.unlink(missing_ok=True)


def trim_cache(max_bytes: int) -> None:
    """Delete the least recently used evidence until the rest fits. 0 clears it. Weights stay."""
    EvidenceCache().trim(max_bytes)
