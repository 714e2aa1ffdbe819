"""What is settled before the first video: a metric's components, and whether they can run."""

import contextlib
import functools
import uuid
from collections.abc import Mapping, Sequence
from typing import Any, Self

import attrs

from .._contract.components import Component, settings_of
from .._contract.errors import NotApplicable, describe
from .._contract.results import Result, Status
from .._contract.samples import FrameWindow, Sample
from .._contract.stages import (
    Aggregation,
    Backend,
    Kind,
    Metric,
    Normalization,
    PairedBackend,
    Policy,
    Preprocessor,
    Readiness,
)
from .._io.benchmark.suites import applies
from .._io.files import weights_sha256
from .._io.inputs.gt_videos import has_gt_video
from .._io.notices import log
from .._io.plain_data import digest, to_json

STAGES = ("preprocess", "backend", "policy", "normalization", "aggregation")

_THIS_PROCESS = uuid.uuid4()
_READER = "reader 2"
"""In the cache key, unless frames are read as stored. Change it when other frames are scored."""


def identity(component: Component) -> list[Any]:
    """All that a component's numbers depend on."""
    return [component.metric, component.name, component.version, settings_of(component)]


@attrs.frozen(kw_only=True)
class EvidencePlan:
    """How one kind of evidence is measured. `set_up` fills in the fields that have defaults."""

    kind: Kind
    window: FrameWindow
    as_stored: bool = False
    """Whether each stored frame is read once and whole, as the benchmark does."""
    preprocess: Preprocessor
    backend: Backend[Any]
    changes: Mapping[str, Any]
    """The settings that bear on the numbers and differ from their defaults."""
    published_weights: bool
    """The user's word that the checkpoints are the published ones."""

    is_set_up: bool = False
    readiness: Readiness | None = None
    """None if the backend will run elsewhere, and has not been asked."""
    weights: Mapping[str, str] = attrs.Factory(dict)
    """The SHA-256 of each checkpoint."""
    weights_bytes: int = 0
    unknown_weights: bool = False
    problem: str | None = None
    """Why the backend cannot run, with the remedy."""
    made_in: uuid.UUID = attrs.field(default=_THIS_PROCESS, eq=False)

    def set_up(self, *, download: bool = True, check: bool = True) -> Self:
        """Ask the backend for its device and its weights."""
        plan = attrs.evolve(self, is_set_up=True)
        try:
            plan = plan._placed() if check else plan
            files = self.backend.checkpoints(download=download)
            weights = {file.name: weights_sha256(file.path) for file in files}
            parts = (part for file in files for part in (file.path, *file.path.rglob("*")))
            size = sum(part.stat().st_size for part in parts if part.is_file())
        except Exception as error:
            return attrs.evolve(plan, problem=describe(error))
        known = all(one.from_source or weights[one.name] in one.published_sha256 for one in files)
        unknown = not (known or self.published_weights)
        return attrs.evolve(plan, weights=weights, weights_bytes=size, unknown_weights=unknown)

    def _placed(self) -> Self:
        readiness = self.backend.check()
        return attrs.evolve(self, readiness=readiness, backend=self.backend.on(readiness.device))

    @property
    def departures(self) -> dict[str, Any]:
        """The changes, without those that name what a default stands for here or on a CPU."""
        if not self.changes:
            return {}
        plain, own = type(self.backend)(), settings_of(self.backend)
        defaults = settings_of(plain)
        usual = [
            (key, value)
            for device in ("cpu", (self.readiness or Readiness()).device)
            for key, value in settings_of(plain.on(device)).items()
            if value != defaults[key]
        ]
        return {k: value for k, value in self.changes.items() if (k, own.get(k)) not in usual}

    @property
    def paired(self) -> bool:
        """Whether it reads the true video too."""
        return isinstance(self.backend, PairedBackend)

    @property
    def reading(self) -> tuple[str, bool]:
        """Plans that agree in this share one pass over a video."""
        return self.backend.colours, self.as_stored

    @functools.cached_property
    def method(self) -> str:
        """The part of the cache key that is the same for every sample."""
        backend = self.backend
        if self.is_set_up and self.readiness is None and self.made_in != _THIS_PROCESS:
            # Only a cluster's worker knows its device. If it has none, loading will say so.
            with contextlib.suppress(Exception):
                backend = self._placed().backend
        stages = identity(self.preprocess), identity(backend)
        colours = ["OpenCV 4"] if self.backend.colours == "opencv_4" else []
        window = self.window if self.paired else self.window.unpaired()
        reader = [] if self.as_stored and not self.paired else [_READER, self.as_stored]
        return digest([*stages, self.weights, window.table(), *colours, *reader])


