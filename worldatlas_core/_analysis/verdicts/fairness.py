"""Finds where the models of one ranking were not measured on like terms."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PureWindowsPath

import attrs

from ..._io.notices import some
from ..reading.terms import Terms
from ..reading.video_scores import Omission, VideoScores

_WHOLE = 0.9
"""A video is cut short under this share of its model's usual length. One frame less is not."""

_FORMATS = {
    "size": ("size", "Give them one size."),
    "rate": ("frame rate", "Give them one frame rate."),
    "length": ("length", "Score equally many frames of each, with the setting frames.count."),
}


def unlike(members: Sequence[VideoScores]) -> list[str]:
    """Each reason why these series do not compare, with its remedy."""
    if len(members) < 2:
        return []
    return [*_versions(members), *_terms(members).values(), *_strangers(members)]


def _versions(members: Sequence[VideoScores]) -> Iterator[str]:
    backend = members[0].method.backend
    kinds: dict[str, Sequence[Iterable[str]]] = {
        "versions or settings": [[one.method.variant or one.method.status] for one in members],
        f"versions of the backend {backend}": [one.backend_versions for one in members],
        "revisions of the metric": [[one.revision] if one.revision else [] for one in members],
    }
    for what, versions in kinds.items():
        models: dict[str, list[str]] = {}
        for one, own in zip(members, versions, strict=True):
            for version in own:
                models.setdefault(version, []).append(one.model)
        if len(models) > 1:
            listed = "; ".join(f"{some(models[one])}: {one}" for one in sorted(models))
            yield f"The {what} differ ({listed}). Score them again in one way."


def _terms(members: Sequence[VideoScores]) -> dict[str, str]:
    """For each kind of difference, a sentence on the first video that has it."""
    found: dict[str, str] = {}
    seen: dict[str, dict[Terms, str]] = {}
    for series in members:
        model, lenient = series.model, series.scale.policy.reference
        for name, one in series.measurements.items():
            others = seen.get(name) or seen.setdefault(name, {})
            if one.terms in others:
                continue
            for terms, other in others.items():
                for field, (what, remedy) in _FORMATS.items():
                    first, second = getattr(terms, field), getattr(one.terms, field)
                    if field not in found and _differ(first, second):
                        found[field] = (
                            f"The videos differ in {what}, which changes this score ({other}: "
                            f"{first}, {model}: {second}, for `{name}`). {remedy}"
                            + " The strict policies do not depend on it."
                            * lenient
                        )
                if "request" not in found and _asked_differently(terms, one.terms):
                    found["request"] = (
                        f"`{name}` was judged against different moves or ground truth for {other} "
                        f"and {model}. Score them with the same requests."
                    )
            others[one.terms] = model
    return found


def _differ(first: object, second: object) -> bool:
    return first is not None and second is not None and first != second


def _asked_differently(first: Terms, second: Terms) -> bool:
    if _differ(first.fixed, second.fixed):
        return True
    if first.asked and second.asked:
        return first.asked != second.asked
    return _differ(first.moves, second.moves)


def _strangers(members: Sequence[VideoScores]) -> Iterator[str]:
    for one in members:
        ids = one.measurements.keys()
        if all(ids.isdisjoint(other.measurements) for other in members if other is not one):
            yield (
                f"{one.model} has no video in common with the others: it has ids such as "
                f"`{min(ids)}`. Give the same case the same id in every run."
            )
            return


def without_short_videos(members: Sequence[VideoScores]) -> list[VideoScores]:
    """Count a video as failed if it ends early and another model's does not.

    An official mean stays the benchmark's. It depends on the length, so `unlike` sees such a video.
    """
    early = [{} if one.method.status == "official" else _ending_early(one) for one in members]
    whole: set[str] = set()
    for series, own in zip(members, early, strict=True) if any(early) else ():
        whole |= series.measurements.keys() - own.keys()
    kept = []
    for series, own in zip(members, early, strict=True):
        if short := {name: one for name, one in own.items() if name in whole}:
            series = series.only(name for name in series.measurements if name not in short)
            series = attrs.evolve(series, omissions=[*series.omissions, *short.values()])
        kept.append(series)
    return kept


def _ending_early(series: VideoScores) -> dict[str, Omission]:
    """Only a model that gives at least half of its videos one length has a usual one."""
    lengths = [(one.case, one.case.seconds) for one in series.measurements.values()]
    counts = Counter(seconds for _, seconds in lengths)
    usual = max((one for one in counts if one and 2 * counts[one] >= len(lengths)), default=0)
    return {
        case.id: Omission(case, True, f"it ends after {seconds:.3g} of {usual:.3g} seconds")
        for case, seconds in lengths
        if seconds and seconds < _WHOLE * usual
    }


def different_inputs(members: Sequence[VideoScores]) -> Iterator[str]:
    """Old and new manifests of the benchmark give one id to different images."""
    first: dict[str, str] = {}
    for one in members:
        for case in one.cases:
            if path := case.input_path:
                other = first.setdefault(case.id, path)
                if other != path and PureWindowsPath(other).stem != PureWindowsPath(path).stem:
                    yield (
                        f"{one.suite}: the id `{case.id}` names different input files in different "
                        "runs. Check that they come from one manifest."
                    )
                    return
