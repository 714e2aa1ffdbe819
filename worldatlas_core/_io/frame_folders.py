"""Finds the clips in a folder of images, and puts the frames of each in order.

A clip that shares its folder is named by a pattern with one star, such as `images/a_003_*`.
"""

import itertools
import os
import re
from pathlib import Path

from .._contract.errors import SampleError
from .files import file_sha256
from .media import is_image, is_stray, natural_order
from .plain_data import digest

_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_LOSSLESS_FIRST = (".png", ".tif", ".tiff", ".bmp", ".webp", ".jpg", ".jpeg")
_NAMES_A_CLIP = re.compile(r"(cam|camera|view|sample|seed|clip|video|rank)[\W_]?$", re.IGNORECASE)
"""A number after such a word does not count frames, even if it is the last."""


def is_pattern(path: Path) -> bool:
    return path.name.count("*") == 1 and not path.exists()


def is_sequence(path: Path) -> bool:
    """Whether it is a folder or a pattern, and so not one file."""
    return path.is_dir() or is_pattern(path)


def exists(path: Path) -> bool:
    """`Path.exists`, which for a pattern means that it matches an image."""
    return path.parent.is_dir() and bool(_images(path)) if is_pattern(path) else path.exists()


def content_sha256(path: Path) -> str:
    """The hash of a video file, or of a sequence's frames in order."""
    return digest(frame_files(path)) if is_sequence(path) else file_sha256(path)


def frame_files(sequence: Path) -> list[Path]:
    """The frames of a folder or a pattern in order, or `SampleError` if they are not one clip."""
    frames, *others = clips(sequence).items()
    if others:
        raise SampleError(
            f"the frames belong to {len(others) + 1} clips. Name one, as in {frames[0].name}, "
            "or score the folder itself"
        )
    return frames[1]


def clips(sequence: Path) -> dict[Path, list[Path]]:
    """The frames of each clip in order, under the folder or the pattern that names the clip."""
    groups = _by_clip(_one_sequence(_images(sequence)))
    folder = sequence.parent if is_pattern(sequence) else sequence
    return {
        folder / name if name else sequence: _by_time(_one_format(frames))
        for name, frames in groups.items()
    }


def _images(sequence: Path) -> list[Path]:
    folder, wanted = (sequence.parent, sequence.name) if is_pattern(sequence) else (sequence, "*")
    matches = re.compile(".*".join(map(re.escape, wanted.split("*"))) + r"(\.\w+)?", re.DOTALL)
    with os.scandir(folder) as entries:  # A test set's folder has 100,000 of them.
        files = [Path(one) for one in entries if matches.fullmatch(one.name) and one.is_file()]
    return sorted((one for one in files if is_image(one) and not is_stray(one)), key=natural_order)


def _by_clip(frames: list[Path]) -> dict[str, list[Path]]:
    """The frames by pattern, if their counter starts again when another number changes."""
    whole = {"": frames}
    numbers = [list(_NUMBER.finditer(path.stem)) for path in frames]
    if len({_NUMBER.sub("0", path.stem) for path in frames}) != 1:
        return whole
    varying = [column for column in zip(*numbers, strict=True) if len({n[0] for n in column}) > 1]
    if len(varying) < 2:
        return whole
    counters = [c for c in varying if not _NAMES_A_CLIP.search(c[0].string[: c[0].start()])]
    groups: dict[str, dict[Path, float]] = {}
    for path, found in zip(frames, (counters or varying)[-1], strict=True):
        pattern = f"{path.stem[: found.start()]}*{path.stem[found.end() :]}"
        groups.setdefault(pattern, {})[path] = float(found[0])
    counts = [set(group.values()) for group in groups.values()]
    restarts = max(map(len, counts)) > 1 and len(set().union(*counts)) < sum(map(len, counts))
    # The milliseconds of a clock start again too, but at any value, and they skip.
    is_counter = len({min(one) for one in counts}) == 1 or all(
        max(one) - min(one) + 1 == len(one) for one in counts
    )
    return {name: list(one) for name, one in groups.items()} if restarts and is_counter else whole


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
        f"the folder contains two sequences of frames, such as {one.name} and {other.name}. "
        "Give each a folder of its own"
    )
