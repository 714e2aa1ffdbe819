"""Reading users' text, writing files that are whole or absent, and where the cache is."""

import contextlib
import functools
import hashlib
import json
import os
import re
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

import platformdirs

from .._contract.errors import SampleError, UsageError

_QUICK_TO_HASH_BYTES = 2**20
"""A smaller file could be rewritten within one tick of the file system's clock."""


def cache_dir() -> Path:
    """The cache's root. A plugin keeps weights and the like in a folder of its own name in it."""
    chosen = os.environ.get("WORLDATLAS_CACHE_DIR")
    return Path(chosen).expanduser() if chosen else platformdirs.user_cache_path("worldatlas")


class UnreadableFile(UsageError, SampleError):
    """It stops a job that has not started. In a backend or policy, it fails one sample."""


@contextlib.contextmanager
def open_text(path: Path, limit_mib: int | None = None) -> Iterator[TextIO]:
    """Open a user's UTF-8 file, with or without a byte-order mark. Errors name the file."""
    try:
        if limit_mib and path.stat().st_size > limit_mib << 20:
            raise UnreadableFile(f"{path} exceeds the limit of {limit_mib} MiB for such a file.")
        with path.open(encoding="utf-8-sig", buffering=1 << 18) as file:
            yield file
    except UnicodeDecodeError:
        raise UnreadableFile(f"{path} is not UTF-8 text. Save it with that encoding.") from None
    except OSError as error:
        raise UnreadableFile(f"Cannot read {path}: {error.strerror}.") from None


def read_text(path: Path, limit_mib: int = 512) -> str:
    with open_text(path, limit_mib) as file:
        return file.read()


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not valid JSON: {error}.") from None


def write_atomically(path: Path, content: bytes) -> None:
    """Replace `path` in one step, so that no reader or crash ever sees part of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def weights_sha256(path: Path) -> str:
    """`file_sha256`, remembered while the file stays untouched: each job asks for it again.

    A folder's hash covers the names and contents of its files, except hidden ones.
    """
    if path.is_dir():
        names = sorted(file.relative_to(path) for file in path.rglob("*") if file.is_file())
        shown = (name for name in names if not any(part.startswith(".") for part in name.parts))
        listing = [(name.as_posix(), weights_sha256(path / name)) for name in shown]
        return hashlib.sha256(json.dumps(listing).encode()).hexdigest()
    status = path.stat()
    if status.st_size < _QUICK_TO_HASH_BYTES:
        return file_sha256(path)
    return _remembered_sha256(path.resolve(), status.st_size, status.st_ctime_ns)


@functools.cache
def _remembered_sha256(path: Path, *_: int) -> str:
    return file_sha256(path)


def slug(text: str) -> str:
    """A readable part of a file name, safe on any system. Different texts may share one."""
    return re.sub(r"[^A-Za-z0-9_-]+", "_", text).strip("_-")[:60] or "_"
