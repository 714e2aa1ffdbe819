"""Lays a job's results over those that its run folder holds, so that none is lost or stale."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import attrs

from .._contract.errors import SampleError, UsageError
from .._contract.results import Result, Row
from .._contract.samples import Sample
from .._io.frame_folders import exists
from .._io.notices import log, some
from .._io.runs.run import Run
from .._io.runs.run_folder import RunFolder
from .plans import MetricPlan
from .registry import Registry
from .sample import Outcome, Task
from .sets.reference import Reference
from .sets.video_sets import with_distances
from .stages.backend import MISSING, video_hash
from .stages.normalize import normalize
from .stages.policy import unmeasured


class OpenRun:
    """One model's run while it is scored. Making it changes nothing, and may refuse the job."""

    def __init__(
        self,
        folder: RunFolder | None,
        info: dict[str, Any],
        samples: Sequence[Sample],
        plans: Mapping[str, MetricPlan],
        reference: Reference,
        registry: Registry,
    ) -> None:
        self._reference, self._registry = reference, registry
        info = info | reference.info
        self._folder, self._samples, self._plans = folder, samples, plans
        self._info, self._earlier = folder.resume(info) if folder else (info, {})
        _refuse_mixing(self._earlier, samples, plans)
        _refuse_two_models(info["model"], self._earlier, samples)
        self._rows: dict[str, Row] = {}
        self._awaited = len(samples)
        self._run: Run | None = None

    def tasks(self, *, video_was_sought: bool) -> list[Task]:
        folder, earlier = self._folder, self._earlier
        return [
            Task(
                sample,
                folder.reusable(earlier[sample.id]) if folder and sample.id in earlier else {},
                video_was_sought=video_was_sought,
                log_folder=folder.path.absolute() / "logs" if folder else None,
            )
            for sample in self._samples
        ]

    def add(self, outcome: Outcome) -> None:
        """Store a sample's row. The last one finishes the run."""
        old = self._earlier.get(outcome.row.sample_id)
        if not _outlives(old, outcome.row):
            row = _updated(old, outcome.row, self._info["settings"])
            if self._folder and (outcome.arrays or row != old):
                row = self._folder.add(row, outcome.arrays)
            self._rows[row.sample_id] = row
        self._awaited -= 1
        if not self._awaited and self._reference.is_measured:
            self.finish()

    def finish(self) -> Run:
        if self._run is None:
            order = [sample.id for sample in self._samples]
            rows = _with_survivors(self._rows, order, self._earlier, self._plans)
            real = self._reference.rows(self._folder, {row.sample_id for row in rows} - {*order})
            run = Run(model=self._info["model"], rows=tuple(rows), info=self._info, reference=real)
            run = with_distances(run, self._registry)
            self._run = self._folder.finish(run) if self._folder else run
        return self._run


def _finished(row: Row) -> dict[str, Result]:
    return {name: result for name, result in row.metrics.items() if result.measured}


def _refuse_mixing(
    earlier: Mapping[str, Row], samples: Sequence[Sample], plans: Mapping[str, MetricPlan]
) -> None:
    """Stop a job that measures in another way than a finished result that it cannot make again."""
    by_id = {sample.id: sample for sample in samples}
    for row in earlier.values():
        sample = by_id.get(row.sample_id)
        if sample and (_has_video(sample) or not row.video_sha256):
            continue
        for name, old in _finished(row).items():
            if name in plans and not _measures_alike(plans[name], old, row):
                raise UsageError(
                    f"The video of {row.sample_id} is gone, and its finished {name} result was "
                    "measured in another way than this job would. The two cannot be averaged. "
                    "Choose another --out, or drop the old results with --overwrite."
                )


def _measures_alike(plan: MetricPlan, old: Result, row: Row) -> bool:
    if row.video and not plan.window.gave(row.video, old.details, own_fps="fps" in row.fields):
        return False
    return (old.backend, old.policy, old.variant) == (
        plan.backend.name,
        plan.policy.name,
        plan.variant,
    )


