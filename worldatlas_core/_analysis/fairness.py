"""Warns when models that are set side by side were not measured on equal terms."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PureWindowsPath

from .._io.notices import some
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
    """Warn of sizes, frame rates, inputs, revisions and versions that differ within one group."""
    suite = members[0].suite
    for what, label in _CONDITIONS.items():
        labels = {one.model: {c.id: v for c in one.cases if (v := label(c))} for one in members}
        if usual := _usual_labels(labels):
            yield (
                f"{suite}: the models' videos have different {what}, which changes scores "
                f"({usual})."
            )
    if members[0].scale.metric.sums_frames and (
        usual := _usual_labels({one.model: _frame_counts(one) for one in members})
    ):
        yield (
            f"{suite}, {members[0].metric}: it is a sum over frames, and the models differ in "
            f"their number ({usual}), which favours the shorter videos. Score equally many, say "
            "with --set frames.count=N."
        )
    if name := _id_with_two_inputs(members):
        yield f"{suite}: the id `{name}` names different input files in different runs."
    if len(revisions := {one.revision for one in members if one.revision}) > 1:
        yield (
            f"{suite}, {members[0].metric}: the runs come from different revisions of the metric "
            f"({', '.join(sorted(revisions))})."
        )
    if len(versions := {version for one in members for version in one.backend_versions}) > 1:
        listed = "; ".join(
            f"version {v}: {some([one.model for one in members if v in one.backend_versions])}"
            for v in sorted(versions)
        )
        yield (
            f"{suite}, {members[0].metric}: the results come from different versions of the "
            f"backend {members[0].method.backend}, which changes scores ({listed}). Score the "
            "older ones again."
        )


def mixed_conditions(members: Sequence[VideoScores]) -> Iterator[str]:
    """Warn of sizes and frame rates that differ within one model's videos."""
    kinds = {one.model: {(c.size, c.fps): c for c in one.cases}.values() for one in members}
    for what, label in _CONDITIONS.items():
        found = {model: set(filter(None, map(label, cases))) for model, cases in kinds.items()}
        if mixed := {model: labels for model, labels in found.items() if len(labels) > 1}:
            yield (
                f"{members[0].suite}: the videos of {some(list(mixed))} mix {what} "
                f"({some(sorted(set().union(*mixed.values())))}), which changes scores. Rank only "
                "models that have the same mix."
            )


def _size(case: Case) -> str | None:
    return f"{case.size[0]}x{case.size[1]}" if case.size and all(case.size) else None


def _rate(case: Case) -> str | None:
    return f"{round(case.fps)} fps" if case.fps else None


_CONDITIONS = {"sizes": _size, "frame rates": _rate}


def _frame_counts(series: VideoScores) -> dict[str, str]:
    kept = series.measurements.items()
    return {name: f"{one.frame_count} frames" for name, one in kept if one.frame_count}


def _usual_labels(labels: Mapping[str, Mapping[str, str]]) -> str:
    """Name one model of each kind, with its commonest label where the models disagree."""
    if len(labels) < 2:
        return ""
    first: dict[str, str] = {}
    disputed = {
        name
        for by_id in labels.values()
        for name, value in by_id.items()
        if first.setdefault(name, value) != value
    }
    if not disputed and len(first) < sum(map(len, labels.values())):
        return ""
    kinds: dict[str, str] = {}
    for model, by_id in labels.items():
        values = [value for name, value in by_id.items() if name in disputed] or by_id.values()
        for value, _ in Counter(values).most_common(1):
            kinds.setdefault(value, model)
    if not disputed and len(kinds) < 2:
        return ""
    return some([f"{model}: {value}" for value, model in kinds.items()], _NAMED_MODELS)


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
