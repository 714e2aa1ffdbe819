"""Gathers the samples of all inputs, and refuses a set that cannot be scored."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..._contract.errors import UsageError
from ..._contract.samples import Sample
from .. import media
from ..benchmark.predictions import Predictions
from . import records
from .folders import folder_samples, own_name
from .manifests import manifest_samples

_Input: TypeAlias = str | os.PathLike[str] | Sample | ArrayLike
Inputs: TypeAlias = _Input | Sequence[_Input] | Mapping[str, ArrayLike]
"""A path, a sample or a clip in memory; a list of those; or clips in memory by id."""


@attrs.frozen
class Selection:
    """Samples in input order, and the names of the inputs that they came from."""

    samples: list[Sample]
    sources: list[str]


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
            items[index] = Sample(f"clip_{index}", frames=item)
    return items


def _is_frame(item: object) -> bool:
    return getattr(item, "ndim", None) == 3 or hasattr(item, "getpixel")


def collect(
    inputs: Inputs,
    *,
    predictions: Path | str | None = None,
    needs_videos: bool = True,
) -> Selection:
    """Without `needs_videos`, a manifest's row may name no video."""
    items = as_list(inputs)
    if predictions is not None and not any(map(_is_manifest, items)):
        raise UsageError("--predictions finds the videos of a manifest, and no input is one.")
    folder = None if predictions is None else Predictions(Path(predictions))
    samples = [sample for item in items for sample in _samples(item, folder, needs_videos)]
    if not samples:
        raise UsageError("There is nothing to score: no input was given.")
    _refuse_repeats(samples)
    sources = [str(item) if isinstance(item, Path) else f"sample {item.id}" for item in items]
    return Selection(samples, sources + ([str(folder.root)] if folder else []))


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
    item: Path | Sample, predictions: Predictions | None, needs_videos: bool
) -> list[Sample]:
    if isinstance(item, Sample):
        if item.frames is not None:
            return [attrs.evolve(item, frames=_clip(item))]
        return [attrs.evolve(item, path=item.path and item.path.absolute())]
    try:
        if item.is_dir():
            samples = list(folder_samples(item))
        elif _is_manifest(item):
            samples = manifest_samples(item, predictions, needs_videos)
        elif not item.exists():
            raise UsageError(f"{item} does not exist.")
        elif media.is_video(item) or media.is_image(item):
            samples = [Sample(own_name(item), item)]
        else:
            raise UsageError(
                f"{item} is not a video ({' '.join(media.VIDEO_SUFFIXES)}), an image or a "
                f"manifest ({' '.join(records.SUFFIXES)})."
            )
    except OSError as error:
        raise UsageError(f"Cannot read {error.filename or item}: {error.strerror}.") from None
    if not samples:
        raise UsageError(f"There is nothing to score: {item} holds no videos or frames.")
    return samples


def _clip(sample: Sample) -> NDArray[np.uint8]:
    wanted = "time x height x width x RGB with dtype uint8"
    try:
        frames = np.asarray(sample.frames)
    except (TypeError, ValueError, RuntimeError) as error:
        raise UsageError(f"The frames of {sample.id} must be {wanted}: {error}") from None
    if frames.dtype != np.uint8 or frames.ndim != 4 or frames.shape[-1] != 3:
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
