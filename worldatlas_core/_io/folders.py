"""Finds the videos in a folder, and names them."""

import contextlib
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from .._contract.errors import SampleError
from . import media
from .frame_folders import clips, frame_files, is_pattern, is_sequence

OUTPUT_MARKER = ".worldatlas"
"""A folder that holds this file is our own output, such as a report with its previews."""


_COMPANION = re.compile(r"(.+)-audio|.+_(?:control|mask)_(?:edge|vis|depth|seg)")
"""ComfyUI saves a generation again with sound. Cosmos Transfer saves its control videos and masks,
even where it withholds the generation."""


def find_media(
    folder: Path, passed_over: list[Path], _above: frozenset[Path] = frozenset()
) -> Iterator[Path]:
    """Yield the videos and the sequences of frames in and below `folder`, and list the rest."""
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
    image_count = sum(map(media.is_image, files))
    aside = media.side_arrays([p for p in found if p.parent == folder], image_count > 1)
    found = [path for path in found if path not in aside]
    stems = {p.stem for p in found if p.parent == folder and not _COMPANION.fullmatch(p.stem)}
    found = [path for path in found if path.parent != folder or not _is_companion(path, stems)]
    # One picture is a stray thumbnail, unless it is all there is.
    is_clip = image_count > 1 or (image_count == 1 and not found and not _above)
    if is_clip and all(map(is_sequence, found)):
        own = {folder: files}
        with contextlib.suppress(SampleError):  # Its row will have the cause.
            own = clips(folder)
        passed_over += [*found, *sorted(set(files).difference(*own.values()))]
        yield from own
    else:
        passed_over += sorted(set(files) - set(found))
        yield from found


def has_videos(folder: Path) -> bool:
    """Whether there is more than loose pictures, such as the plots in a folder of logs."""
    return any(not is_sequence(path) or _is_numbered(path) for path in find_media(folder, []))


def _is_numbered(sequence: Path) -> bool:
    try:
        return sum(bool(re.search(r"\d", path.stem)) for path in frame_files(sequence)) > 1
    except SampleError:  # Its row will have the cause.
        return True


def _is_companion(path: Path, stems: set[str]) -> bool:
    match = _COMPANION.fullmatch(path.stem)
    return bool(match and not is_sequence(path) and (match[1] in stems if match[1] else stems))


def name_parts(path: Path, root: Path) -> list[str]:
    """The path below `root` without its extension, spelled the same on every system."""
    return [*map(composed, path.relative_to(root).parts[:-1]), own_name(path, follow=path == root)]


def own_name(path: Path, *, follow: bool = True) -> str:
    """The id of a video or a sequence of frames. A folder may be a link to `follow`."""
    if is_pattern(path):
        name = path.stem if path.suffix.lower() in media.IMAGE_SUFFIXES else path.name
        return composed(re.sub(r"^\*[-_. ]*|[-_. ]*\*", "", name) or path.parent.name)
    return composed((path.resolve() if follow else path).name if path.is_dir() else path.stem)


def composed(name: str) -> str:
    """macOS stores an accent apart from its letter; the id must not depend on that."""
    return unicodedata.normalize("NFC", name)
