"""The contract check."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs
import cv2

from .._config import Config
from .._results import Result
from .._running.job import score
from .._runs.reading import read_run
from .._samples import Sample
from .._video import write_video
from ._clips import render_clip


def check_metric(
    name: str, settings: Mapping[str, Any] | None = None, fields: Mapping[str, Any] | None = None
) -> None:
    """Score rendered clips with an installed metric; raise `AssertionError` at a broken promise.

    It must measure a clean and a frozen clip, score within 0..1, give the same result whatever
    was scored before, leave a still image `not_applicable`, fail on a broken file with a cause and
    no number, and write rows that read back unchanged. `settings` are as for `score`. `fields` are
    manifest fields for every sample, such as a request; the clean clip follows `move_right`.
    """
    settings = {**(settings or {}), "run.cache": False}
    (metric,) = Config(overrides=settings).registry.select([name])
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        files = _write_files(folder)
        samples = [Sample(key, path, fields=fields or {}) for key, path in files.items()]
        run = score(samples, metrics=[name], settings=settings, out=folder / "run")
        results = {row.sample_id: row.metrics[metric.name] for row in run.rows}
        for key in ("frozen", "clean"):
            _require(results[key].measured, f"the {key} clip was not measured", results[key])
            scored = results[key].normalized
            in_range = scored is not None and 0 <= scored <= 1
            _require(in_range or not metric.ranked, "the score is not in 0..1", results[key])
        for key, status in (("still", "not_applicable"), ("broken", "failed")):
            result = results[key]
            blank = result.raw is None and result.normalized is None and bool(result.error)
            holds = result.eligibility_status == status and blank
            _require(holds, f"a {key} file must be {status}, with a cause and no number", result)
        _require(read_run(folder / "run").rows == run.rows, "rows change in JSON", run.rows)

        alone = score(samples[-1], metrics=[name], settings=settings, out=folder / "again")
        again = alone.rows[0].metrics[metric.name]
        same = _numbers(again) == _numbers(results["clean"])
        _require(same, "the same clip gave two results", results["clean"], again)


def _write_files(folder: Path) -> dict[str, Path]:
    clean = render_clip("clean")
    cv2.imencode(".png", clean[0])[1].tofile(folder / "still.png")
    (folder / "broken.mp4").write_bytes(b"not a video")
    return {
        "frozen": write_video(folder / "frozen.mp4", render_clip("frozen"), lossless=True),
        "still": folder / "still.png",
        "broken": folder / "broken.mp4",
        "clean": write_video(folder / "clean.mp4", clean),
    }


def _numbers(result: Result) -> Result:
    """The result without the text in `details`, which may name logs or temporary files."""
    details = {key: value for key, value in result.details.items() if not isinstance(value, str)}
    return attrs.evolve(result, details=details)


def _require(holds: bool, promise: str, *seen: object) -> None:
    if not holds:
        raise AssertionError("\n".join([promise, *map(repr, seen)]))
