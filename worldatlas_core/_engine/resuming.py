"""Lays a job's results over those that its run folder holds, so that none is lost or stale."""

from collections.abc import Collection, Mapping, Sequence

import attrs

from .._contract.errors import UsageError
from .._contract.results import Result, Row
from .._contract.samples import Sample
from .._io.notices import log, some
from .judging import normalize, unmeasured
from .measuring import MISSING
from .plans import Plan


def _finished(row: Row) -> dict[str, Result]:
    return {name: result for name, result in row.metrics.items() if result.measured}


def refuse_mixing(
    earlier: Mapping[str, Row], samples: Sequence[Sample], plans: Mapping[str, Plan]
) -> None:
    """Stop a job that measures in another way than a finished result that it cannot make again."""
    by_id = {sample.id: sample for sample in samples}
    for row in earlier.values():
        sample = by_id.get(row.sample_id)
        if sample and (sample.frames is not None or not row.video_sha256):
            continue
        if sample and sample.path and sample.path.exists():
            continue
        for name, old in _finished(row).items():
            new = plans[name].result("failed") if name in plans else old
            if (old.backend, old.policy, old.variant) != (new.backend, new.policy, new.variant):
                raise UsageError(
                    f"The video of {row.sample_id} is gone, and its finished {name} result was "
                    "measured in another way than this job would. The two cannot be averaged. "
                    "Choose another --out, or drop the old results with --overwrite."
                )


def updated(old: Row | None, new: Row, order: Collection[str]) -> Row:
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


def outlives(old: Row | None, new: Row) -> bool:
    """Whether `new` says no more than that the video of a finished row cannot be had."""
    return bool(old and old.video_sha256 and _finished(old)) and not new.video_sha256


def with_survivors(
    rows: Mapping[str, Row],
    order: Sequence[str],
    earlier: Mapping[str, Row],
    plans: Mapping[str, Plan],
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


def _survivor(old: Row, plans: Mapping[str, Plan]) -> Row:
    results = dict(old.metrics)
    for name, plan in plans.items():
        result = results.get(name)
        if result is None:
            results[name] = unmeasured(plan, UsageError(MISSING))
        elif result.measured and result.raw is not None:
            results[name] = attrs.evolve(
                result,
                normalized=normalize(plan, result.raw, result.details),
                normalization=plan.pipeline.normalization.name,
                eligibility_status=result.eligibility_status if plan.official else "diagnostic",
            )
    return attrs.evolve(old, metrics=results)
