"""Tells videos, images and stray files apart, without loading a decoder."""

import contextlib
import functools
import re
import warnings
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from .arrays import announced_clip

VIDEO_SUFFIXES = (
    *(".mp4", ".mov", ".avi", ".mkv", ".webm"),  # The benchmark's order of preference.
    *(".gif", ".m4v", ".mpg", ".mpeg", ".mts", ".m2ts", ".wmv", ".flv", ".ogv", ".y4m", ".apng"),
    ".ts",
)
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".bmp", ".tif", ".tiff")
MAX_PICTURE_BYTES = 200 * 2**20
"""An image or an animated WebP is read whole. A minute of 720p as WebP takes about 100 MB."""

_PACKET_START, _PACKET_BYTES = b"G", 188
"""Of an MPEG transport stream."""


def is_stray(path: Path) -> bool:
    """Whether it is hidden, or something that an archiver or file server left behind."""
    return path.name.startswith(".") or path.name in ("__MACOSX", "@eaDir")


def is_animated_image(path: Path) -> bool:
    """Whether a WebP or PNG file holds an animation, as image generators' front ends save.

    A WebP that cannot be opened may have been one. It counts, so that it fails with its cause.
    """
    if path.suffix.lower() not in (".webp", ".png") or not path.is_file():
        return False
    moves = _has_frames(path)
    return path.suffix.lower() == ".webp" if moves is None else moves


def is_frozen_animation(path: Path) -> bool:
    """Whether it is a still among animations of its format, as Pillow saves one that never moves.

    Stills that are numbered like each other, and like none of the animations, are a clip's frames.
    """
    if (suffix := path.suffix.lower()) not in (".webp", ".gif") or not path.is_file():
        return False
    return path.name in _frozen_in(path.parent, suffix, path.parent.stat().st_mtime_ns)


@functools.lru_cache(maxsize=8)
def _frozen_in(folder: Path, suffix: str, _changed: int) -> frozenset[str]:
    files = [one for one in entries(folder) if one.suffix.lower() == suffix and one.is_file()]
    patterns = {path: re.sub(r"\d+", "0", path.stem) for path in files}
    moves = {path: _has_frames(path) for path in files}
    moving = [path for path in files if moves[path]]
    shared, counts = {patterns[path] for path in moving}, Counter(patterns.values())
    return frozenset(
        path.name
        for path, pattern in patterns.items()
        if moving and moves[path] is False and (pattern in shared or counts[pattern] == 1)
    )


def _has_frames(path: Path) -> bool | None:
    """None if it cannot be opened."""
    from PIL import Image

    with contextlib.suppress(OSError, ValueError, Image.DecompressionBombError):
        if path.stat().st_size <= MAX_PICTURE_BYTES:
            with warnings.catch_warnings(action="ignore"), Image.open(path) as image:
                return bool(getattr(image, "is_animated", False))
    return None


def is_array(path: Path) -> bool:
    return path.suffix.lower() == ".npy"


def side_arrays(videos: Sequence[Path], has_frames: bool) -> set[Path]:
    """Those of one folder's videos that are arrays of something else, such as depth or masks.

    Beside other videos, only 8-bit RGB under a name of its own is a clip. Beside frames none is.
    """
    stems = {path.stem for path in videos if not is_array(path)}
    clips = {
        path: clip
        for path in filter(is_array, videos)
        if (clip := announced_clip(path)) is not None
    }
    pictures = {path for path, clip in clips.items() if clip.shape[3] == 3}
    if stems:
        pictures = {p for p in pictures if clips[p].dtype == "uint8" and p.stem not in stems}
    elif has_frames:
        pictures = set()
    return clips.keys() - pictures if stems or has_frames or pictures else set()


def is_video(path: Path) -> bool:
    if is_array(path):
        return path.is_file() and announced_clip(path) is not None
    if path.suffix.lower() == ".ts" and path.is_file():  # TypeScript shares the extension.
        with path.open("rb") as file:
            return file.read(2 * _PACKET_BYTES)[::_PACKET_BYTES] == 2 * _PACKET_START
    return (
        path.suffix.lower() in VIDEO_SUFFIXES
        or is_animated_image(path)
        or is_frozen_animation(path)
    )


def is_image(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES and not is_video(path)


def natural_order(named: Path | str) -> tuple[list[str | int], str]:
    """A sort key that puts frame2 before frame10."""
    name = named if isinstance(named, str) else named.name
    parts = re.split(r"(\d+)", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def entries(folder: Path) -> list[Path]:
    """What a folder holds, in natural order and without strays."""
    return sorted((path for path in folder.iterdir() if not is_stray(path)), key=natural_order)
