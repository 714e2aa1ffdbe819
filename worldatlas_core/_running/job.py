"""`score`: one model's videos in, one run out."""

import contextlib
import logging
import platform
from collections.abc import Generator, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from .._components import settings_of
from .._config import Config, Pipeline
from .._data import digest
from .._executors import Executor, Job, Lost
from .._inputs import Inputs, Shard, as_list, check_bindings, collect, limited
from .._results import Row
from .._runs.reading import Run
from .._runs.writing import RunFolder, new_info
from .._samples import Sample
from .measuring import Measurer
from .plans import Plan, Setup, applies, set_up
from .progress import Progress
from .scorer import Outcome, Scorer, Task

log = logging.getLogger("worldatlas")


def score(
    inputs: Inputs,
    *,
    out: Path | str | None = None,
    model: str | None = None,
    metrics: Sequence[str] | str | None = None,
    profile: str | None = None,
    config: Path | str | None = None,
    settings: Mapping[str, Any] | None = None,
    camera_path: Sequence[str] | str | None = None,
    predictions: Path | str | None = None,
    limit: int | None = None,
    workers: int | None = None,
    shard: str | None = None,
    overwrite: bool = False,
    progress: bool = False,
) -> Run:
    """Score videos. The arguments are those of `worldatlas score`.

    `inputs` is a path, a `Sample`, or a clip in memory (time x height x width x RGB, uint8); a
    list of those; or a mapping from ids to clips. `settings` maps keys such as `frames.start` to
    values. A run folder is written, or resumed, only if `out` is given.

    Raises `UsageError` if the job cannot start. A sample that fails is a row with its cause.
    """
    configuration, pipelines = configure(metrics, profile, config, settings, workers)
    executor = configuration.executor()

    items = as_list(inputs)
    selection = collect(items, predictions=predictions, camera_path=camera_path)
    samples = limited(selection.samples, limit)
    job: dict[str, Any] = {"inputs": selection.sources, "limit": limit, "shard": None}
    if shard is not None:
        part = Shard.parse(shard)
        job |= {"shard": str(part), "sample_ids": [sample.id for sample in samples]}
        samples = part.take(samples)
    check_bindings(samples)

    named_by_out = out is not None and shard is None
    model = model or default_model(Path(str(out)) if named_by_out else predictions or items[0])
    info = new_info(
        model=model,
        job=job,
        profile=configuration.profile,
        frames=attrs.asdict(configuration.frames),
        settings={pipeline.metric.name: pipeline.settings() for pipeline in pipelines},
        calibration=configuration.calibration,
        execution=attrs.asdict(configuration.run) | settings_of(executor, operational=True),
        versions={"python": platform.python_version()}
        | {plugin.package: plugin.version for plugin in configuration.registry.plugins},
    )
    with contextlib.ExitStack() as stack:
        folder = None if out is None else stack.enter_context(RunFolder(Path(out), info, overwrite))
        plans = prepare(pipelines, configuration, samples, remote=executor.remote)
        info |= _record(plans)
        finished = folder.resume(info) if folder else {}
        logs = folder.path.absolute() / "logs" if folder else None
        scorer = Scorer(plans, Measurer(configuration.run.cache, logs))
        bar = stack.enter_context(Progress(len(samples), shown=progress))
        rows: dict[str, Row] = {}
        fingerprints = {sample_id: row.input_fingerprint for sample_id, row in finished.items()}
        tasks = [Task(sample, fingerprints.get(sample.id)) for sample in samples]
        outcomes = run_tasks(executor, configuration, scorer, tasks, bar)
        for index, outcome in stack.enter_context(contextlib.closing(outcomes)):
            sample = samples[index]
            if outcome.row is None:
                rows[sample.id] = finished[sample.id]
            else:
                rows[sample.id] = folder.add(outcome.row, outcome.arrays) if folder else outcome.row
        run = Run(
            model=model,
            rows=tuple(rows[sample.id] for sample in samples),
            folder=folder.path if folder else None,
            info=info,
        )
        if folder:
            folder.finish(run)
    return run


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


def default_model(source: Path | str | Sample) -> str:
    """The name of a run that was given none."""
    if isinstance(source, Sample):
        return "model"
    path = Path(source).resolve()
    return (path.stem if path.is_file() else path.name) or "model"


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


def _record(plans: Mapping[str, Plan]) -> dict[str, Any]:
    setups = {name: plan.setup for name, plan in plans.items()}
    return {
        "methods": {
            name: digest([plan.evidence_method, plan.scoring_method])
            for name, plan in plans.items()
            if plan.setup.needed and not plan.setup.problem
        },
        "device": {name: s.readiness and s.readiness.device for name, s in setups.items()},
        "weights": {name: dict(s.weights) for name, s in setups.items() if s.weights},
        "unavailable": {name: s.problem for name, s in setups.items() if s.problem},
    }


def run_tasks(
    executor: Executor, config: Config, scorer: Scorer, tasks: Sequence[Task], bar: Progress
) -> Generator[tuple[int, Outcome], None, None]:
    """Yield each task's index and outcome as it comes. Closing this stops the workers."""
    job = Job(
        worker=scorer,
        tasks=tasks,
        workers=config.run.workers,
        timeout=config.run.timeout,
        progress=bar.advance,
    )
    told: set[str] = set()
    answers: Iterator[tuple[int, object]] = executor.run(job)
    try:
        for index, outcome in answers:
            if isinstance(outcome, Lost):
                outcome = Outcome(scorer.lost(tasks[index].sample, outcome.cause))
            assert isinstance(outcome, Outcome)
            for notice in set(outcome.notices) - told:
                told.add(notice)
                log.warning("%s", notice)
            yield index, outcome
            bar.finish(index, reused=outcome.row is None)
    finally:
        if isinstance(answers, Generator):
            answers.close()
