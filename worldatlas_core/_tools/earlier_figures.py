"""Keeps a folder of figures from showing a model that is no longer asked for."""

import contextlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from .._io.files import file_sha256, write_atomically
from .._io.notices import log, some
from .._io.plain_data import digest

_DRAWN = ".worldatlas-figures"
"""For each figure, its hash and those of its models' names."""


def replace_figures(folder: Path, drawn: Iterable[Path], models: Iterable[str]) -> None:
    """Record the figures just drawn, and delete earlier ones of other models.

    Other formats or metrics of these models stay, and so does all that the user made or edited.
    """
    shown = sorted(map(digest, models))
    record: dict[str, Any] = {}
    with contextlib.suppress(OSError, ValueError, TypeError):
        record = {
            name: (sha, set(of)) for name, sha, of in json.loads((folder / _DRAWN).read_bytes())
        }
    record |= {path.name: (file_sha256(path), set(shown)) for path in drawn}
    ours = {
        path: record[path.name]
        for path in sorted(folder.iterdir())
        if path.name in record and path.is_file() and file_sha256(path) == record[path.name][0]
    }
    stale = [path for path, (_, of) in ours.items() if not of.issubset(shown)]
    for path in [*stale, *folder.glob(f".{'[0-9a-f]' * 16}.partial")]:
        path.unlink()
    if stale:
        log.info("Deleted earlier figures of other models: %s.", some([p.name for p in stale]))
    kept = [(path.name, sha, sorted(of)) for path, (sha, of) in ours.items() if path not in stale]
    write_atomically(folder / _DRAWN, json.dumps(kept).encode())
