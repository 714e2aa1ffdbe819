"""What is settled before the first video: can a metric run, on which weights, is it official."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import attrs

from .._contract.components import Component, settings_of
from .._contract.errors import describe
from .._contract.results import Result, Status
from .._contract.samples import FrameWindow
from .._contract.stages import Backend, Checkpoint, Readiness
from .._io.files import weights_sha256
from .._io.plain_data import digest, to_json
from .settings import Instrument, Pipeline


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
        weights = {checkpoint.name: weights_sha256(checkpoint.path) for checkpoint in checkpoints}
    except Exception as error:
        return Setup(readiness=readiness, problem=describe(error))
    published = all(c.from_source or weights[c.name] in c.published_sha256 for c in checkpoints)
    return Setup(readiness=readiness, weights=weights, published=published)


def identity(component: Component) -> list[Any]:
    """All that a component's numbers depend on."""
    return [component.metric, component.name, component.version, settings_of(component)]


@attrs.frozen
class Supply:
    """An instrument that is set up to supply one kind of evidence."""

    instrument: Instrument
    window: FrameWindow
    setup: Setup

    @property
    def backend(self) -> Backend[Any]:
        return self.instrument.backend

    @functools.cached_property
    def method(self) -> str:
        """The part of the cache key that is the same for every sample."""
        stages = identity(self.instrument.preprocess), identity(self.backend)
        colours = ["OpenCV 4"] if self.backend.official else []
        return digest([*stages, self.setup.weights, self.window, *colours])


@attrs.frozen
class Plan:
    """A metric, ready to be applied to samples."""

    pipeline: Pipeline
    supplies: tuple[Supply, ...]
    """One for each of the pipeline's instruments."""
    motion: Supply | None = None

    @property
    def problem(self) -> str | None:
        return next(filter(None, (supply.setup.problem for supply in self.supplies)), None)

    @functools.cached_property
    def method(self) -> str:
        """All that a result depends on besides its sample."""
        stages = identity(self.pipeline.policy), identity(self.pipeline.normalization)
        return digest([*(supply.method for supply in self.supplies), [*stages, self.variant]])

    @functools.cached_property
    def variant(self) -> str:
        """Words that differ between any two plans whose raw values must not be pooled."""
        policy, window = self.pipeline.policy, self.supplies[0].window
        parts: list[Component] = [s.backend for s in self.supplies if not s.backend.official]
        parts += [] if policy.reference else [policy]
        words = [f"{part.name} {part.version}" for part in parts]
        changes = {k: v for s in self.supplies for k, v in s.instrument.changes.items()}
        changes |= self.pipeline.changes["policy"]
        if window != FrameWindow():
            changes["frames"] = attrs.asdict(window)
        words += [f"{key}={to_json(value)}" for key, value in sorted(changes.items())]
        for supply in self.supplies:
            if not (supply.setup.published or supply.instrument.published_weights):
                words.append(f"weights {digest(supply.setup.weights)[:12]}")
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
