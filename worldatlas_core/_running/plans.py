"""What is settled before the first video: can a metric run, on which weights, is it official."""

from collections.abc import Mapping, Sequence
from typing import Any

import attrs

from .._components import Component, settings_of
from .._config import FrameWindow, Pipeline
from .._data import digest, to_json
from .._errors import describe
from .._files import file_sha256
from .._results import Result, Status
from .._samples import SUITES
from .._stages import Backend, Checkpoint, Metric, Readiness


@attrs.frozen(kw_only=True)
class Setup:
    """A backend's state on this machine. If it cannot run, `problem` has the cause and remedy."""

    readiness: Readiness | None = None
    """None if the backend will run elsewhere, and has not been asked."""
    weights: Mapping[str, str] = attrs.Factory(dict)
    """The SHA-256 of each checkpoint."""
    published: bool = True
    problem: str | None = None
    needed: bool = True
    """False if no sample's suite has the metric, so that nothing was looked up."""


def set_up(backend: Backend[Any], *, download: bool = True, check: bool = True) -> Setup:
    readiness = None
    try:
        readiness = backend.check() if check else None
        checkpoints: Sequence[Checkpoint] = backend.checkpoints(download=download)
        weights = {checkpoint.name: file_sha256(checkpoint.path) for checkpoint in checkpoints}
    except Exception as error:
        return Setup(readiness=readiness, problem=describe(error))
    published = all(c.from_source or weights[c.name] in c.published_sha256 for c in checkpoints)
    return Setup(readiness=readiness, weights=weights, published=published)


def applies(metric: Metric, suite: str) -> bool:
    return metric.suites is None or suite not in SUITES or suite in metric.suites


def identity(component: Component) -> list[Any]:
    """All that a component's numbers depend on."""
    return [component.metric, component.name, component.version, settings_of(component)]


@attrs.frozen
class Plan:
    """A metric, ready to be applied to samples."""

    pipeline: Pipeline
    window: FrameWindow
    setup: Setup

    @property
    def evidence_method(self) -> str:
        """The part of the cache key that is the same for every sample."""
        stages = identity(self.pipeline.preprocess), identity(self.pipeline.backend)
        return digest([*stages, self.setup.weights, self.window])

    @property
    def scoring_method(self) -> list[Any]:
        """What a row depends on besides its evidence and its request."""
        pipeline = self.pipeline
        return [identity(pipeline.policy), identity(pipeline.normalization), self.variant]

    @property
    def variant(self) -> str:
        """Words that differ between any two plans whose raw values must not be pooled."""
        pipeline = self.pipeline
        words = [
            f"{component.name} {component.version}"
            for component, is_standard in [
                (pipeline.backend, pipeline.backend.official),
                (pipeline.policy, pipeline.policy.reference),
            ]
            if not is_standard
        ]
        changes = {
            key: value
            for stage in ("preprocess", "backend", "policy")
            for key, value in pipeline.changes[stage].items()
        }
        if self.window != FrameWindow():
            changes["frames"] = attrs.asdict(self.window)
        words += [f"{key}={to_json(value)}" for key, value in sorted(changes.items())]
        if not (self.setup.published or pipeline.published_weights):
            words.append(f"weights {digest(self.setup.weights)[:12]}")
        return ", ".join(words)

    @property
    def official(self) -> bool:
        return not self.variant and not self.pipeline.changes["normalization"]

    def result(self, status: Status, **fields: Any) -> Result:
        return Result(
            backend=self.pipeline.backend.name,
            policy=self.pipeline.policy.name,
            normalization=self.pipeline.normalization.name,
            variant=self.variant,
            eligibility_status=status,
            **{"details": {"warnings": []}, **fields},
        )
