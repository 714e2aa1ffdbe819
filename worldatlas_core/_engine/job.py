"""`score`: a model's videos in, a run out. Several models can share one job's workers."""

import contextlib
import platform
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from .._contract.components import settings_of
from .._contract.executors import Executor, Job, Lost
from .._contract.samples import Sample, VideoInfo
from .._io.benchmark.predictions import check_bindings
from .._io.cases import with_cases
from .._io.inputs.gt_videos import has_gt_video, with_gt_videos, with_own_truth
from .._io.inputs.manifests import VideoCheck
from .._io.inputs.selection import Inputs, as_list, collect, requesting
from .._io.inputs.subsets import Shard, limited
from .._io.notices import log, some
from .._io.plain_data import to_json
from .._io.progress import Progress
from .._io.runs.run import Run
from .._io.runs.run_folder import RunFolder, earlier_info, new_info
from .forecast import announce_duration
from .plans import MetricPlan, set_up
from .resuming import OpenRun
from .sample import Outcome, Scorer, Task
from .sets.reference import Reference
from .settings import Config, Workers
from .stages.aggregate import best_seed
from .stages.backend import Measurer
from .videoless import video_check

UNNAMED = "model"

_TRAITS: Mapping[str, tuple[str, Callable[[VideoInfo], str | None]]] = {
    "size": ("sizes", lambda video: f"{video.width}x{video.height}"),
    "rate": ("frame rates", lambda video: f"{video.fps:.3g} fps" if video.fps else None),
}
"""Words of `Policy.depends_on`, each with its plural and a video's value."""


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
    gt_videos: Path | str | None = None,
    case: str | None = None,
    reference: Inputs | None = None,
    limit: int | None = None,
    workers: Workers = None,
    shard: str | None = None,
    overwrite: bool = False,
    progress: bool = False,
) -> Run:
    """Score videos. The arguments are those of `worldatlas score`.

    `inputs` is a path, a `Sample`, or a clip in memory (time x height x width x RGB, uint8); a
    list of those; or a mapping from ids to clips. `settings` maps keys such as `frames.start` to
    values. A run folder is written, or resumed, only if `out` is given. The job runs in this
    process, unless `workers` is a number or "auto", which is the command's default.

    Raises `UsageError` if the job cannot start. A sample that fails is a row with its cause.
    """
    configuration = Config(profile, config, settings, policies, workers)
    items, folder = as_list(inputs), None if out is None else Path(out)
    source = folder if folder and shard is None else predictions or next(iter(items), Path())
    only = Model(model or default_model(source), items, predictions, folder)
    options = Options(
        metrics, camera_path, gt_videos, case, limit, shard, overwrite, progress, reference
    )
    return score_models([only], configuration, options)[0]


@attrs.frozen
class Model:
    """Where one model's videos are, and where its run goes."""

    name: str
    inputs: Sequence[Path | Sample]
    predictions: Path | str | None
    out: Path | None


@attrs.frozen
class Options:
    """The arguments of `score` that hold for every model, and are not settings."""

    metrics: Sequence[str] | str | None
    camera_path: Sequence[str] | str | None
    gt_videos: Path | str | None
    case: str | None
    limit: int | None
    shard: str | None
    overwrite: bool
    progress: bool
    reference: Inputs | None = None


def score_models(models: Sequence[Model], config: Config, options: Options) -> list[Run]:
    """Check every model's job, and then score them all with one set of workers."""
    needs_video, executor = video_check(config, options.metrics), config.executor()
    jobs = [_gather(model, options, needs_video) for model in models]
    if config.frames.crop and config.frames.gt_crop:
        jobs = [(s if "gt_videos" in job else with_own_truth(s), job) for s, job in jobs]
    with_gt = any(has_gt_video(sample) for samples, _ in jobs for sample in samples)
    plans, faults = config.plans(options.metrics, with_gt=with_gt)
    resumed = [model.out for model in models if model.out and not options.overwrite]
    unsharded = [sample for samples, _ in jobs for sample in samples]
    reference = Reference(options.reference, unsharded, plans, resumed, options.shard)
    if options.shard is not None:  # Only now, so that all shards have the same metrics.
        part = Shard.parse(options.shard)
        jobs = [
            (part.take(whole), job | {"shard": str(part), "sample_ids": [s.id for s in whole]})
            for whole, job in jobs
        ]
    everything = [sample for samples, _ in jobs for sample in samples]
    check_bindings(everything)
    with contextlib.ExitStack() as stack:
        folders = []
        for model, (_, job) in zip(models, jobs, strict=True):
            info = _info(model.name, job, config, executor, plans, faults)
            folder = RunFolder(model.out, info, options.overwrite) if model.out else None
            folders.append((folder and stack.enter_context(folder), info))
        plans = set_up(reference.enabling(plans), everything, remote=executor.remote)
        runs = [
            OpenRun(
                folder, info | _record(plans, faults), samples, plans, reference, config.registry
            )
            for (folder, info), (samples, _) in zip(folders, jobs, strict=True)
        ]
        work: list[tuple[Reference | OpenRun, Task]]
        work = [(reference, task) for task in reference.tasks(folders[0][0])]
        work += [
            (run, task)
            for run, model in zip(runs, models, strict=True)
            for task in run.tasks(video_was_sought=model.predictions is not None)
        ]
        announce_duration(plans, [task for _, task in work])
        scorer = Scorer(plans, Measurer(config.run.cache_bytes), faults=faults)
        bar = stack.enter_context(Progress(len(work), shown=options.progress))
        outcomes = run_tasks(executor, config, scorer, [task for _, task in work], bar)
        for index, outcome in stack.enter_context(contextlib.closing(outcomes)):
            work[index][0].add(outcome)
        finished = [run.finish() for run in runs]
    for run in finished:
        for remark in _remarks(run, plans):
            log.warning("%s", remark)
    return finished


