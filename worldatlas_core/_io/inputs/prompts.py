"""Finds the prompts that generators and VBench keep beside their videos."""

import contextlib
import functools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path, PureWindowsPath

import attrs

from ..._contract.errors import UsageError
from ..._contract.samples import Sample
from ..cases import stated_in
from ..files import read_json, read_text
from ..folders import composed
from ..media import entries, is_video

FIELD = "prompt"

_SECTION = re.compile(r"\[Prompt\]\n(.*?)(?:\n\[[\w ]*Prompt\]\n|\Z)", re.DOTALL)
"""Cosmos Predict 2 adds the negative and the refined prompt under headings of their own."""
_LARGEST_BYTES = 16 << 20
"""A file that was only found is not read beyond this size: 50,000 long prompts fit."""


def is_prompt_map(item: object) -> bool:
    return isinstance(item, Path) and item.suffix.lower() == ".json" and item.is_file()


def read_map(path: Path) -> dict[str, str]:
    """VBench's JSON object from each video's file to its prompt."""
    content = read_json(path)
    if not (isinstance(content, dict) and all(isinstance(one, str) for one in content.values())):
        raise UsageError(
            f'{path} does not map videos to prompts, as in {{"a.mp4": "A cat"}}. A manifest is '
            "a .jsonl or .csv file."
        )
    return content


def maps_videos(path: Path) -> bool:
    """For a file that was not asked for by name, and may hold settings or a log."""
    if is_prompt_map(path) and path.stat().st_size <= _LARGEST_BYTES:
        with contextlib.suppress(UsageError):
            return any(is_video(Path(typed)) for typed in read_map(path))
    return False


class Prompts:
    """The maps that were given, and those and the files `NAME.txt` that lie beside videos."""

    def __init__(self, maps: Iterable[Path]) -> None:
        self._given = [(path, _by_name(read_map(path))) for path in maps]
        self._beside = functools.cache(_maps_in)
        self.used: set[Path] = set()

    def added_to(self, sample: Sample) -> Sample:
        if sample.path is None or stated_in(sample.fields).prompt:
            return sample
        found = dict(_looked_up(self._given, sample.path)) or self._nearby(sample.path)
        if len({" ".join(text.split()) for text in found.values()}) > 1:
            raise UsageError(
                f"{sample.id} has different prompts in {' and '.join(map(str, found))}. Keep one."
            )
        self.used.update(found)
        prompt = next(iter(found.values()), "").strip()
        return attrs.evolve(sample, fields={**sample.fields, FIELD: prompt}) if prompt else sample

    def check(self) -> None:
        if unused := [path for path, _ in self._given if path not in self.used]:
            raise UsageError(f"{unused[0]} has no prompt for any video that lacks one.")

    def _nearby(self, video: Path) -> dict[Path, str]:
        found = dict(_looked_up(self._beside(video.parent), video))
        own = video.with_name(f"{video.name if video.is_dir() else video.stem}.txt")
        if own.is_file() and own.stat().st_size <= _LARGEST_BYTES:
            text = read_text(own)
            found[own] = section[1] if (section := _SECTION.match(text)) else text
        return {path: text for path, text in found.items() if _is_words(text)}


_ByName = dict[str, list[tuple[tuple[str, ...], str]]]
"""For each file name, the parts of the paths that end in it, each with its prompt."""


def _by_name(content: dict[str, str]) -> _ByName:
    index: _ByName = {}
    for typed, prompt in content.items():
        if parts := PureWindowsPath(composed(typed)).parts:  # It takes both kinds of slash.
            index.setdefault(parts[-1], []).append((parts, prompt))
    return index


def _maps_in(folder: Path) -> list[tuple[Path, _ByName]]:
    paths = filter(maps_videos, entries(folder) if folder.is_dir() else ())
    return [(path, _by_name(read_map(path))) for path in paths]


def _looked_up(maps: Iterable[tuple[Path, _ByName]], video: Path) -> Iterator[tuple[Path, str]]:
    """The entry whose path ends most like the video's, since the videos may have moved."""
    own = Path(composed(str(video))).parts[::-1]
    for path, index in maps:
        alike: dict[int, set[str]] = {}
        for parts, prompt in index.get(own[0], ()):
            same = [a == b for a, b in zip(parts[::-1], own, strict=False)]
            alike.setdefault([*same, False].index(False), set()).add(prompt)
        if alike and len(best := alike[max(alike)]) > 1:
            raise UsageError(f"{path} has several prompts for a video named {video.name}.")
        if alike:
            yield path, best.pop()


def _is_words(text: str) -> bool:
    """Poses, scores and checksums are kept in such files too."""
    return sum(map(str.isalpha, text)) > sum(map(str.isdigit, text))