def _refuse_two_models(model: str, earlier: Mapping[str, Row], samples: Sequence[Sample]) -> None:
    """Stop a job that would keep the results of deleted videos beside those of replaced ones."""
    done = {name: row.video_sha256 for name, row in earlier.items() if _finished(row)}
    present = {sample.id: sample for sample in samples if _has_video(sample)}
    gone = [name for name, content in done.items() if content and name not in present]
    if not gone:
        return
    now = {name: _hash_if_readable(sample) for name, sample in present.items()}
    renamed = {content for name, content in now.items() if name not in earlier}
    gone = [name for name in gone if done[name] not in renamed]
    changed = [name for name, new in now.items() if new and done.get(name) not in (None, new)]
    if gone and changed:
        raise UsageError(
            f"Since {model} was scored, some videos have gone ({some(gone)}) and others have "
            f"changed ({some(changed)}), so its mean could mix two models. Choose another --out to "
            "keep the old results apart, or drop them with --overwrite."
        )


def _has_video(sample: Sample) -> bool:
    return sample.frames is not None or bool(sample.path and exists(sample.path))


def _hash_if_readable(sample: Sample) -> str | None:
    try:
        return video_hash(sample)
    except SampleError:
        return None


def _updated(old: Row | None, new: Row, order: Collection[str]) -> Row:
    """`new`, with those results of `old` that it does not replace, in the given order."""
    results, prints = dict(new.metrics), dict(new.fingerprints)
    old = old or Row(sample_id=new.sample_id)
    same_video = old.video_sha256 == new.video_sha256
    for name, result in old.metrics.items():
        if name in results:
            continue
        if same_video or not result.measured:
            results[name] = result
            prints |= {name: old.fingerprints[name]} if name in old.fingerprints else {}
        else:
            cause = f"the video has changed since it was scored. Score {name} again"
            blank = attrs.evolve(result, raw=None, normalized=None, details={"warnings": []})
            results[name] = attrs.evolve(blank, eligibility_status="failed", error=cause)
    return attrs.evolve(
        new,
        video=new.video or (old.video if same_video else None),
        metrics={name: results[name] for name in order if name in results},
        fingerprints={name: prints[name] for name in order if name in prints},
    )


def _outlives(old: Row | None, new: Row) -> bool:
    """Whether `new` says no more than that the video of a finished row cannot be had."""
    return bool(old and old.video_sha256 and _finished(old)) and not new.video_sha256


def _with_survivors(
    rows: Mapping[str, Row],
    order: Sequence[str],
    earlier: Mapping[str, Row],
    plans: Mapping[str, MetricPlan],
) -> list[Row]:
    """The job's rows, and in their old places the finished ones whose videos are gone."""
    renamed = {row.video_sha256: row for name, row in rows.items() if name not in earlier}
    places = {name: (index, 0) for index, name in enumerate(order)}
    listed, kept, place = set(order), {}, (-1, 0)
    for name, old in earlier.items():
        place = places.setdefault(name, (place[0], place[1] + 1))
        heir = renamed.get(old.video_sha256) if old.video_sha256 else None
        replaced = heir and name not in listed and _finished(old).keys() <= _finished(heir).keys()
        if name not in rows and _finished(old) and not replaced:
            kept[name] = _survivor(old, plans)
    if kept:
        log.warning(
            "Finished results are kept for videos that are gone or no longer listed: %s. "
            "Only --overwrite drops them.",
            some(list(kept)),
        )
    return sorted({**rows, **kept}.values(), key=lambda row: places[row.sample_id])


def _survivor(old: Row, plans: Mapping[str, MetricPlan]) -> Row:
    results = dict(old.metrics)
    for name, plan in plans.items():
        result = results.get(name)
        if result is None:
            results[name] = unmeasured(plan, UsageError(MISSING))
        elif result.measured and result.raw is not None:
            results[name] = attrs.evolve(
                result,
                normalized=normalize(plan, result.raw, result.details),
                normalization=plan.normalization.name,
                eligibility_status=result.eligibility_status if plan.official else "diagnostic",
            )
    return attrs.evolve(old, metrics=results)
