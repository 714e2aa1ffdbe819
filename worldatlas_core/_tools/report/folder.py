"""The report's folder: what it is called inside, and replacing it without losing anything."""

import contextlib
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import filelock

from ..._contract.errors import UsageError
from ..._io.files import read_text, slug
from ..._io.folders import OUTPUT_MARKER
from ..._io.media import entries
from ..._io.plain_data import digest

INDEX = "index.html"
BOARD = "leaderboard.json"

_WRITTEN = ".worldatlas-files"
"""Lists the files that the last report wrote, one a line."""
_DRAFT = ".partial-"
_STEM = r"[\w-]{1,40}?-[0-9a-f]{10}"
_PAGE = re.compile(rf"(models|videos)/{_STEM}\.html|{INDEX}")
_MEDIUM = re.compile(rf"media/({_STEM})(-input|-example|(-{_STEM})?-\d+)?\.(jpg|mp4)")
_FOOTER = re.compile(r"<footer>Written on \S+ by worldatlas-core")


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
    is_report = (out / OUTPUT_MARKER).is_file() and any(
        (out / one).is_file() for one in (BOARD, _WRITTEN)
    )
    if existed and not is_report and (not out.is_dir() or entries(out)):
        raise UsageError(f"{out} exists and is not a report. Choose a new or empty folder.")
    try:
        out.mkdir(parents=True, exist_ok=True)
        _delete_abandoned_drafts(out)
        scratch = Path(tempfile.mkdtemp(prefix=_DRAFT, dir=out))
    except filelock.Timeout:
        raise UsageError(f"Another report is being written to {out}.") from None
    except OSError as error:
        raise UsageError(f"Cannot write to {out}: {error.strerror}.") from None
    try:
        with _lock(scratch):
            (scratch / "new").mkdir()
            yield scratch / "new"
            (out / OUTPUT_MARKER).touch()
            _move_in(scratch / "new", out)
    finally:
        shutil.rmtree(scratch)
        if not existed and not any(out.iterdir()):
            out.rmdir()


def _lock(scratch: Path) -> filelock.BaseFileLock:
    return filelock.FileLock(scratch / "lock", blocking=False)


def _delete_abandoned_drafts(out: Path) -> None:
    """A report that was killed has left one, with previews that nobody would see before sending."""
    for draft in out.glob(f"{_DRAFT}{'?' * 8}/new"):
        with _lock(draft.parent):
            pass  # Its writer would hold the lock.
        shutil.rmtree(draft.parent)


def _move_in(draft: Path, out: Path) -> None:
    """Whenever this is stopped, the next report can tell which files are ours."""
    written, present = _files(draft), _files(out)
    listed = set(read_text(out / _WRITTEN).splitlines()) if _WRITTEN in present else set()
    ours = (listed & present) | _recognized(out, present - listed)
    _list(draft, out, ours | written)
    for name in ours - written:
        (out / name).unlink()
    for name in written:
        (out / name).parent.mkdir(exist_ok=True)
        shutil.move(draft / name, out / name)
    _list(draft, out, written)


def _list(draft: Path, out: Path, names: set[str]) -> None:
    (draft / _WRITTEN).write_text("".join(f"{name}\n" for name in sorted(names)), "utf-8")
    (draft / _WRITTEN).replace(out / _WRITTEN)


def _recognized(out: Path, names: set[str]) -> set[str]:
    """Of files that no list has, the pages that bear our footer and the media that those show."""
    pages, stems = set(), set()
    for name in filter(_PAGE.fullmatch, names):
        text = (out / name).read_text(encoding="utf-8", errors="replace")
        if _FOOTER.search(text):
            pages.add(name)
            stems |= {Path(name).stem, *re.findall(rf"media/({_STEM})", text)}
    return pages | {name for name in names if (m := _MEDIUM.fullmatch(name)) and m[1] in stems}


def _files(folder: Path) -> set[str]:
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}
