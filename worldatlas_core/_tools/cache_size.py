"""How much the evidence cache holds, and how to make it smaller."""

import contextlib
from pathlib import Path

from .._io.cache import EvidenceCache


def cache_entries() -> list[tuple[Path, int]]:
    """Each file with its size, the most recently used first."""
    found = []
    for path in EvidenceCache().folder.glob("??/*"):
        with contextlib.suppress(FileNotFoundError):  # Another job may be trimming.
            if path.suffix in (".npz", ".partial"):
                found.append((path.stat(), path))
    found.sort(key=lambda entry: entry[0].st_mtime_ns, reverse=True)
    return [(path, status.st_size) for status, path in found]


def trim_cache(max_bytes: int) -> None:
    """Delete the least recently used evidence until the rest fits. 0 clears it. Weights stay."""
    kept = 0
    for path, size in cache_entries():
        kept += size
        if kept > max_bytes or not max_bytes:
            path.unlink(missing_ok=True)
