"""The worker: scores one sample with every metric of the job."""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from .._contract.errors import NotApplicable, SampleError, describe
from .._contract.results import Result, Row
from .._contract.samples import Sample
from .._io import media
from .._io.benchmark.suites import ROW_FIELDS, applies
from .._io.frame_folders import content_sha256
from .._io.plain_data import digest, plain
from .judging import judge, unmeasured
from .measuring import MISSING, Measurement, Measurer, Order, UnreadableVideo
from .motion import with_motion
from .plans import Plan
from .workers import machine

_NOT_KEPT = {"sample_id", "suite", "prediction_path", "reference_path", *ROW_FIELDS}
_LONGEST_LIST = 32
"""Items of a manifest's list that a row repeats: a camera path, and not a pose for each frame."""


@attrs.frozen
class Task:
    sample: Sample
    finished: Mapping[str, str] = attrs.Factory(dict)
    """The fingerprint of each result that need not be made again if it still holds."""


@attrs.frozen
class Outcome:
    row: Row
    """It has every metric's fingerprint, and lacks the finished results that still hold."""
    arrays: Mapping[str, Mapping[str, NDArray[Any]]] = attrs.Factory(dict)
    """By metric and key."""
    notices: Sequence[str] = ()


@attrs.frozen
class _Wanted:
    """A metric that applies to the sample."""

    plan: Plan
    orders: Sequence[tuple[str, Order]]
    """Each with its cache key: those of the plan's supplies, then that of its motion."""
    request: Any
    fingerprint: str


@attrs.frozen
class Scorer:
    plans: Mapping[str, Plan]
    measurer: Measurer
    faults: Mapping[str, str] = attrs.field(factory=dict, kw_only=True)
    """Metrics that have no plan, each with the cause."""

    @property
    def wants_gpu(self) -> bool:
        supplies = [s for plan in self.plans.values() for s in plan.supplies if s.setup.needed]
        devices = [s.setup.readiness.device for s in supplies if s.setup.readiness]
        if devices:  # A card that the user chose by number must stay visible under that number.
            return set(devices) != {"cpu"} and not any(":" in device for device in devices)
        backends = (supply.backend for supply in supplies)
        return any(b.official if b.needs_gpu is None else b.needs_gpu for b in backends)

    def limit_threads(self, count: int) -> None:
        machine.limit_threads(count)
        self.measurer.threads = count

    def close(self) -> None:
        self.measurer.close()

    def __call__(self, task: object, progress: Callable[[float], None]) -> Outcome:
        assert isinstance(task, Task)
        sample = task.sample
        row, wanted = self._survey(task)
        orders = dict(order for item in wanted.values() for order in item.orders)

        def confirm() -> None:
            now = _content_hash(sample)
            if any(_key(now, order) != key for key, order in orders.items()):
                raise UnreadableVideo(
                    "the video or a file of its sample changed while it was being scored. "
                    "Run the command again once it is written"
                )

        try:
            found = self.measurer.measure(sample, orders, progress, confirm)
        except (UnreadableVideo, NotApplicable) as error:
            return Outcome(_failing(row, wanted, error))
        results, arrays = dict(row.metrics), {}
        for name, item in wanted.items():
            results[name], arrays[name] = _conclude(item, found, sample)
        videos = (entry[1] for entry in found.values() if isinstance(entry, tuple))
        video = next(videos, None) if row.video_sha256 else None
        notices, self.measurer.notices = self.measurer.notices, []
        return Outcome(attrs.evolve(row, video=video, metrics=results), arrays, notices)

    def lost(self, task: Task, cause: str) -> Row:
        """The row of a sample whose worker never answered."""
        return _failing(*self._survey(task), SampleError(cause))

    def _survey(self, task: Task) -> tuple[Row, dict[str, _Wanted]]:
        """The row with the results that need no evidence, and the metrics that need some."""
        sample, content, unreadable = task.sample, None, None
        try:
            content = _content_hash(sample)
        except SampleError as error:
            unreadable = error
        absent = describe(unreadable) if unreadable else None if content else MISSING
        wanted, prints = {}, {}
        results = {
            name: Result(backend="", eligibility_status="failed", error=fault)
            for name, fault in self.faults.items()
        }
        for name, plan in self.plans.items():
            try:
                item = _want(plan, sample, content)
                if absent and (unreadable or not _needs_no_video(item)):
                    raise SampleError(absent)
            except Exception as error:
                results[name] = unmeasured(plan, error)
                continue
            prints[name] = item.fingerprint
            if item.fingerprint != task.finished.get(name):
                wanted[name] = item
        row = _describe(sample)
        return attrs.evolve(
            row,
            input_fingerprint=digest([row, content, prints, results]),
            video_sha256=content,
            error=None if prints else absent,
            metrics=results,
            fingerprints=prints,
        ), wanted


