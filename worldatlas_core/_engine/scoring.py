"""`score`: one model's videos in, one run out."""

import contextlib
import platform
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from .._contract.components import settings_of
from .._contract.results import Row
from .._contract.samples import Sample
from .._io.benchmark.predictions import check_bindings
from .._io.inputs.selection import Inputs, as_list, collect, requesting
from .._io.inputs.subsets import Shard, limited
from .._io.notices import log, some
from .._io.plain_data import plain, to_json
from .._io.progress import Progress
from .._io.runs.run import Run
from .._io.runs.run_folder import RunFolder, new_info
from .measuring import Measurer
from .planning import configure, prepare
from .plans import Plan
from .resuming import outlives, refuse_mixing, updated, with_survivors
from .scorer import Scorer, Task
from .workers.dispatching import run_tasks


def score(
    inputs: Inputs,
    *,
    out: Path | str | None = None,
    model: str | None = None,
    metrics: Sequence[str] | str | None = None,
    profile: str | None = None,
    policies: str | None = None,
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
    request = configure(metrics, profile, policies, config, settings, workers)
    configuration = request.config
    executor = configuration.executor()

    items = as_list(inputs)
    selection = collect(items, predictions=predictions, needs_videos=request.needs_videos)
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
        policies=configuration.policies,
        frames=attrs.asdict(configuration.frames),
        settings={pipeline.metric.name: pipeline.settings() for pipeline in request.pipelines}
        | {name: {} for name in request.faults},
        calibration=configuration.calibration,
        execution=attrs.asdict(configuration.run) | settings_of(executor, operational=True),
        versions={"python": platform.python_version()}
        | {plugin.package: plugin.version for plugin in configuration.registry.plugins},
    )
    with contextlib.ExitStack() as stack:
        folder = None if out is None else stack.enter_context(RunFolder(Path(out), info, overwrite))
        if folder and camera_path is None:
            camera_path = folder.earlier_info().get("job", {}).get("camera_path")
            if camera_path:
                log.warning("The run keeps its --camera-path: %s.", to_json(camera_path))
        info["job"] |= {"camera_path": plain(camera_path)} if camera_path else {}
        samples = requesting(samples, camera_path)
        plans = prepare(request, samples, remote=executor.remote)
        info |= _record(plans, request.faults)
        info, earlier = folder.resume(info) if folder else (info, {})
        refuse_mixing(earlier, samples, plans)
        logs = folder.path.absolute() / "logs" if folder else None
        scorer = Scorer(plans, Measurer(configuration.run.cache, logs), faults=request.faults)
        bar = stack.enter_context(Progress(len(samples), shown=progress))
        tasks = [
            Task(one, folder.reusable(earlier[one.id]) if folder and one.id in earlier else {})
            for one in samples
        ]
        rows: dict[str, Row] = {}
        outcomes = run_tasks(executor, configuration, scorer, tasks, bar)
        for _, outcome in stack.enter_context(contextlib.closing(outcomes)):
            old = earlier.get(outcome.row.sample_id)
            if not outlives(old, outcome.row):
                row = updated(old, outcome.row, info["settings"])
                if folder and (outcome.arrays or row != old):
                    row = folder.add(row, outcome.arrays)
                rows[row.sample_id] = row
        whole = with_survivors(rows, [sample.id for sample in samples], earlier, plans)
        run = Run(model=model, rows=tuple(whole), info=info)
        run = folder.finish(run) if folder else run
    for remark in _remarks(run):
        log.warning("%s", remark)
    return run


def default_model(source: Path | str | Sample) -> str:
    """The name of a run that was given none."""
    if isinstance(source, Sample):
        return "model"
    path = Path(source).resolve()
    return (path.stem if path.is_file() else path.name) or "model"


def _record(plans: Mapping[str, Plan], faults: Mapping[str, str]) -> dict[str, Any]:
    setups = {name: plan.supplies[0].setup for name, plan in plans.items()}
    weights = {
        name: {key: sha for one in plan.supplies for key, sha in one.setup.weights.items()}
        for name, plan in plans.items()
    }
    return {
        "methods": {n: p.method for n, p in plans.items() if setups[n].needed and not p.problem},
        "device": {name: s.readiness and s.readiness.device for name, s in setups.items()},
        "weights": {name: hashes for name, hashes in weights.items() if hashes},
        "unavailable": {**faults, **{n: plan.problem for n, plan in plans.items() if plan.problem}},
    }


def _remarks(run: Run) -> Iterator[str]:
    """What the user should know of the run as a whole."""
    videos = [row.video for row in run.rows if row.video]
    kinds = {
        "sizes": Counter(f"{video.width}x{video.height}" for video in videos),
        "frame rates": Counter(f"{video.fps:.3g} fps" for video in videos if video.fps),
    }
    for what, counts in kinds.items():
        if len(counts) > 1:
            listed = some([f"{count} at {kind}" for kind, count in counts.most_common()])
            yield (
                f"The videos have different {what} ({listed}). Scores depend on that, so compare "
                "this run only with one that has the same mix."
            )
    results = (result for row in run.rows for result in row.metrics.values())
    yield from dict.fromkeys(sentence for result in results for sentence in result.advice)
