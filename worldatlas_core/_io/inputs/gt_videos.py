"""Finds each sample's true video: in its field `gt_video`, or by its id in a folder."""

import os
from pathlib import Path

import attrs

from ..._contract.errors import UsageError
from ..._contract.samples import Sample
from ..benchmark.predictions import Predictions
from ..notices import some
from .selection import checked_clip

FIELD = "gt_video"


def has_gt_video(sample: Sample) -> bool:
    value = sample.fields.get(FIELD)
    return bool(value.strip()) if isinstance(value, str) else value is not None


def gt_video(sample: Sample) -> Sample:
    """The true video as a sample of its own, so that it is read as a prediction is."""
    value, name = sample.fields[FIELD], f"{FIELD} of {sample.id}"
    if isinstance(value, str | Path):
        return Sample(name, sample.file(FIELD))
    own = attrs.evolve(value, id=name) if isinstance(value, Sample) else Sample(name, frames=value)
    return own if own.frames is None else attrs.evolve(own, frames=checked_clip(own))


def with_gt_videos(samples: list[Sample], typed: Path | str) -> list[Sample]:
    """Give each sample that has no true video the one with its id in a folder."""
    root = Path(os.path.normpath(Path(typed).absolute()))
    if root.is_file() and len(samples) == 1:
        return [_with(samples[0], root)]
    if not root.is_dir():
        raise UsageError(f"--gt-videos {typed} is not a folder.")
    # A scan of the folder above has taken the true videos for predictions.
    outside = [s for s in samples if s.fields or not (s.path and s.path.is_relative_to(root))]
    samples = outside or samples
    folder = Predictions(root)
    found = [_with(sample, folder.find({}, sample.id, sample.suite)) for sample in samples]
    if not any(map(has_gt_video, found)):
        raise UsageError(
            f"--gt-videos {typed} has no video named like a prediction "
            f"({some([sample.id for sample in samples])}). Rename them, or pair them in a "
            f"manifest with the columns `prediction_path` and `{FIELD}`."
        )
    return found


def _with(sample: Sample, path: Path | None) -> Sample:
    """As a `Sample`, the path stays out of the row's fields, which are exported."""
    if path is None or has_gt_video(sample):
        return sample
    return attrs.evolve(sample, fields={**sample.fields, FIELD: Sample(sample.id, path)})
