"""Warns when models that are set side by side were not measured on equal terms."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import PureWindowsPath

from .video_scores import Case, VideoScores, common_ids

_NAMED_MODELS = 4


def different_videos(members: Sequence[VideoScores]) -> Iterator[str]:
    """Warn if the series of one group do not all rest on the same videos."""
    shared = len(common_ids(members))
    every = len(set().union(*(one.measurements for one in members)))
    if shared < every:
        yield (
            f"{members[0].suite}, {members[0].metric}: the models were scored on different videos "
            f"({shared} of {every} in common). --common keeps only those."
        )


def different_conditions(members: Sequence[VideoScores]) -> Iterator[str]:
    """Warn of sizes, frame rates, inputs and revisions that differ within one group."""
    suite = members[0].suite
    for what, label in (("sizes", _size), ("frame rates", _rate)):
        if usual := _usual_labels(members, label):
            named = [f"{model}: {value}" for model, value in usual.items()]
            more = ", ..." if len(named) > _NAMED_MODELS else ""
            yield (
                f"{suite}: the models' videos have different {what}, which changes scores "
                f"({', '.join(named[:_NAMED_MODELS])}{more})."
            )
    if name := _id_with_two_inputs(members):
        yield f"{suite}: the id `{name}` names different input files in different runs."
    if len(revisions := {one.revision for one in members if one.revision}) > 1:
        yield (
            f"{suite}, {members[0].metric}: the runs come from different revisions of the metric "
            f"({', '.join(sorted(revisions))})."
        )


def _size(case: Case) -> str | None:
    return case.size and f"{case.size[0]}x{case.size[1]}"


def _rate(case: Case) -> str | None:
    return f"{round(case.fps)} fps" if case.fps else None


def _usual_labels(
    members: Sequence[VideoScores], label: Callable[[Case], str | None]
) -> dict[str, str]:
    """For one model of each kind, its commonest label where the models disagree."""
    if len(members) < 2:
        return {}
    labels = {
        one.model: {case.id: value for case in one.cases if (value := label(case))}
        for one in members
    }
    first: dict[str, str] = {}
    disputed = {
        name
        for by_id in labels.values()
        for name, value in by_id.items()
        if first.setdefault(name, value) != value
    }
    if not disputed and len(first) < sum(map(len, labels.values())):
        return {}
    kinds: dict[str, str] = {}
    for model, by_id in labels.items():
        values = [value for name, value in by_id.items() if name in disputed] or by_id.values()
        for value, _ in Counter(values).most_common(1):
            kinds.setdefault(value, model)
    if not disputed and len(kinds) < 2:
        return {}
    return {model: value for value, model in kinds.items()}


def _id_with_two_inputs(members: Sequence[VideoScores]) -> str | None:
    """Old and new manifests of the benchmark give one id to different images."""
    first: dict[str, str] = {}
    for one in members:
        for case in one.cases:
            if path := case.input_path:
                other = first.setdefault(case.id, path)
                if other != path and PureWindowsPath(other).stem != PureWindowsPath(path).stem:
                    return case.id
    return None
