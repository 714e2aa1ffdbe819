"""The worker: scores one sample with every metric of the job."""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import attrs
from numpy.typing import NDArray

from .. import _media
from .._data import digest
from .._errors import NotApplicable, SampleError, describe
from .._results import Result, Row
from .._samples import Sample
from . import machine
from .judging import judge, unmeasured
from .measuring import Measurement, Measurer, Order, UnreadableVideo
from .plans import Plan, applies

_COPIED_FIELDS = ("path", "style", "environment", "scene", "motion_category", "prompt_target")


@attrs.frozen
class Task:
    sample: Sample
    finished: str | None = None
    """The `input_fingerprint` of a row that need not be made again if it still holds."""


@attrs.frozen
class Outcome:
    row: Row | None
    """None if the finished row still holds."""
    arrays: Mapping[str, Mapping[str, NDArray[Any]]] = attrs.Factory(dict)
    """By metric and key."""
    notices: Sequence[str] = ()


@attrs.frozen
class _Wanted:
    """A metric that applies to the sample."""

    order: Order
    request: Any
    request_hash: str
    evidence_hash: str
    """With the video's hash, the cache key."""


@attrs.frozen
class Scorer:
    plans: Mapping[str, Plan]
    measurer: Measurer

    @property
    def wants_gpu(self) -> bool:
        return any(
            plan.setup.readiness.device != "cpu"
            if plan.setup.readiness
            else plan.pipeline.backend.official
            for plan in self.plans.values()
            if plan.setup.needed
        )

    def limit_threads(self, count: int) -> None:
        machine.limit_threads(count)
        self.measurer.threads = count

    def __call__(self, task: object, progress: Callable[[float], None]) -> Outcome:
        assert isinstance(task, Task)
        sample = task.sample
        wanted, settled = self._sort_out(sample)
        row = _describe(sample)
        try:
            row = attrs.evolve(row, video_sha256=_content_hash(sample))
            row = attrs.evolve(row, input_fingerprint=self._fingerprint(row, wanted, settled))
            if row.input_fingerprint == task.finished:
                return Outcome(None)
            keys = {n: digest([row.video_sha256, w.evidence_hash]) for n, w in wanted.items()}
            # Of metrics that share evidence, the first supplies the backend.
            orders = {keys[name]: wanted[name].order for name in reversed(wanted)}
            found = self.measurer.measure(sample, orders, progress)
        except (UnreadableVideo, NotApplicable) as error:
            return Outcome(self._without_video(row, settled, error))
        results, arrays = dict(settled), {}
        for name, item in wanted.items():
            results[name], arrays[name] = _conclude(item, found[keys[name]])
        videos = (entry[1] for entry in found.values() if isinstance(entry, tuple))
        metrics = {name: results[name] for name in self.plans}
        notices, self.measurer.notices = self.measurer.notices, []
        return Outcome(
            attrs.evolve(row, video=next(videos, None), metrics=metrics), arrays, notices
        )

    def lost(self, sample: Sample, cause: str) -> Row:
        """The row of a sample whose worker never answered."""
        return self._without_video(_describe(sample), self._sort_out(sample)[1], SampleError(cause))

    def _sort_out(self, sample: Sample) -> tuple[dict[str, _Wanted], dict[str, Result]]:
        """Tell the metrics that need evidence from those whose result is known without it."""
        wanted, settled = {}, {}
        for name, plan in self.plans.items():
            try:
                wanted[name] = _want(plan, sample)
            except Exception as error:
                settled[name] = unmeasured(plan, error)
        return wanted, settled

    def _fingerprint(
        self, row: Row, wanted: Mapping[str, _Wanted], settled: Mapping[str, Result]
    ) -> str:
        measured = {
            name: [item.evidence_hash, item.request_hash, item.order.plan.scoring_method]
            for name, item in wanted.items()
        }
        return digest([row, measured, settled])

    def _without_video(self, row: Row, settled: Mapping[str, Result], error: Exception) -> Row:
        metrics = {
            name: settled.get(name) or unmeasured(plan, error) for name, plan in self.plans.items()
        }
        cause = None if isinstance(error, NotApplicable) else describe(error)
        return attrs.evolve(row, error=cause, metrics=metrics)


def _want(plan: Plan, sample: Sample) -> _Wanted:
    pipeline = plan.pipeline
    if not applies(pipeline.metric, sample.suite):
        raise NotApplicable(f"{pipeline.metric.name} is not scored on the suite {sample.suite}")
    if sample.path and sample.path.is_file() and _media.is_image(sample.path):
        raise NotApplicable("a still image has no motion to measure")
    request = pipeline.policy.request(sample)
    inputs = pipeline.backend.inputs(sample)
    if plan.setup.problem:
        raise SampleError(plan.setup.problem)
    evidence_hash = digest([plan.evidence_method, inputs])
    return _Wanted(Order(plan, inputs), request, digest(request), evidence_hash)


def _conclude(item: _Wanted, found: Measurement) -> tuple[Result, Mapping[str, NDArray[Any]]]:
    plan = item.order.plan
    if isinstance(found, BaseException):
        return unmeasured(plan, found), {}
    try:
        return judge(plan, found[0], item.request, found[1])
    except Exception as error:
        return unmeasured(plan, error), {}


def _describe(sample: Sample) -> Row:
    """The part of a row that comes from the manifest."""
    copied: dict[str, Any] = {
        field: str(sample.fields[field])
        for field in _COPIED_FIELDS
        if sample.fields.get(field) is not None
    }
    with contextlib.suppress(SampleError):  # Only the report would miss it.
        if reference := sample.file("reference_path"):
            copied["reference_path"] = str(reference)
    video = str(sample.path) if sample.path else None
    return Row(sample_id=sample.id, suite=sample.suite, prediction_path=video, **copied)


def _content_hash(sample: Sample) -> str:
    if sample.frames is not None:
        return digest(sample.frames)
    try:
        if sample.path is None or not sample.path.exists():
            raise UnreadableVideo("missing prediction")
        if not (sample.path.is_file() or sample.path.is_dir()):
            raise UnreadableVideo("the video is not a regular file")
        return _media.content_sha256(sample.path)
    except OSError as error:
        raise UnreadableVideo(f"the file is unreadable: {error.strerror}") from None
