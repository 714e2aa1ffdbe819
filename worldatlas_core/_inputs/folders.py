"""Finds the samples in a folder."""

import unicodedata
from collections.abc import Iterator
from pathlib import Path

from .. import _media
from .._samples import NO_SUITE, SUITES, Sample

OUTPUT_MARKER = ".worldatlas"
"""A folder that holds this file is our own output, such as a report with its previews."""


def find_media(folder: Path, _above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Yield the videos and the folders of frames in and below `folder`."""
    real = folder.resolve()
    if real in _above:  # A link back up the tree.
        return
    found: list[Path] = []
    image_count = 0
    for path in _media.entries(folder):
        if path.is_dir():
            if not (path / OUTPUT_MARKER).exists():
                found += find_media(path, _above | {real})
        elif _media.is_video(path):
            found.append(path)
        else:
            image_count += _media.is_image(path)
    # One picture is a stray thumbnail, unless it is all there is.
    is_clip = image_count > 1 or (image_count == 1 and not found and not _above)
    yield from [folder] if is_clip and all(path.is_dir() for path in found) else found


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
    for path in find_media(folder):
        parts = name_parts(path, folder) if path != folder else [own_name(folder)]
        leads = len(parts) > 1 and parts[0].lower() in SUITES
        suite = (parts.pop(0) if leads else folder.name).lower()
        yield Sample("/".join(parts), path, suite=suite if suite in SUITES else NO_SUITE)
