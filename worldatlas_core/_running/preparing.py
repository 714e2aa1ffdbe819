"""Before any sample is scored: a job's settings, and a plan for each of its metrics."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .._components import settings_of
from .._config import Config, Pipeline
from .._notices import log
from .._samples import Sample
from .plans import Plan, Setup, applies, set_up


def configure(
    metrics: Sequence[str] | str | None,
    profile: str | None,
    file: Path | str | None,
    settings: Mapping[str, Any] | None,
    workers: int | None,
) -> tuple[Config, list[Pipeline]]:
    """A job's settings, and the pipeline of each of its metrics."""
    overrides = {**(settings or {}), **({} if workers is None else {"run.workers": workers})}
    config = Config(profile, file, overrides)
    names = metrics.split(",") if isinstance(metrics, str) else metrics
    pipelines = [config.pipeline(metric) for metric in config.registry.select(names)]
    for pipeline in pipelines:
        config.report_unused(pipeline)
    return config, pipelines


def prepare(
    pipelines: Sequence[Pipeline], config: Config, samples: Sequence[Sample], *, remote: bool
) -> dict[str, Plan]:
    """Set each backend up, once, and say now what will not work or will be slow."""
    suites = {sample.suite for sample in samples}
    setups: list[tuple[Pipeline, Setup]] = []
    plans = {}
    for pipeline in pipelines:
        setup = next((s for other, s in setups if _same_backend(other, pipeline)), None)
        if setup is None and any(applies(pipeline.metric, suite) for suite in suites):
            setup = set_up(pipeline.backend, check=not remote)
            setups.append((pipeline, setup))
            title = f"{pipeline.metric.name} ({pipeline.backend.name})"
            if setup.problem:
                log.warning("%s cannot run: %s", title, setup.problem)
            elif setup.readiness and setup.readiness.notice:
                log.warning("%s: %s", title, setup.readiness.notice)
        plans[pipeline.metric.name] = Plan(pipeline, config.frames, setup or Setup(needed=False))
    return plans


def _same_backend(one: Pipeline, other: Pipeline) -> bool:
    return type(one.backend) is type(other.backend) and (
        settings_of(one.backend, operational=True) == settings_of(other.backend, operational=True)
    )
