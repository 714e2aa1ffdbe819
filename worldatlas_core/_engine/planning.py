"""Before any sample is scored: a job's settings, and a plan for each of its metrics."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from .._contract.components import settings_of
from .._contract.errors import UsageError
from .._contract.samples import Sample
from .._contract.stages import Backend
from .._io.benchmark.suites import applies
from .._io.notices import log
from .plans import Plan, Setup, Supply, set_up
from .settings import Config, Instrument, Pipeline


@attrs.frozen
class Request:
    """What a job was asked to measure."""

    config: Config
    pipelines: Sequence[Pipeline]
    faults: Mapping[str, str]
    """Metrics that their plugin does not let run, each with the cause."""

    @property
    def needs_videos(self) -> bool:
        inherited = Backend.frames_without_video
        return all(type(one.backend).frames_without_video is inherited for one in self.pipelines)


def configure(
    metrics: Sequence[str] | str | None,
    profile: str | None,
    policies: str | None,
    file: Path | str | None,
    settings: Mapping[str, Any] | None,
    workers: int | None,
) -> Request:
    overrides = {**(settings or {}), **({} if workers is None else {"run.workers": workers})}
    config = Config(profile, file, overrides, policies)
    chosen = config.registry.select(metrics.split(",") if isinstance(metrics, str) else metrics)
    faults = {metric.name: fault for metric in chosen if (fault := config.fault(metric))}
    pipelines = [config.pipeline(metric) for metric in chosen if metric.name not in faults]
    if not pipelines:
        raise UsageError("\n".join(faults.values()))
    for name, fault in faults.items():
        log.warning("%s cannot run: %s", name, fault)
    config.report_unused(pipelines)
    names = [pipeline.metric.name for pipeline in pipelines]
    lacking = [name for name in names if "strict" not in config.registry.choices("policy", name)]
    if config.policies == "strict" and lacking:
        log.warning("These have no policy `strict`, and keep their own: %s.", ", ".join(lacking))
    return Request(config, pipelines, faults)


def prepare(request: Request, samples: Sequence[Sample], *, remote: bool) -> dict[str, Plan]:
    """Set each backend up, once, and say now what will not work or will be slow."""
    suites = {sample.suite for sample in samples}
    ready: list[Supply] = []

    def supply(instrument: Instrument, pipeline: Pipeline) -> Supply:
        backend, window = instrument.backend, request.config.frames
        for other in ready:
            if _alike(other.backend, backend):
                return Supply(attrs.evolve(instrument, backend=other.backend), window, other.setup)
        if not any(applies(pipeline.metric, suite) for suite in suites):
            return Supply(instrument, window, Setup(needed=False))
        setup = set_up(backend, check=not remote)
        title = f"{pipeline.metric.name} ({backend.name})"
        if setup.problem:
            log.warning("%s cannot run: %s", title, setup.problem)
        elif setup.readiness and setup.readiness.notice:
            log.warning("%s: %s", title, setup.readiness.notice)
        ready.append(Supply(instrument, window, setup))
        return ready[-1]

    return {
        one.metric.name: Plan(
            one,
            tuple(supply(instrument, one) for instrument in one.instruments),
            supply(one.motion, one) if one.motion else None,
        )
        for one in request.pipelines
    }


def _alike(one: Backend[Any], other: Backend[Any]) -> bool:
    return type(one) is type(other) and (
        settings_of(one, operational=True) == settings_of(other, operational=True)
    )