def _gather(
    model: Model, options: Options, needs_video: VideoCheck
) -> tuple[list[Sample], dict[str, Any]]:
    """A model's samples, and the entry `job` of its `run.json`."""
    samples, sources = collect(model.inputs, predictions=model.predictions, needs_video=needs_video)
    job: dict[str, Any] = {"inputs": sources, "limit": options.limit, "shard": None}
    resumed = earlier_info(model.out).get("job", {}) if model.out and not options.overwrite else {}
    gt_videos = options.gt_videos and Path(options.gt_videos).absolute()
    kept = {"camera_path": options.camera_path, "gt_videos": gt_videos, "case": options.case}
    for key, value in kept.items():
        if value is None and (value := resumed.get(key)):
            log.warning("The run keeps its --%s: %s.", key.replace("_", "-"), to_json(value))
        job |= {key: value} if value else {}
    if "case" in job:
        samples = with_cases(samples, job["case"])
    if "gt_videos" in job:
        samples = with_gt_videos(samples, job["gt_videos"], job.get("case"))
    return limited(requesting(samples, job.get("camera_path")), options.limit), job


def _info(
    model: str,
    job: Mapping[str, Any],
    config: Config,
    executor: Executor,
    plans: Mapping[str, MetricPlan],
    faults: Mapping[str, str],
) -> dict[str, Any]:
    return new_info(
        model=model,
        job=job,
        profile=config.profile,
        policies=config.policies,
        frames=config.frames.table(),
        settings={name: plan.settings() | best_seed(plan, config) for name, plan in plans.items()}
        | {name: {} for name in faults},
        calibration=config.calibration,
        execution=attrs.asdict(config.run) | settings_of(executor, operational=True),
        versions={"python": platform.python_version()}
        | {plugin.package: plugin.version for plugin in config.registry.plugins},
    )


def run_tasks(
    executor: Executor, config: Config, scorer: Scorer, tasks: Sequence[Task], bar: Progress
) -> Generator[tuple[int, Outcome], None, None]:
    """Yield each task's index and outcome as it comes. Closing this stops the workers."""
    options: dict[str, Any] = {"workers": config.run.workers, "timeout": config.run.timeout}
    answers = executor.run(Job(worker=scorer, tasks=tasks, progress=bar.advance, **options))
    told: set[str] = set()
    try:
        for index, outcome in answers:
            if isinstance(outcome, Lost):
                outcome = Outcome(scorer.lost(tasks[index], outcome.cause))
            assert isinstance(outcome, Outcome)
            for notice in set(outcome.notices) - told:
                told.add(notice)
                log.warning("%s", notice)
            yield index, outcome
            bar.finish(index, reused=not (outcome.arrays or outcome.row.error))
    finally:
        if isinstance(answers, Generator):
            answers.close()
        scorer.close()


def default_model(source: Path | str | Sample) -> str:
    """The name of a run that was given none."""
    if isinstance(source, Sample):
        return UNNAMED
    path = Path(source).resolve()
    return (path.stem if path.is_file() else path.name) or UNNAMED


def _record(plans: Mapping[str, MetricPlan], faults: Mapping[str, str]) -> dict[str, Any]:
    own = {name: plan.evidence[0] for name, plan in plans.items()}
    weights = {
        name: {key: sha for one in plan.evidence for key, sha in one.weights.items()}
        for name, plan in plans.items()
    }
    return {
        "methods": {n: p.method for n, p in plans.items() if own[n].is_set_up and not p.problem},
        "device": {name: one.readiness and one.readiness.device for name, one in own.items()},
        "weights": {name: hashes for name, hashes in weights.items() if hashes},
        "unavailable": {**faults, **{n: plan.problem for n, plan in plans.items() if plan.problem}},
    }


def _remarks(run: Run, plans: Mapping[str, MetricPlan]) -> Iterator[str]:
    """What the user should know of the run as a whole."""
    for trait, (what, label) in _TRAITS.items():
        names = [n for n, p in plans.items() if p.metric.ranked and trait in p.policy.depends_on]
        rows = (row for row in run.rows if any(row.metrics[name].measured for name in names))
        counts = Counter(filter(None, (label(row.video) for row in rows if row.video)))
        if len(counts) > 1:
            listed = some([f"{count} at {kind}" for kind, count in counts.most_common()])
            yield (
                f"The videos have different {what} ({listed}). That affects {some(names)}, so "
                "compare this run only with one that has the same mix."
            )
    results = (result for row in run.rows for result in row.metrics.values())
    yield from dict.fromkeys(sentence for result in results for sentence in result.advice)
