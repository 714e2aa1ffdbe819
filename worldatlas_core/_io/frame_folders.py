"""Picks the one sequence of frames out of a folder of images, and puts it in order."""

import itertools
import re
from pathlib import Path

from .._contract.errors import SampleError
from .files import file_sha256
from .media import entries, is_image
from .plain_data import digest

_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_LOSSLESS_FIRST = (".png", ".tif", ".tiff", ".bmp", ".webp", ".jpg", ".jpeg")


def content_sha256(path: Path) -> str:
    """The hash of a video file, or of a folder's frames in order."""
    return digest(frame_files(path)) if path.is_dir() else file_sha256(path)


def frame_files(folder: Path) -> list[Path]:
    """The frames in order, or `SampleError` if the folder holds more than one sequence."""
    images = [path for path in entries(folder) if path.is_file() and is_image(path)]
    return _by_time(_one_format(_one_sequence(images)))


def _one_sequence(images: list[Path]) -> list[Path]:
    """Names of a sequence differ in their numbers alone, or else in their first number."""
    firsts = {path.stem: _NUMBER.search(path.stem) for path in images}
    leads = {(stem[: found.start()], found[0]) for stem, found in firsts.items() if found}
    if len(leads) == len(firsts) and len({prefix for prefix, _ in leads}) == 1:
        return images
    patterns: dict[str, list[Path]] = {}
    for path in images:
        patterns.setdefault(_NUMBER.sub("0", path.stem), []).append(path)
    sequences = [paths for paths in patterns.values() if len({path.stem for path in paths}) > 1]
    if len(sequences) > 1:
        raise _two_sequences(sequences[0][0], sequences[1][0])
    return sequences[0] if sequences else images


def _one_format(frames: list[Path]) -> list[Path]:
    """Of frames that were saved in several formats, those of the best format that has them all."""
    stems = {path.stem for path in frames}
    if len(stems) == len(frames):
        return frames
    for suffix in _LOSSLESS_FIRST:
        own = [path for path in frames if path.suffix.lower() == suffix]
        if len(own) == len(stems) == len({path.stem for path in own}):
            return own
    pairs = itertools.pairwise(sorted(frames, key=lambda path: path.stem))
    raise _two_sequences(*next(pair for pair in pairs if pair[0].stem == pair[1].stem))


def _by_time(frames: list[Path]) -> list[Path]:
    """Put 0.125 before 0.25. If that makes 1.1 and 1.10 equal, the point is no decimal point."""
    numbers = {path: tuple(map(float, _NUMBER.findall(path.stem))) for path in frames}
    patterns = {_NUMBER.sub("0", path.stem) for path in frames}
    timed = len(patterns) == 1 and len(set(numbers.values())) == len(frames)
    return sorted(frames, key=numbers.__getitem__) if timed else frames


def _two_sequences(one: Path, other: Path) -> SampleError:
    return SampleError(
        f"the folder holds two sequences of frames, such as {one.name} and {other.name}. "
        "Give each a folder of its own"
    )
