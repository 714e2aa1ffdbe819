"""Gathers the samples of all inputs, and refuses a set that cannot be scored."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..._contract.errors import UsageError
from ..._contract.samples import NO_SUITE, Sample, locate
from .. import frame_folders, media
from ..benchmark.predictions import Predictions
from ..benchmark.suites import SUITES, report_near_misses
from ..folders import find_media, name_parts, own_name
from ..notices import log, some
from . import records
from .manifests import VideoCheck, manifest_samples
from .prompts import Prompts, is_prompt_map, read_map

_Input: TypeAlias = str | os.PathLike[str] | Sample | ArrayLike
Inputs: TypeAlias = _Input | Sequence[_Input] | Mapping[str, ArrayLike]
"""A path, a sample or a clip in memory; a list of those; or clips in memory by id."""

NUMBERED = "clip_"
"""Starts the id of a clip in memory that was given none."""


def as_list(inputs: Inputs) -> list[Path | Sample]:
    """Each input as an absolute path or a sample. Clips in memory without an id are numbered."""
    items: list[Any]
    if isinstance(inputs, Mapping):
        items = [Sample(str(name), frames=frames) for name, frames in inputs.items()]
    elif isinstance(inputs, list | tuple) and not (inputs and _is_frame(inputs[0])):
        items = list(inputs)
    else:
        items = [inputs]
    for index, item in enumerate(items):
        if isinstance(item, str | os.PathLike):
            items[index] = Path(os.path.normpath(Path(item).absolute()))
        elif not isinstance(item, Sample):
            items[index] = Sample(f"{NUMBERED}{index}", frames=item)
    return items


def _is_frame(item: object) -> bool:
    return getattr(item, "ndim", None) == 3 or hasattr(item, "getpixel")


def collect(
    inputs: Inputs,
    *,
    predictions: Path | str | None = None,
    needs_video: VideoCheck = lambda sample: True,
) -> tuple[list[Sample], list[str]]:
    """The samples in order, and the names of the inputs that they came from."""
    items = as_list(inputs)
    if predictions is not None and not any(map(_is_manifest, items)):
        raise UsageError("--predictions finds the videos of a manifest, and no input is one.")
    folder = None if predictions is None else Predictions(Path(predictions))
    maps = [item for item in items if isinstance(item, Path) and is_prompt_map(item)]
    listed = (locate(typed, path.parent) for path in maps for typed in read_map(path))
    prompts, passed_over = Prompts(maps), list[Path]()
    samples = [
        prompts.added_to(sample)
        for item in [item for item in items if item not in maps] or listed
        for sample in _samples(item, folder, needs_video, passed_over)
    ]
    prompts.check()
    if skipped := [path.name for path in passed_over if path not in prompts.used]:
        what = f"{len(skipped)} file{'s' * (len(skipped) > 1)}"
        log.warning("Skipped %s, being non-videos or second copies: %s.", what, some(skipped))
    if not samples:
        raise UsageError("There is nothing to score: no input was given.")
    _refuse_repeats(samples)
    sources = [str(item) if isinstance(item, Path) else f"sample {item.id}" for item in items]
    return samples, sources + ([str(folder.root)] if folder else [])


def requesting(samples: list[Sample], camera_path: Sequence[str] | str | None) -> list[Sample]:
    """Give `camera_path` to each sample that has none of its own."""
    return [
        attrs.evolve(sample, fields={**sample.fields, "camera_path": camera_path})
        if camera_path and not sample.items("camera_path")
        else sample
        for sample in samples
    ]


def _is_manifest(item: Path | Sample) -> bool:
    return isinstance(item, Path) and item.suffix.lower() in records.SUFFIXES and item.is_file()


def _samples(
    item: Path | Sample,
    predictions: Predictions | None,
    needs_video: VideoCheck,
    passed_over: list[Path],
) -> list[Sample]:
    if isinstance(item, Sample):
        fields = {name: one for name, one in item.fields.items() if not records.is_nan(one)}
        item = attrs.evolve(item, fields=fields)
        if item.frames is not None:
            return [attrs.evolve(item, frames=checked_clip(item))]
        if item.path is None:
            needs_video(item)  # It may object. Otherwise the sample's row says what is missing.
        return [attrs.evolve(item, path=item.path and item.path.absolute())]
    try:
        if item.is_dir():
            samples = list(_folder_samples(item, passed_over))
        elif _is_manifest(item):
            samples = manifest_samples(item, predictions, needs_video)
        elif not frame_folders.exists(item):
            raise UsageError(f"{item} does not exist.")
        elif frame_folders.is_pattern(item) or media.is_video(item) or media.is_image(item):
            samples = [Sample(own_name(item), item)]
        else:
            raise UsageError(
                f"{item} is not a video ({' '.join(media.VIDEO_SUFFIXES)}), an image or a "
                f"manifest ({' '.join(records.SUFFIXES)})."
            )
    except OSError as error:
        raise UsageError(f"Cannot read {error.filename or item}: {error.strerror}.") from None
    if not samples:
        raise UsageError(f"There is nothing to score: {item} contains no videos or frames.")
    return samples


def checked_clip(sample: Sample) -> NDArray[np.uint8]:
    wanted = "time x height x width x RGB with dtype uint8"
    try:
        frames = np.asarray(sample.frames)
    except (TypeError, ValueError, RuntimeError) as error:
        raise UsageError(f"The frames of {sample.id} must be {wanted}: {error}") from None
    diverged = frames.dtype.kind == "f" and not np.isfinite(frames).all()  # It fails alone.
    if not (frames.dtype == np.uint8 or diverged) or frames.ndim != 4 or frames.shape[-1] != 3:
        raise UsageError(
            f"The frames of {sample.id} must be {wanted}, not {frames.shape} with dtype "
            f"{frames.dtype}. `worldatlas_core.as_clips` converts what a model emits."
        )
    return frames


def _refuse_repeats(samples: list[Sample]) -> None:
    seen: dict[str, Sample] = {}
    for sample in samples:
        if (first := seen.get(sample.id)) is not None:
            where = f" ({first.path} and {sample.path})" if first.path and sample.path else ""
            raise UsageError(
                f"The sample id `{sample.id}` is repeated{where}. One run is one model: score "
                "the two apart, or give them their own ids in a manifest."
            )
        seen[sample.id] = sample


def _folder_samples(folder: Path, passed_over: list[Path]) -> Iterator[Sample]:
    parents = {folder.name}
    for path in find_media(folder, passed_over):
        parts = name_parts(path, folder)
        parents.update(parts[:-1][:1])
        leads = len(parts) > 1 and parts[0].lower() in SUITES
        suite = (parts.pop(0) if leads else folder.name).lower()
        yield Sample("/".join(parts), path, suite=suite if suite in SUITES else NO_SUITE)
    report_near_misses(name.lower() for name in parents)
