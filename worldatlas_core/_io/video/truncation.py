"""Tells a file that was cut short from one whose header merely overstates its frame count.

Demuxers end quietly at a cut, and counts and durations can be wrong in a whole file. The byte
lengths that a container declares for its own parts are exact.
"""

import io
from pathlib import Path
from typing import BinaryIO

_MATROSKA_SEGMENT = bytes.fromhex("18538067")
_UNKNOWN_RIFF_SIZE = 0xFFFFFFFF


def is_cut_short(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(128)
        size = file.seek(0, io.SEEK_END)
        if head[4:8] in (b"ftyp", b"moov", b"mdat", b"wide", b"free"):
            return _mp4_end(file, size) > size
        if head.startswith(b"RIFF"):
            return _riff_end(file) > size
        if head.startswith(bytes.fromhex("1a45dfa3")):
            return _matroska_end(head) > size
        if head.startswith(b"\x89PNG"):
            return _png_end(file) > size
        if head.startswith(b"GIF8"):
            return not _read_at(file, max(0, size - 64), 64).rstrip(b"\0\r\n ").endswith(b";")
    return False


def _read_at(file: BinaryIO, offset: int, count: int) -> bytes:
    file.seek(offset)
    return file.read(count)


def _mp4_end(file: BinaryIO, size: int) -> int:
    """Where the last box of media or of its index ends. Phones append data that is no box."""
    offset = end = 0
    while offset + 8 <= size:
        header = _read_at(file, offset, 16)
        length = int.from_bytes(header[:4])
        length = int.from_bytes(header[8:]) if length == 1 else length
        if length < 8:
            break
        offset += length
        if header[4:8] in (b"mdat", b"moov", b"moof"):
            end = offset
    return end


def _riff_end(file: BinaryIO) -> int:
    end = 0
    while (header := _read_at(file, end + end % 2, 8)).startswith(b"RIFF"):
        length = int.from_bytes(header[4:], "little")
        if length == _UNKNOWN_RIFF_SIZE:
            break
        end += end % 2 + 8 + length
    return end


def _png_end(file: BinaryIO) -> int:
    """Each chunk has a length, a name, its content and a checksum. The last is named IEND."""
    end = 8
    while (header := _read_at(file, end, 8))[4:].isalpha() and header[4:] != b"IEND":
        end += 12 + int.from_bytes(header[:4])
    return end + 12


def _matroska_end(head: bytes) -> int:
    before, _, rest = head.partition(_MATROSKA_SEGMENT)
    if not rest:
        return 0
    width = 9 - rest[0].bit_length()  # The leading zeros of a number give its width in bytes.
    unknown = (1 << 7 * width) - 1
    length = int.from_bytes(rest[:width]) & unknown
    return 0 if length == unknown else len(before) + len(_MATROSKA_SEGMENT) + width + length