@attrs.frozen(kw_only=True)
class MetricPlan:
    """All that leads from a video to one metric's number."""

    metric: Metric
    evidence: tuple[EvidencePlan, ...]
    """The metric's own, then that of its policy's `also_reads`."""
    borrows: bool
    """Whether its own evidence is that of another metric, whose results give the account of it."""
    motion: EvidencePlan | None
    """Set if the amount of motion stands beside the score."""
    policy: Policy[Any, Any]
    normalization: Normalization
    aggregation: Aggregation
    changes: Mapping[str, Mapping[str, Any]]
    """As for the evidence, for each of the three stages above."""
    has_reference: bool = False
    """Whether the job has real videos, without which a set metric does not apply."""

    @property
    def lacks_reference(self) -> bool:
        return self.metric.of_sets and not self.has_reference

    def for_real_videos(self) -> Self:
        """The same, on the frames that are taken of a ground truth."""
        evidence = (attrs.evolve(one, window=self.window.of_truth()) for one in self.evidence)
        return attrs.evolve(self, evidence=tuple(evidence))

    @property
    def preprocess(self) -> Preprocessor:
        return self.evidence[0].preprocess

    @property
    def backend(self) -> Backend[Any]:
        return self.evidence[0].backend

    @property
    def window(self) -> FrameWindow:
        return self.evidence[0].window

    @property
    def paired(self) -> bool:
        return any(one.paired for one in self.evidence)

    @property
    def problem(self) -> str | None:
        return next((one.problem for one in self.evidence if one.problem), None)

    @functools.cached_property
    def method(self) -> str:
        """All that a result depends on besides its sample."""
        stages = identity(self.policy), identity(self.normalization)
        return digest([*(one.method for one in self.evidence), [*stages, self.variant]])

    @functools.cached_property
    def variant(self) -> str:
        """Words that differ between any two plans whose raw values must not be pooled."""
        parts: list[Component] = [one.backend for one in self.evidence if not one.backend.official]
        parts += [] if self.policy.reference else [self.policy]
        words = [f"{part.name} {part.version}" for part in parts]
        changes = {key: value for one in self.evidence for key, value in one.departures.items()}
        changes |= self.changes["policy"]
        # A crop, or where a prediction's frames stand in its file, says only how it was saved.
        start = self.window.true_start if self.paired else self.window.start
        if (window := FrameWindow(start, self.window.stride, self.window.count)) != FrameWindow():
            changes["frames"] = window.table()
        words += [f"{key}={to_json(value)}" for key, value in sorted(changes.items())]
        words += [f"weights {digest(e.weights)[:12]}" for e in self.evidence if e.unknown_weights]
        return ", ".join(words)

    @property
    def official(self) -> bool:
        return not (self.variant or self.changes["normalization"] or self.window.crop)

    def settings(self) -> dict[str, Any]:
        """The metric's table in full."""
        table: dict[str, Any] = {stage: getattr(self, stage).name for stage in STAGES}
        for stage in STAGES:
            table |= settings_of(getattr(self, stage), operational=True)
        return table | {"published_weights": self.evidence[0].published_weights}

    def result(self, status: Status, **fields: Any) -> Result:
        return Result(
            backend=self.backend.name,
            policy=self.policy.name,
            normalization=self.normalization.name,
            variant=self.variant,
            eligibility_status=status,
            **{"details": {"warnings": []}, **fields},
        )


def set_up(
    plans: Mapping[str, MetricPlan], samples: Sequence[Sample], *, remote: bool
) -> dict[str, MetricPlan]:
    """Set up each backend that a sample needs, once. Say now what will not work or will be slow."""
    suites = {sample.suite for sample in samples}
    with_gt = any(map(has_gt_video, samples))
    ready: list[tuple[Backend[Any], EvidencePlan]] = []

    def once(wanted: EvidencePlan, metric: Metric) -> EvidencePlan:
        if alike := next((one for asked, one in ready if _alike(asked, wanted.backend)), None):
            return attrs.evolve(
                alike,
                preprocess=wanted.preprocess,
                changes=wanted.changes,
                as_stored=wanted.as_stored,
            )
        if not any(applies(metric, suite) for suite in suites) or (wanted.paired and not with_gt):
            return wanted
        if all(_declines(wanted.backend, sample) for sample in samples):
            return wanted
        plan = wanted.set_up(check=not remote)
        ready.append((wanted.backend, plan))
        if plan.problem:
            log.warning("%s (%s) cannot run: %s", metric.name, plan.backend.name, plan.problem)
        elif plan.readiness and plan.readiness.notice:
            log.warning("%s (%s): %s", metric.name, plan.backend.name, plan.readiness.notice)
        return plan

    return dict(plans) | {
        name: attrs.evolve(
            plan,
            evidence=tuple(once(one, plan.metric) for one in plan.evidence),
            motion=plan.motion and once(plan.motion, plan.metric),
        )
        for name, plan in plans.items()
        if not plan.lacks_reference
    }


def _declines(backend: Backend[Any], sample: Sample) -> bool:
    """Whether the sample lacks what it reads, such as a prompt. Other errors wait for its row."""
    try:
        backend.inputs(sample)
    except Exception as error:
        return isinstance(error, NotApplicable)
    return False


def _alike(one: Backend[Any], other: Backend[Any]) -> bool:
    return type(one) is type(other) and (
        settings_of(one, operational=True) == settings_of(other, operational=True)
    )
