"""The report's folder: what it is called inside, and replacing it without losing anything."""

import contextlib
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from ..._contract.errors import UsageError
from ..._io.files import read_text, slug
from ..._io.folders import OUTPUT_MARKER
from ..._io.media import entries
from ..._io.plain_data import digest

INDEX = "index.html"
BOARD = "leaderboard.json"

_WRITTEN = ".worldatlas-files"
"""Lists the files that the last report wrote, one a line."""


def file_stem(*names: str) -> str:
    """A name for the files of a model or video. The hash tells apart what `slug` would not."""
    return f"{slug(names[-1])[:40]}-{digest(names)[:10]}"


def write_text(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", errors="backslashreplace")


@contextlib.contextmanager
def replacing(out: Path) -> Iterator[Path]:
    """Yield an empty folder whose content, once complete, replaces that of an earlier report.

    Whatever else the user put anywhere in it stays.
    """
    existed = out.exists()
    is_report = (out / OUTPUT_MARKER).is_file() and (out / BOARD).is_file()
    if existed and not is_report and (not out.is_dir() or entries(out)):
        raise UsageError(f"{out} exists and is not a report. Choose a new or empty folder.")
    try:
        out.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(prefix=".partial-", dir=out))
    except OSError as error:
        raise UsageError(f"Cannot write to {out}: {error.strerror}.") from None
    try:
        (scratch / "new").mkdir()
        yield scratch / "new"
        (out / OUTPUT_MARKER).touch()
        _move_in(scratch / "new", out)
    finally:
        shutil.rmtree(scratch)
        if not existed and not any(out.iterdir()):
            out.rmdir()


def _move_in(draft: Path, out: Path) -> None:
    written = _files(draft)
    earlier = set(read_text(out / _WRITTEN).splitlines()) if (out / _WRITTEN).is_file() else set()
    for name in (earlier & _files(out)) - written:
        (out / name).unlink()
    write_text(out / _WRITTEN, "".join(f"{name}\n" for name in sorted(written)))
    for name in written:
        (out / name).parent.mkdir(exist_ok=True)
        shutil.move(draft / name, out / name)


def _files(folder: Path) -> set[str]:
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}
