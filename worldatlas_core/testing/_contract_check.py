"""The contract check."""

import functools
import math
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from unittest import mock

import attrs
import cv2

from .._analysis.leaderboard import leaderboard
from .._contract.results import Result
from .._contract.samples import Sample
from .._contract.stages import Metric
from .._engine.job import score
from .._engine.settings import Config
from .._engine.stages import backend
from .._engine.stages.aggregate import aggregation_of, total
from .._io.benchmark.suites import SUITES, applies
from .._io.cache import EvidenceCache
from .._io.runs.features import KEY
from .._io.runs.run import Run, read_run
from .._tools.encoding import write_video
from .._tools.rendered_clips import render_clip

_ROUNDING = 0.1
"""Points out of 100. Some policies round the raw value that the leaderboard scores again."""


def check_metric(
    name: str, settings: Mapping[str, Any] | None = None, fields: Mapping[str, Any] | None = None
) -> None:
    """Score rendered clips with an installed metric; raise `AssertionError` at a broken promise.

    Its defaults must be valid. It must measure a clean and a frozen clip, score within 0..1, give
    the same result whatever was scored before and whether or not evidence is cached, notice changed
    frames, leave a still image `not_applicable`, fail on a broken file with a cause and no number,
    write rows that read back unchanged, and give the leaderboard the job's own total.

    `settings` are as for `score`. `fields` are manifest fields for every sample, such as a request;
    the clean clip follows `move_right`. Unless they name another, it is also the true video.
    """
    config = Config(overrides=settings)
    broken = [f"{one.package}: {one.error}" for one in config.registry.plugins if one.error]
    _require(bool(config.registry.find_metric(name)) or not broken, "a plugin is broken", *broken)
    (metric,) = config.registry.select([name])
    _require(not config.fault(metric), "its defaults are not valid", config.fault(metric))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        cache = functools.partial(EvidenceCache, folder / "cache")
        with mock.patch.object(backend, "EvidenceCache", cache):
            truth = {"gt_video": render_clip("clean")} if config.plan(metric).paired else {}
            check = _Check(config, metric, settings or {}, {**truth, **(fields or {})}, folder)
            check.results()
            check.shared_evidence()
            check.changed_frames()


@attrs.frozen
class _Check:
    config: Config
    metric: Metric
    settings: Mapping[str, Any]
    fields: Mapping[str, Any]
    folder: Path

    def score(self, samples: list[Sample], *others: str, cache: bool = False) -> Run:
        settings = {**self.settings, "run.cache": cache}
        out = tempfile.mkdtemp(dir=self.folder)
        real = render_clip("clean") if self.metric.of_sets else None
        metrics = [*others, self.metric.name]
        return score(samples, metrics=metrics, reference=real, settings=settings, out=out)

    def last(self, path: Path, *, cache: bool) -> Result:
        run = self.score([Sample("clean", path, fields=self.fields)], cache=cache)
        return _numbers(run.rows[0].metrics[self.metric.name])

    def results(self) -> None:
        metric, files = self.metric, _write_files(self.folder)
        samples = [Sample(key, path, fields=self.fields) for key, path in files.items()]
        run = self.score(samples, cache=True)
        results = {row.sample_id: row.metrics[metric.name] for row in run.rows}
        for key in ("frozen", "clean"):
            _require(results[key].measured, f"the {key} clip was not measured", results[key])
            scored = results[key].normalized
            in_range = scored is not None and 0 <= scored <= 1
            _require(in_range or not metric.scores, "the score is not in 0..1", results[key])
        for key, status in (("still", "not_applicable"), ("broken", "failed")):
            result = results[key]
            blank = result.raw is None and result.normalized is None and bool(result.error)
            holds = result.eligibility_status == status and blank
            _require(holds, f"a {key} file must be {status}, with a cause and no number", result)
        assert run.folder is not None
        _require(read_run(run.folder).rows == run.rows, "rows change in JSON", run.rows)
        for cache in (False, True):
            again = self.last(files["clean"], cache=cache)
            same = again == _numbers(results["clean"])
            _require(same, "the same clip gave two results", results["clean"], again)
        own = total(
            run, metric.name, run.rows, aggregation_of(run, metric.name, self.config.registry)
        )
        cells = leaderboard(run, settings=self.settings).cells
        for cell in cells if len(cells) == 1 else ():
            agree = own is not None and math.isclose(cell.score, own, abs_tol=_ROUNDING)
            _require(agree, "the job's total is not the leaderboard's", own, cell)

    def shared_evidence(self) -> None:
        """It must work beside the owner of its evidence, also on suites that only it serves."""
        if owner := self.config.registry.metrics.get(self.metric.evidence_from or ""):
            suites = sorted(SUITES, key=lambda suite: not applies(owner, suite))
            clean = self.folder / "clean.mp4"
            samples = [
                Sample(s, clean, suite=s, fields=self.fields) for s in (suites[0], suites[-1])
            ]
            for row in self.score(samples, owner.name).rows:
                result = row.metrics[self.metric.name]
                _require(result.eligibility_status != "failed", f"it fails on {row.suite}", result)

    def changed_frames(self) -> None:
        frames = self.folder / "frames"
        frames.mkdir()
        for clip in (render_clip("frozen"), render_clip("clean")):
            for number, frame in enumerate(clip):
                cv2.imencode(".png", frame[..., ::-1])[1].tofile(frames / f"{number}.png")
            cached = self.last(frames, cache=True)
        fresh = self.last(frames, cache=False)
        _require(cached == fresh, "changed frames gave a stale result", cached, fresh)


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
    details = {
        key: value
        for key, value in result.details.items()
        if key == KEY or not isinstance(value, str)
    }
    return attrs.evolve(result, details=details)


def _require(holds: bool, promise: str, *seen: object) -> None:
    if not holds:
        raise AssertionError("\n".join([promise, *map(repr, seen)]))
