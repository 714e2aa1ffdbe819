"""What can run on this machine, and whether backends that should agree do."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from .._contract.errors import UsageError, WorldAtlasError, describe
from .._contract.evidence import Evidence
from .._contract.samples import Sample
from .._contract.stages import Backend, Metric
from .._engine.settings import Config
from .._engine.stages.backend import Measurer, Need, gt_video_hash, video_hash
from .._io.notices import log


@attrs.frozen(kw_only=True)
class BackendStatus:
    """Whether a backend can run here. If not, `problem` has the cause and the remedy."""

    metric: str
    backend: str
    selected: bool
    """Whether `score` would use it under the same profile and settings."""
    device: str | None
    notice: str | None
    problem: str | None


@attrs.frozen(kw_only=True)
class Verification:
    """Two backends on one small clip."""

    metric: str
    raw: Mapping[str, float]
    """By backend. Empty if either could not run; `problem` then says why."""
    differences: Mapping[str, float] = attrs.Factory(dict)
    """The largest absolute difference in `raw` and in each array of the evidence."""
    tolerance: float
    problem: str | None = None

    @property
    def holds(self) -> bool:
        return self.problem is None and self.differences["raw"] <= self.tolerance


def _owners(config: Config, names: Sequence[str] | None) -> list[Metric]:
    """For each kind of evidence that these metrics, or else all, read, a metric that scores it."""
    registry, owners = config.registry, dict[str, Metric]()
    for metric in registry.select(names or ["all"]):
        if fault := config.fault(metric):
            log.warning("%s cannot run: %s", metric.name, fault)
            continue
        own, *others = (one.kind.name for one in config.plan(metric).evidence)
        owners.setdefault(own, registry.metrics.get(own, metric))
        owners |= {name: registry.metrics[name] for name in others if name in registry.metrics}
    return list(owners.values())


def _usual(config: Config) -> list[str]:
    return [metric.name for metric in config.registry.select(None)]


def doctor(
    *,
    metrics: Sequence[str] | None = None,
    profile: str | None = None,
    policies: str | None = None,
    config: Path | str | None = None,
    settings: Mapping[str, Any] | None = None,
) -> list[BackendStatus]:
    """Check every backend of the installed metrics. Nothing is downloaded."""
    configuration = Config(profile, config, settings, policies)
    wanted = {owner.name for owner in _owners(configuration, metrics or _usual(configuration))}
    statuses = []
    for metric in _owners(configuration, metrics):
        selected = configuration.plan(metric).backend.name
        for name in configuration.registry.choices("backend", metric.name):
            variant = configuration.with_settings({f"{metric.name}.backend": name})
            setup = variant.plan(metric).evidence[0].set_up(download=False)
            status = BackendStatus(
                metric=metric.name,
                backend=name,
                selected=name == selected and metric.name in wanted,
                device=setup.readiness.device if setup.readiness else None,
                notice=setup.readiness.notice if setup.readiness else None,
                problem=setup.problem,
            )
            statuses.append(status)
    return statuses


def fetch_weights(
    *,
    metrics: Sequence[str] | None = None,
    profile: str | None = None,
    config: Path | str | None = None,
    settings: Mapping[str, Any] | None = None,
) -> dict[str, list[Path] | str]:
    """Fetch the checkpoints of the chosen backends. Return, by metric, their paths or the error.

    Without a profile, the official backend is taken wherever the default one needs no weights.
    """
    fetched: dict[str, list[Path] | str] = {}
    for name in [profile] if profile else [None, "official"]:
        configuration = Config(name, config, settings)
        for metric in _owners(configuration, metrics or _usual(configuration)):
            if not fetched.get(metric.name):
                fetched[metric.name] = _fetch(configuration.plan(metric).backend)
    return fetched


def _fetch(backend: Backend[Any]) -> list[Path] | str:
    try:
        return [item.path for item in backend.checkpoints(download=True)]
    except Exception as error:
        return describe(error)


def verify_backends(
    *,
    metrics: Sequence[str] | None = None,
    config: Path | str | None = None,
    settings: Mapping[str, Any] | None = None,
) -> list[Verification]:
    """For each metric that has two backends that should agree, run both on a small clip."""
    configuration = Config(None, config, settings)
    chosen = [metric for metric in _owners(configuration, metrics) if metric.twins]
    if not chosen:
        raise UsageError("None of these metrics has two backends to verify against each other.")
    return [_verify(configuration, metric) for metric in chosen]


def _verify(config: Config, metric: Metric) -> Verification:
    assert metric.twins is not None
    names, tolerance = metric.twins.backends, metric.twins.tolerance
    try:
        (one, first), (other, second) = (_measure(config, metric, name) for name in names)
    except WorldAtlasError as error:
        return Verification(metric=metric.name, raw={}, tolerance=tolerance, problem=str(error))
    differences = {"raw": abs(one - other)}
    for name, values in attrs.asdict(first, recurse=False).items():
        if isinstance(values, np.ndarray):
            gaps = np.abs(values.astype(float) - getattr(second, name))
            differences[name] = float(gaps.max(initial=0))
    raw = dict(zip(names, (one, other), strict=True))
    return Verification(metric=metric.name, raw=raw, differences=differences, tolerance=tolerance)


def _measure(config: Config, metric: Metric, backend: str) -> tuple[float, Evidence]:
    from .rendered_clips import render_clip

    assert metric.twins is not None
    table = {**metric.twins.settings, "backend": backend, "policy": metric.policy}
    plan = config.with_settings({metric.name: table}).plan(metric)
    if (ready := plan.evidence[0].set_up()).problem:
        raise WorldAtlasError(f"{backend} cannot run: {ready.problem}")
    truth = {"gt_video": render_clip("frozen", frames=8)}
    sample = Sample("verification", frames=render_clip(frames=8), fields=truth)
    need = Need.of(ready, plan.backend.inputs(sample), video_hash(sample), gt_video_hash(sample))
    (found,) = Measurer(cache_bytes=0).measure(sample, [need], lambda _: None).values()
    if isinstance(found, BaseException):
        raise WorldAtlasError(f"{backend} failed: {describe(found)}")
    evidence, video = found
    raw = plan.policy.score(evidence, plan.policy.request(sample), video).raw
    assert isinstance(raw, int | float)
    return raw, evidence
