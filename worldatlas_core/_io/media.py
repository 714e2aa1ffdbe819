"""Tells videos, images and stray files apart, without loading a decoder."""

import re
from pathlib import Path

VIDEO_SUFFIXES = (
    *(".mp4", ".mov", ".avi", ".mkv", ".webm"),  # The benchmark's order of preference.
    *(".gif", ".m4v", ".mpg", ".mpeg", ".mts", ".m2ts", ".wmv", ".flv", ".ogv", ".y4m", ".apng"),
    ".ts",
)
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".bmp", ".tif", ".tiff")

_PACKET_START, _PACKET_BYTES = b"G", 188
"""Of an MPEG transport stream."""


def is_stray(path: Path) -> bool:
    """Whether it is hidden, or something that an archiver or file server left behind."""
    return path.name.startswith(".") or path.name in ("__MACOSX", "@eaDir")


def is_animated_image(path: Path) -> bool:
    """Whether a WebP or PNG file holds an animation, as image generators' front ends save."""
    if path.suffix.lower() not in (".webp", ".png") or not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(1024)
    return b"\0\0\0\x08acTL" in head or _webp_animation_flag(head)


def _webp_animation_flag(head: bytes) -> bool:
    return head[8:16] == b"WEBPVP8X" and len(head) > 20 and bool(head[20] & 0b10)


def is_video(path: Path) -> bool:
    if path.suffix.lower() == ".ts" and path.is_file():  # TypeScript shares the extension.
        with path.open("rb") as file:
            return file.read(2 * _PACKET_BYTES)[::_PACKET_BYTES] == 2 * _PACKET_START
    return path.suffix.lower() in VIDEO_SUFFIXES or is_animated_image(path)


def is_image(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES and not is_animated_image(path)


def natural_order(path: Path) -> tuple[list[str | int], str]:
    """A sort key that puts frame2 before frame10."""
    parts = re.split(r"(\d+)", path.name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path.name


def entries(folder: Path) -> list[Path]:
    """What a folder holds, in natural order and without strays."""
    return sorted((path for path in folder.iterdir() if not is_stray(path)), key=natural_order)