def _want(plan: Plan, sample: Sample, content: str | None) -> _Wanted:
    metric = plan.pipeline.metric
    if not applies(metric, sample.suite):
        raise NotApplicable(f"{metric.name} is not scored on the suite {sample.suite}")
    if content and sample.path and sample.path.is_file() and media.is_image(sample.path):
        raise NotApplicable("a still image has no motion to measure")
    request = plan.pipeline.policy.request(sample)
    supplies = [*plan.supplies, *([plan.motion] if plan.motion and content else [])]
    orders = [Order(supply, supply.backend.inputs(sample)) for supply in supplies]
    if plan.problem:
        raise SampleError(plan.problem)
    keys = [_key(content, order) for order in orders]
    fixed = bool(plan.motion) and sample.asks_for_fixed
    fingerprint = digest([keys, request, plan.method, fixed])
    return _Wanted(plan, list(zip(keys, orders, strict=True)), request, fingerprint)


def _key(content: str | None, order: Order) -> str:
    return digest([content, digest([order.supply.method, order.inputs])])


def _needs_no_video(item: _Wanted) -> bool:
    return all(one.supply.backend.frames_without_video(one.inputs) for _, one in item.orders)


def _conclude(
    item: _Wanted, found: Mapping[str, Measurement], sample: Sample
) -> tuple[Result, Mapping[str, NDArray[Any]]]:
    plan, entries = item.plan, [found[key] for key, _ in item.orders]
    parts = []
    for entry in entries[: len(plan.supplies)]:
        if isinstance(entry, BaseException):
            return unmeasured(plan, entry), {}
        parts.append(entry)
    try:
        result, arrays = judge(plan, [part[0] for part in parts], item.request, parts[0][1])
    except Exception as error:
        return unmeasured(plan, error), {}
    for motion in entries[len(plan.supplies) :]:
        result = with_motion(result, motion, sample.asks_for_fixed)
    return result, arrays


def _failing(row: Row, wanted: Mapping[str, _Wanted], error: Exception) -> Row:
    metrics = row.metrics | {name: unmeasured(item.plan, error) for name, item in wanted.items()}
    cause = None if isinstance(error, NotApplicable) else describe(error)
    return attrs.evolve(row, error=cause, metrics=metrics)


def _describe(sample: Sample) -> Row:
    """The part of a row that comes from the manifest."""
    given = {name: value for name, value in sample.fields.items() if value is not None}
    copied: dict[str, Any] = {name: str(given[name]) for name in ROW_FIELDS if name in given}
    with contextlib.suppress(SampleError):  # Only the report would miss it.
        if reference := sample.file("reference_path"):
            copied["reference_path"] = str(reference)
    own = {name: v for name, v in given.items() if name not in _NOT_KEPT and _fits_a_cell(v)}
    video = str(sample.path) if sample.path else None
    return Row(
        sample_id=sample.id, suite=sample.suite, prediction_path=video, fields=plain(own), **copied
    )


def _fits_a_cell(value: object) -> bool:
    items = value if isinstance(value, list | tuple) else [value]
    simple = str | int | float | np.number | np.bool_ | Path
    return len(items) <= _LONGEST_LIST and all(isinstance(item, simple) for item in items)


def _content_hash(sample: Sample) -> str | None:
    """None if the sample names no video."""
    if sample.frames is not None:
        return digest(sample.frames)
    if sample.path is None:
        return None
    try:
        if not sample.path.exists():
            raise UnreadableVideo(MISSING)
        if not (sample.path.is_file() or sample.path.is_dir()):
            raise UnreadableVideo("the video is not a regular file")
        return content_sha256(sample.path)
    except OSError as error:
        raise UnreadableVideo(f"the file is unreadable: {error.strerror}") from None
