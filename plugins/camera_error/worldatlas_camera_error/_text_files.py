"""Reading a user's text file within limits, with errors that name it."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from worldatlas_core import SampleError, open_text

MIB = 2**20
_JSON_BYTES = 32 * MIB
"""An indented pose takes under 1 kB, so this is a quarter of an hour of video, and more."""
_JSON_VALUES = 3_000_000
"""Parsed, a value takes up to 100 bytes, however short its text."""
_JSON_DEPTH = 32
"""Poses and actions need five levels. Some hundreds exhaust the stack of whatever handles them."""


@contextlib.contextmanager
def reading(path: Path) -> Iterator[None]:
    """Word the errors of reading a file by its name alone, since results are shared."""
    try:
        yield
    except OSError as error:
        raise SampleError(f"cannot read {path.name}: {error.strerror}") from None
    except SampleError as error:
        raise SampleError(str(error).replace(str(path), path.name)) from None


def require_size(path: Path, most_bytes: int, most_lines: int | None = None) -> None:
    """Refuse a file that is too large, without holding it in memory."""
    with reading(path):
        if path.stat().st_size > most_bytes:
            raise SampleError(f"{path.name} exceeds the limit of {most_bytes // MIB} MiB")
        if most_lines is None:
            return
        lines = 0
        with path.open("rb") as file:
            while chunk := file.read(MIB):
                lines += chunk.count(b"\n") or chunk.count(b"\r")
                if lines > most_lines:
                    raise SampleError(f"{path.name} exceeds the limit of {most_lines:,} lines")


def read_text(path: Path, most_bytes: int = _JSON_BYTES, most_lines: int | None = None) -> str:
    """Return the file's text."""
    require_size(path, most_bytes, most_lines)
    with reading(path), open_text(path) as file:
        return file.read()


def read_lines(path: Path, longest: int) -> Iterator[str]:
    """Yield the file's lines, each cut to `longest` characters."""
    with reading(path), open_text(path) as file:
        while line := file.readline(longest):
            yield line.removesuffix("\n")
            while line and not line.endswith("\n"):
                line = file.readline(MIB)


def read_json(path: Path) -> Any:
    """Return the file's JSON value."""
    return parse_json(read_text(path), path.name)


def parse_json(text: str, source: str) -> Any:
    """Return the value of JSON text that came from `source`."""
    if sum(map(text.count, ",[{")) > _JSON_VALUES:
        raise SampleError(f"{source} exceeds the limit of {_JSON_VALUES:,} values")
    too_deep = SampleError(f"{source} exceeds the limit of {_JSON_DEPTH} levels of nesting")
    try:
        value = json.loads(text)
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        raise SampleError(f"{source} is not valid JSON: {error}") from None
    level: list[Any] = [[value]]
    for _ in range(_JSON_DEPTH + 1):
        members = (one.values() if isinstance(one, dict) else one for one in level)
        level = [inner for each in members for inner in each if isinstance(inner, list | dict)]
        if not level:
            return value
    raise too_deep
