"""Lets later jobs reuse the programs that JAX compiles for this one."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import jax
from jax.experimental.compilation_cache import compilation_cache

from worldatlas_core import cache_dir

_FOLDER = "jax_compilation_cache_dir"
_SHARE = 0.1
"""Of the cache's limit, which is meant for evidence."""


@contextlib.contextmanager
def keeping_programs(cache_bytes: float) -> Iterator[None]:
    """Keep them in our cache, unless it is off or the user has a folder for them.

    JAX has one folder for the whole process, so the user's later programs must not find ours.
    """
    theirs = jax.config.values[_FOLDER]
    if theirs or not cache_bytes:
        yield
        return
    folder = cache_dir() / "jax"
    _use(str(folder))
    try:
        yield
    finally:
        _use(theirs)
        _trim(folder, _SHARE * cache_bytes)


def _use(folder: str | None) -> None:
    jax.config.update(_FOLDER, folder)  # type: ignore[no-untyped-call]
    compilation_cache.reset_cache()


def _trim(folder: Path, max_bytes: float) -> None:
    """Delete what was used least recently. JAX's own limit leaves out XLA's files in there."""
    with contextlib.suppress(OSError):  # Another worker is trimming, or it is read-only.
        files = {path: path.stat() for path in folder.rglob("*") if path.is_file()}
        kept = 0
        for path in sorted(files, key=lambda path: files[path].st_atime_ns, reverse=True):
            kept += files[path].st_size
            if kept > max_bytes:
                path.unlink()
