"""Finds each sample's true video: in its field `gt_video`, or in a folder by id or case."""

import os
from collections.abc import Mapping
from pathlib import Path

import attrs

from ..._contract.errors import UsageError
from ..._contract.samples import Sample
from .. import cases
from ..benchmark.predictions import Predictions
from ..notices import log, some
from . import prompts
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


def with_gt_videos(samples: list[Sample], typed: Path | str, case: str | None) -> list[Sample]:
    """Give each sample that has no true video the one with its id, or else its case, in a folder.

    `case` is the pattern of `--case`, which finds the true videos' cases too.
    """
    root = Path(os.path.normpath(Path(typed).absolute()))
    if root.is_file() and len(samples) == 1:
        return [_with(samples[0], root)]
    if not root.is_dir():
        raise UsageError(f"--gt-videos {typed} is not a folder.")
    samples = [sample for sample in samples if not _was_scanned_in(root, sample)] or samples
    truths = Predictions(root).by_name
    by_key = dict(truths)
    for name, own in cases.matched(case, truths).items():
        if own not in truths:
            by_key[own] = by_key.get(own, []) + truths[name]
    named = cases.named_cases(sample.id for sample in samples)
    paths = {
        sample.id: _truth(sample, named[sample.id], by_key)
        for sample in samples
        if not has_gt_video(sample)
    }
    alone = [name for name, path in paths.items() if path is None]
    if len(alone) == len(samples):
        raise UsageError(
            f"--gt-videos {typed} has no video named like a prediction ({some(alone)}); it has "
            f"{some(list(truths)) or 'none'}. Say which part of the names they share with --case "
            f"REGEX, or pair them in a manifest with the columns `prediction_path` and `{FIELD}`."
        )
    if alone:
        log.warning("These predictions found no ground truth: %s.", some(alone))
    taken = set(paths.values())
    if len(paths) == len(samples) and (
        spare := [name for name, own in truths.items() if taken.isdisjoint(own)]
    ):
        log.warning("These ground-truth videos found no prediction: %s.", some(spare))
    return [_with(sample, paths.get(sample.id)) for sample in samples]


def with_own_truth(samples: list[Sample]) -> list[Sample]:
    """For videos of two panels, where no true video is named."""
    if any(map(has_gt_video, samples)):
        return samples
    return [
        attrs.evolve(one, fields={**one.fields, FIELD: one.path or one.frames}) for one in samples
    ]


def _was_scanned_in(root: Path, sample: Sample) -> bool:
    """A scan of the folder above takes the true videos for predictions."""
    listed = sample.fields.keys() - {prompts.FIELD, cases.FIELD}
    return not listed and sample.path is not None and sample.path.is_relative_to(root)


def _truth(sample: Sample, named: str, truths: Mapping[str, list[Path]]) -> Path | None:
    stem = cases.NUMBERED.fullmatch(named)  # A true video of that name shows that N is a seed.
    stated = cases.stated_in(sample.fields).case
    for key in filter(None, (sample.id, stated, named, stem and stem[1])):
        match truths.get(f"{sample.suite}/{key}") or truths.get(key):
            case [path]:
                return path
            case [*several]:
                raise UsageError(
                    f"The ground truth of {sample.id} is ambiguous: it could be "
                    f"{' or '.join(map(str, several[:2]))}. Keep one, or name it in the field "
                    f"`{FIELD}`."
                )
    return None


def _with(sample: Sample, path: Path | None) -> Sample:
    if path is None or has_gt_video(sample):
        return sample
    return attrs.evolve(sample, fields={**sample.fields, FIELD: path})
