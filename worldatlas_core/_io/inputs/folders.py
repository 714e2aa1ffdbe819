"""Finds the samples in a folder."""

import contextlib
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from ..._contract.errors import SampleError
from ..._contract.samples import NO_SUITE, Sample
from .. import media
from ..benchmark.suites import SUITES, report_near_misses
from ..frame_folders import frame_files
from ..notices import log, some

OUTPUT_MARKER = ".worldatlas"
"""A folder that holds this file is our own output, such as a report with its previews."""


_WITH_SOUND = "-audio"
"""ComfyUI saves a generation twice: without sound, and with this ending."""


def find_media(
    folder: Path, passed_over: list[Path], _above: frozenset[Path] = frozenset()
) -> Iterator[Path]:
    """Yield the videos and the folders of frames in and below `folder`, and list the rest."""
    real = folder.resolve()
    if real in _above:  # A link back up the tree.
        return
    found: list[Path] = []
    files = []
    for path in media.entries(folder):
        if path.is_dir():
            if not (path / OUTPUT_MARKER).exists():
                found += find_media(path, passed_over, _above | {real})
        else:
            files.append(path)
            found += [path] if media.is_video(path) else []
    twins = {path.with_name(path.stem + _WITH_SOUND) for path in found if path.parent == folder}
    found = [path for path in found if path.is_dir() or path.with_suffix("") not in twins]
    image_count = sum(map(media.is_image, files))
    # One picture is a stray thumbnail, unless it is all there is.
    is_clip = image_count > 1 or (image_count == 1 and not found and not _above)
    if is_clip and all(path.is_dir() for path in found):
        passed_over += found
        with contextlib.suppress(SampleError):  # Its row will have the cause.
            passed_over += sorted(set(files) - set(frame_files(folder)))
        yield folder
    else:
        passed_over += sorted(set(files) - set(found))
        yield from found


def name_parts(path: Path, root: Path) -> list[str]:
    """The path below `root` without its extension, spelled the same on every system."""
    named = path if path.is_dir() else path.with_suffix("")
    return [composed(part) for part in named.relative_to(root).parts]


def own_name(path: Path) -> str:
    """The id of a video or a folder of frames that is named directly."""
    return composed(path.resolve().name if path.is_dir() else path.stem)


def composed(name: str) -> str:
    """macOS stores an accent apart from its letter; the id must not depend on that."""
    return unicodedata.normalize("NFC", name)


def folder_samples(folder: Path) -> Iterator[Sample]:
    passed_over: list[Path] = []
    parents = {folder.name}
    for path in find_media(folder, passed_over):
        parts = name_parts(path, folder) if path != folder else [own_name(folder)]
        parents.update(parts[:-1][:1])
        leads = len(parts) > 1 and parts[0].lower() in SUITES
        suite = (parts.pop(0) if leads else folder.name).lower()
        yield Sample("/".join(parts), path, suite=suite if suite in SUITES else NO_SUITE)
    report_near_misses(name.lower() for name in parents)
    if passed_over:
        log.warning(
            "Passed over %d file%s in %s, as no video or as a second copy of one: %s.",
            *(len(passed_over), "s" * (len(passed_over) > 1), folder),
            some([str(path.relative_to(folder)) for path in passed_over]),
        )
