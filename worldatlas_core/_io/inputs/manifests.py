"""Turns a manifest's records into samples."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

from ..._contract.errors import UsageError
from ..._contract.samples import NO_SUITE, Sample, locate
from ..benchmark.predictions import Predictions
from ..benchmark.suites import report_near_misses, standard_suite
from ..folders import composed, own_name
from ..notices import log
from .records import read_records

MAX_SAMPLES = 200_000

VideoCheck: TypeAlias = Callable[[Sample], bool]
"""Says whether a sample that names no video needs one."""


def manifest_samples(
    path: Path, predictions: Predictions | None, needs_video: VideoCheck
) -> list[Sample]:
    samples: list[Sample] = []
    for line, record in read_records(path):
        if len(samples) == MAX_SAMPLES:
            raise UsageError(f"{path} exceeds the limit of {MAX_SAMPLES:,} samples.")
        try:
            samples.append(_sample(record, path.parent, predictions, needs_video))
        except ValueError as error:
            raise UsageError(f"{path}, line {line}: {error}.") from None
    report_near_misses(sample.suite for sample in samples)
    own_paths = sum("prediction_path" in sample.fields for sample in samples)
    if predictions and own_paths:
        message = f"{own_paths} samples of {path} have a `prediction_path`, which overrides"
        if own_paths == len(samples):
            raise UsageError(f"All {message} --predictions. Remove the one or the other.")
        log.warning("%s --predictions.", message)
    return samples


def _sample(
    record: dict[str, Any], folder: Path, predictions: Predictions | None, needs_video: VideoCheck
) -> Sample:
    sample_id, typed_path = _text(record, "sample_id"), _text(record, "prediction_path")
    suite = _text(record, "suite") or NO_SUITE
    suite = standard_suite(suite) or suite
    video: Path | None = None
    if typed_path:
        video = locate(typed_path, folder)
        sample_id = sample_id or own_name(video)
    elif not sample_id:
        raise ValueError("a sample needs a `prediction_path`, or a `sample_id` with --predictions")
    elif predictions:
        video = predictions.find(record, _text(record, "prediction_stem") or sample_id, suite)
    sample = Sample(composed(sample_id), video, suite=suite, fields=record, folder=folder)
    if not (video or predictions) and needs_video(sample):
        raise ValueError(
            f"`{sample_id}` has no `prediction_path`. Add one, or name the folder of videos "
            "with --predictions"
        )
    return sample


def _text(record: dict[str, Any], field: str) -> str:
    value = record.get(field, "")
    if isinstance(value, bool) or not isinstance(value, str | int) or "\0" in str(value):
        raise ValueError(f"`{field}` must be text, not {value!r}")
    return str(value)
