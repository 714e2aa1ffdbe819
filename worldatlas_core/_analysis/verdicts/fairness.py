"""Finds where the models of one ranking were not measured on like terms."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PureWindowsPath
from statistics import median_high

import attrs

from ..._contract.samples import USUAL_FPS
from ..._io.notices import some
from ..reading.terms import UNSTATED, Terms
from ..reading.video_scores import Omission, VideoScores

_WHOLE = 0.9
"""A video is cut short under this share of its model's usual length. One frame less is not."""

_SAME_RATE = 0.05
"""Share by which frame rates may differ: a GIF of 16 fps is stored as 16.67."""

HOW_TO_PAIR = "Name the part of the ids that the models share, with `score --case REGEX`"

_FORMATS = {
    "size": ("size", "Give them one size."),
    "rate": ("frame rate", "Give them one frame rate."),
    "length": ("length", "Score equally many frames of each, with the setting frames.count."),
}


def unlike(members: Sequence[VideoScores]) -> list[str]:
    """Each reason why these series do not compare, with its remedy."""
    if len(members) < 2:
        return []
    return [*_versions(members), *_terms(members).values(), *_tries(members), *_strangers(members)]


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
    """For each kind of difference, a sentence on the first case that has it."""
    found: dict[str, str] = {}
    if len({one.terms for series in members for one in series.measurements.values()}) == 1:
        return found
    seen: dict[str, dict[tuple[Terms, ...], str]] = {}
    for series in members:
        cases: dict[str, tuple[Terms, ...]] = {}
        case_of = series.case_of
        for name, one in series.measurements.items():
            if one.terms not in (own := cases.get(case := case_of[name], ())):
                cases[case] = (*own, one.terms)
        for case, own in cases.items():
            others = seen.get(case) or seen.setdefault(case, {})
            if own in others:
                continue
            for theirs, other in others.items():
                for first, second in itertools.product(theirs, own):
                    if first not in own or second not in theirs:
                        found = dict(_differences(first, second, other, series, case)) | found
            others[own] = series.model
    return found


def _differences(
    first: Terms, second: Terms, other: str, series: VideoScores, case: str
) -> Iterator[tuple[str, str]]:
    model = series.model
    for field, (what, remedy) in _FORMATS.items():
        if _differ(theirs := getattr(first, field), own := getattr(second, field)):
            where = f"{other}: {theirs}, {model}: {own}, for `{case}`"
            remedy += " The strict policies do not depend on it." * series.scale.policy.reference
            yield (
                field,
                f"The videos differ in {what}, which changes this score ({where}). {remedy}",
            )
    rates = (other, first.fps), (model, second.fps)
    for (bare, lacks), (stated, has) in itertools.permutations(rates):
        if lacks == UNSTATED and has and not math.isclose(has, USUAL_FPS, rel_tol=_SAME_RATE):
            fact = f"The frames of {bare} have no stated rate and count as {USUAL_FPS:g} fps"
            remedy = f"Score {bare} again with its rate in frames.fps."
            yield "fps", f"{fact}, but {stated} has {has:g} fps. {remedy}"
    if _asked_differently(first, second):
        fact = f"`{case}` was judged against different moves or ground truth"
        yield "request", f"{fact} for {other} and {model}. Score them with the same requests."


def _differ(first: object, second: object) -> bool:
    return first is not None and second is not None and first != second


def _asked_differently(first: Terms, second: Terms) -> bool:
    if _differ(first.fixed, second.fixed):
        return True
    if first.asked and second.asked:
        return first.asked != second.asked
    return _differ(first.moves, second.moves)


def _tries(members: Sequence[VideoScores]) -> Iterator[str]:
    """The best of more seeds is better, whatever the model."""
    if members[0].scale.seeds == "best":
        usual = {_usual_seeds(one): one.model for one in members}
        if len(usual) > 1:
            listed = ", ".join(f"{model}: {count}" for count, model in usual.items())
            yield f"The best of more seeds is better ({listed}). Give the models equally many."


def _usual_seeds(series: VideoScores) -> int:
    ids = {row.id for row in series.rows}
    return median_high(Counter(series.case_of[name] for name in ids).values())


def _strangers(members: Sequence[VideoScores]) -> Iterator[str]:
    for one in members:
        cases = set(one.cases.names)
        if all(cases.isdisjoint(other.cases.names) for other in members if other is not one):
            yield (
                f"{one.model} has no case in common with the others: it has ids such as "
                f"`{min(one.measurements)}`. {HOW_TO_PAIR}."
            )
            return


def without_short_videos(members: Sequence[VideoScores]) -> list[VideoScores]:
    """Count a video as failed if it ends early and another of its case does not.

    An official mean stays the benchmark's. It depends on the length, so `unlike` sees such a video.
    """
    early = [{} if one.method.status == "official" else _ending_early(one) for one in members]
    whole: set[str] = set()
    for series, own in zip(members, early, strict=True) if any(early) else ():
        whole.update(series.case_of[name] for name in series.measurements.keys() - own.keys())
    kept = []
    for series, own in zip(members, early, strict=True):
        if short := {name: one for name, one in own.items() if series.case_of[name] in whole}:
            rest = {name: one for name, one in series.measurements.items() if name not in short}
            omissions = [*series.omissions, *short.values()]
            series = attrs.evolve(series, measurements=rest, omissions=omissions)
        kept.append(series)
    return kept


def _ending_early(series: VideoScores) -> dict[str, Omission]:
    """Only a model that gives at least half of its videos one length has a usual one."""
    rows = [one.row for one in series.measurements.values()]
    counts = Counter([row.form.seconds for row in rows])
    usual = max((one for one in counts if one > 0 and 2 * counts[one] >= len(rows)), default=0)
    least = _WHOLE * usual
    return {
        row.id: Omission(row, True, f"it ends after {row.form.seconds:.3g} of {usual:.3g} seconds")
        for row in rows
        if row.form.seconds < least
    }


def different_inputs(series: Iterable[VideoScores]) -> Iterator[str]:
    """Old and new manifests of the benchmark give one id to different images."""
    suites: dict[str, dict[str, str]] = {}
    for (suite, _), rows in {(one.suite, one.source): one.rows for one in series}.items():
        first = suites.setdefault(suite, {})
        for row in rows:
            if path := row.input_path:
                other = first.setdefault(row.id, path)
                if other != path and PureWindowsPath(other).stem != PureWindowsPath(path).stem:
                    yield (
                        f"{suite}: the id `{row.id}` names different input files in different "
                        "runs. Check that they come from one manifest."
                    )
                    break
