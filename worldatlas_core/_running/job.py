"""`score`: one model's videos in, one run out."""

import contextlib
import platform
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from .._components import settings_of
from .._data import digest
from .._inputs import Inputs, Shard, as_list, check_bindings, collect, limited
from .._results import Row
from .._runs.reading import Run
from .._runs.writing import RunFolder, new_info
from .._samples import Sample
from .dispatching import run_tasks
from .measuring import Measurer
from .plans import Plan
from .preparing import configure, prepare
from .progress import Progress
from .scorer import Scorer, Task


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


def default_model(source: Path | str | Sample) -> str:
    """The name of a run that was given none."""
    if isinstance(source, Sample):
        return "model"
    path = Path(source).resolve()
    return (path.stem if path.is_file() else path.name) or "model"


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
