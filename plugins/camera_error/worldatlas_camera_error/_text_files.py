"""Reading a user's text file, with errors that name it."""

import json
from pathlib import Path
from typing import Any

from worldatlas_core import SampleError


def read_text(path: Path) -> str:
    """Return the file's text."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise SampleError(f"{path} is not UTF-8 text: save it with that encoding") from None
    except OSError as error:
        raise SampleError(f"cannot read {path}: {error.strerror}") from None


def read_json(path: Path) -> Any:
    """Return the file's JSON value."""
    try:
        return json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise SampleError(f"{path} is not valid JSON: {error}") from None
