"""The report's folder: what it is called inside, and replacing it without losing anything."""

import contextlib
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from ..._contract.errors import UsageError
from ..._io.files import slug
from ..._io.media import entries
from ..._io.plain_data import digest

INDEX = "index.html"
BOARD = "leaderboard.json"
MARKER = ".worldatlas"
"""Keeps `score` from taking the previews for inputs."""


def file_stem(*names: str) -> str:
    """A name for the files of a model or video. The hash tells apart what `slug` would not."""
    return f"{slug(names[-1])[:40]}-{digest(names)[:10]}"


def write_text(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", errors="backslashreplace")


@contextlib.contextmanager
def replacing(out: Path) -> Iterator[Path]:
    """Yield an empty folder whose content, once complete, replaces that of an earlier report.

    Anything else that the user put at the top of an earlier report stays.
    """
    existed = out.exists()
    is_report = (out / MARKER).is_file() and (out / BOARD).is_file()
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
        (out / MARKER).touch()
        for path in list((scratch / "new").iterdir()):
            with contextlib.suppress(FileNotFoundError):
                (out / path.name).rename(scratch / path.name)
            path.rename(out / path.name)
    finally:
        shutil.rmtree(scratch)
        if not existed and not any(out.iterdir()):
            out.rmdir()
