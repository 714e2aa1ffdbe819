"""The worker: takes one sample through the stages, for every metric of the job."""

import contextlib
import functools
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import attrs

from .._contract.errors import NotApplicable, SampleError, describe
from .._contract.executors import Health
from .._contract.results import Result, Row
from .._contract.samples import Sample
from .._io import media
from .._io.benchmark.suites import applies
from .._io.plain_data import digest
from .._io.runs.records import manifest_row
from .plans import MetricPlan
from .stages.activity import of_the_truth
from .stages.backend import (
    MISSING,
    Measurer,
    Need,
    UnreadableVideo,
    gt_video_hash,
    video_hash,
)
from .stages.features import featured
from .stages.policy import Arrays, judge, unmeasured
from .videoless import stands_alone
from .workers import footprint, machine

_Wanted: TypeAlias = dict[str, tuple[Any, list[Need]]]
"""For each metric that is to be scored, its policy's request and the evidence that it needs."""


@attrs.frozen
class Task:
    sample: Sample
    finished: Mapping[str, str] = attrs.Factory(dict)
    """The fingerprint of each result that need not be made again if it still holds."""
    video_was_sought: bool = attrs.field(default=False, kw_only=True)
    """If so, a sample without a video has lost it, whatever other files it has."""
    log_folder: Path | None = attrs.field(default=None, kw_only=True)
    is_real: bool = attrs.field(default=False, kw_only=True)
    """Whether it is a video of the reference, which only set metrics read."""


@attrs.frozen
class Outcome:
    row: Row
    """It has every metric's fingerprint, and lacks the finished results that still hold."""
    arrays: Mapping[str, Arrays] = attrs.Factory(dict)
    notices: Sequence[str] = ()


@attrs.frozen
class Scorer:
    plans: Mapping[str, MetricPlan]
    measurer: Measurer
    faults: Mapping[str, str] = attrs.field(factory=dict, kw_only=True)
    """Metrics that have no plan, each with the cause."""

    def __call__(self, task: object, progress: Callable[[float], None]) -> Outcome:
        assert isinstance(task, Task)
        if task.is_real:
            return self._for_real_videos()(attrs.evolve(task, is_real=False), progress)
        self.measurer.log_folder = task.log_folder
        row, wanted = self._survey(task)
        every_need = [need for _, needs in wanted.values() for need in needs]
        try:
            found = self.measurer.measure(task.sample, every_need, progress)
        except (UnreadableVideo, NotApplicable) as error:
            return Outcome(self._failing(row, wanted, error))
        results, arrays = dict(row.metrics), dict[str, Arrays]()
        for name, (request, needs) in wanted.items():
            plan, own = self.plans[name], [found[need.key] for need in needs]
            if plan.metric.of_sets:
                results[name], arrays[name] = featured(plan, own[0]), {}
                continue
            truth = next((need.gt for need in needs if need.gt), None)
            results[name], arrays[name] = judge(plan, own, request, task.sample, truth)
        videos = (entry[1] for entry in found.values() if isinstance(entry, tuple))
        video = next(videos, None) if row.video_sha256 else None
        notices, self.measurer.notices = self.measurer.notices, []
        return Outcome(attrs.evolve(row, video=video, metrics=results), arrays, notices)

    def lost(self, task: Task, cause: str) -> Row:
        """The row of a sample whose worker never answered."""
        scorer = self._for_real_videos() if task.is_real else self
        return scorer._failing(*scorer._survey(task), SampleError(cause))

    def _for_real_videos(self) -> "Scorer":
        plans = {n: plan.for_real_videos() for n, plan in self.plans.items() if plan.metric.of_sets}
        return Scorer(plans, self.measurer)

    @property
    def wants_gpu(self) -> bool:
        used = [one for plan in self.plans.values() for one in plan.evidence if one.is_set_up]
        devices = [one.readiness.device for one in used if one.readiness]
        if devices:  # A card that the user chose by number must stay visible under that number.
            return set(devices) != {"cpu"} and not any(":" in device for device in devices)
        backends = (one.backend for one in used)
        return any(b.official if b.needs_gpu is None else b.needs_gpu for b in backends)

    @property
    def has_models(self) -> bool:
        return footprint.has_models(self.plans.values())

    @property
    def memory_bytes(self) -> int:
        return footprint.memory_bytes(self.plans.values())

    def health(self) -> Health:
        return self.measurer.models.health()

    def limit_threads(self, count: int) -> None:
        machine.limit_threads(count)
        self.measurer.threads = count

    def close(self) -> None:
        self.measurer.close()

    def _survey(self, task: Task) -> tuple[Row, _Wanted]:
        """The row with the results that need no evidence, and the metrics that need some."""
        sample, content, unreadable = task.sample, None, None
        try:
            content = video_hash(sample)
        except SampleError as error:
            unreadable = error
        absent = describe(unreadable) if unreadable else None if content else MISSING
        backends = (one.backend for plan in self.plans.values() for one in plan.evidence)
        alone = not (content or unreadable) and any(stands_alone(one, sample) for one in backends)
        gt = functools.cache(lambda: gt_video_hash(sample))
        wanted, prints = {}, {}
        results = {
            name: Result(backend="", eligibility_status="failed", error=fault)
            for name, fault in self.faults.items()
        }
        for name, plan in self.plans.items():
            try:
                request, needs = _read_sample(plan, sample, content, gt)
                if absent and (unreadable or any(map(_needs_video, needs))):
                    complete = alone and not task.video_was_sought
                    raise NotApplicable("there is no video") if complete else SampleError(absent)
                fixed = bool(plan.motion) and sample.asks_for_fixed
                prints[name] = digest([[need.key for need in needs], request, plan.method, fixed])
            except Exception as error:
                results[name] = unmeasured(plan, error)
                continue
            if prints[name] != task.finished.get(name):
                wanted[name] = request, needs
        row = manifest_row(sample)
        return attrs.evolve(
            row,
            input_fingerprint=digest([row, content, prints, results]),
            video_sha256=content,
            error=None if prints or alone else absent,
            metrics=results,
            fingerprints=prints,
        ), wanted

    def _failing(self, row: Row, wanted: _Wanted, error: Exception) -> Row:
        metrics = row.metrics | {name: unmeasured(self.plans[name], error) for name in wanted}
        cause = None if isinstance(error, NotApplicable) else describe(error)
        return attrs.evolve(row, error=cause, metrics=metrics)


def _read_sample(
    plan: MetricPlan, sample: Sample, content: str | None, gt: Callable[[], str]
) -> tuple[Any, list[Need]]:
    """The policy's request, and a need for each kind of evidence and then for the motions."""
    if not applies(plan.metric, sample.suite):
        raise NotApplicable(f"{plan.metric.name} is not scored on the suite {sample.suite}")
    if plan.lacks_reference:
        raise NotApplicable("it needs real videos, which `score --reference` takes")
    if content and sample.path and sample.path.is_file() and media.is_image(sample.path):
        raise NotApplicable("a still image has no motion to measure")
    truth = gt() if plan.paired else None
    request = plan.policy.request(sample)
    kinds = [*plan.evidence, *([plan.motion] if plan.motion and content else [])]
    if plan.motion and content:
        with contextlib.suppress(SampleError, NotApplicable):  # Only a paired metric needs it.
            truth = gt()
            kinds.append(of_the_truth(plan.motion))
    needs = [Need.of(one, one.backend.inputs(sample), content, truth, sample.fps) for one in kinds]
    if plan.problem:
        raise SampleError(plan.problem)
    return request, needs


def _needs_video(need: Need) -> bool:
    return not need.plan.backend.frames_without_video(need.inputs)
