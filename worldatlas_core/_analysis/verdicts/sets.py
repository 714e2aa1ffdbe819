"""Cells and verdicts of the metrics of a whole set.

A distance may fall as videos are added, so two models compare only at equal counts.
"""

import functools
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import attrs

from ..._engine.registry import Registry
from ..._engine.sets.estimates import FEWEST_CASES, Points, fold_count
from ..._engine.sets.video_sets import VideoSet, video_sets
from ..means.cells import Cell
from ..reading.collecting import Unscored
from ..reading.model_runs import ModelRun
from ..reading.scales import Method
from .contest import Contest
from .paired import Difference, Verdict

Pending: TypeAlias = Callable[[float], Difference]
"""A comparison that waits for its confidence, which depends on how many there are."""

SET = "set"
"""The `aggregation` of a set metric's cells."""

_FEW_LOST = 0.01
"""Share of the videos that a model may lack, and still be told that nothing changed."""
_SAME_VIDEOS = 0.5
"""Two sets are of the same inputs if this share of the smaller one's ids are in both."""
_ROUNDING = 1e-9
"""Relative to a distance. Changes under this are none."""


class Sets:
    """The set metrics of some runs."""

    def __init__(self, sources: Sequence[ModelRun], registry: Registry) -> None:
        self._registry = registry
        self._found: dict[tuple[str, str], dict[str, VideoSet]] = {}
        self.unscored: list[Unscored] = []
        held: dict[tuple[str, str], Any] = {}
        for source in sources:
            rows = (row for _, row in source.rows())
            for one in video_sets(rows, source.reference(), source.info, registry, source.metrics):
                # Models mostly have the same real videos, whose features are then held once.
                vectors = held.setdefault((one.metric, one.reference), one.real.vectors)
                one = attrs.evolve(one, real=Points(vectors, one.real.cases))
                if one.problem:
                    self.unscored.append(Unscored(source.model, one.suite, one.metric, one.problem))
                else:
                    self._found.setdefault((one.suite, one.metric), {})[source.model] = one

    @property
    def test_count(self) -> int:
        """Of a best model against another."""
        return sum(len(members) - 1 for members in self._found.values())

    def metrics_of(self, model: str) -> set[str]:
        """Those for which it has a value."""
        return {name for (_, name), members in self._found.items() if model in members}

    def contests(self, confidence: float, *, common: bool) -> Iterator[Contest]:
        """A ranking for each suite, metric and method."""
        for place in sorted(self._found):
            groups: dict[Method, dict[str, VideoSet]] = {}
            for model, one in self._found[place].items():
                groups.setdefault(_method(one), {})[model] = one
            for members in groups.values():
                yield self._contest(_on_common(members) if common else members, confidence)

    def against(
        self, baseline: str, model: str, *, common: bool, margin: float
    ) -> tuple[list[Pending], list[Unscored]]:
        """A comparison for each of the baseline's sets, or else why there is none."""
        pending: list[Pending] = []
        skipped = []
        reasons = {(one.model, one.suite, one.metric): one.reason for one in self.unscored}
        for place, members in sorted(self._found.items()):
            if baseline in members and model in members:
                both = {name: members[name] for name in (baseline, model)}
                pair = _on_common(both) if common else both
                pending.append(functools.partial(self._difference, pair, baseline, model, margin))
            elif baseline in members:
                reason = reasons.get((model, *place))
                why = f"nothing was scored: {reason}" if reason else "it has no such results"
                skipped.append(Unscored(model, *place, why))
            elif model in members and (reason := reasons.get((baseline, *place))):
                skipped.append(Unscored(model, *place, f"the baseline has no score: {reason}"))
        return pending, skipped

    def _contest(self, members: Mapping[str, VideoSet], confidence: float) -> Contest:
        """Those that lack no video are ranked, if there are several on one reference."""
        cells = sorted(
            map(self._cell, members, members.values(), _lost(list(members.values()))),
            key=lambda cell: (cell.lost_count, cell.score),
        )
        whole = [cell for cell in cells if not cell.lost_count]
        if reason := _unlike(list(members.values())):
            return Contest([_aside(cell, reason) for cell in cells])
        reason = (
            "A distance depends on which videos there are, and not every model has all. "
            "To rank them on the videos that they share, give --common."
        )
        if len(whole) < min(2, len(cells)):
            return Contest([_aside(cell, reason) for cell in cells])
        ranks = [1 + sum(other.score < cell.score for other in whole) for cell in whole]
        first, *rest = (
            attrs.evolve(
                cell, rank=rank, best=rank == 1 and len(whole) > 1 and cell.case_count != 1
            )
            for cell, rank in zip(whole, ranks, strict=True)
        )
        test = functools.partial(self._difference, members, margin=0, confidence=confidence)
        gaps = {cell.model: test(first.model, cell.model) for cell in rest}
        leads = {cell.model: test(cell.model, first.model) for cell in rest}
        behind = {model for model, gap in gaps.items() if gap.verdict == "worse"}
        level = {model for model, gap in gaps.items() if gap.interval and first.best} - behind
        placed = [
            attrs.evolve(first, clearly_best=0 < len(behind) == len(cells) - 1),
            *(attrs.evolve(c, tied_with_best=c.model in level and not c.best) for c in rest),
            *(_aside(cell, reason) for cell in cells if cell.lost_count),
        ]
        return Contest(placed, gaps, leads)

    def _shared_fields(self, model: str, one: VideoSet) -> dict[str, Any]:
        metric = self._registry.metrics[one.metric]
        return attrs.asdict(_method(one).titled(metric, self._registry)) | {
            "model": model,
            "suite": one.suite,
            "metric": one.metric,
            "unit": metric.unit,
            "lower_is_better": metric.lower_is_better,
        }

    def _cell(self, model: str, one: VideoSet, lost: int) -> Cell:
        return Cell(
            **self._shared_fields(model, one),
            score=one.estimate.value,
            interval=one.estimate.interval(),
            evidence="per_sample",
            case_count=len(set(one.videos.cases)),
            expected_case_count=one.case_count,
            numeric_count=len(one.ids),
            expected_count=len(one.ids) + len(one.left_out),
            failed_count=one.failed,
            not_applicable_count=len(one.left_out) - one.failed,
            warning_counts=one.warnings,
            lost_count=lost,
            reference_count=len(one.real),
            floor=one.floor and one.floor.value,
            floor_count=one.floor and one.floor.videos,
            notes=tuple(_notes(one)),
        )

    def _difference(
        self,
        members: Mapping[str, VideoSet],
        baseline: str,
        model: str,
        margin: float,
        confidence: float,
    ) -> Difference:
        before, after = members[baseline], members[model]
        unlike = _unlike([before, after])
        pair = None if unlike else _at_equal_counts(before, after)
        old, new, lost = pair or (before, after, 0)
        interval = (new.estimate - old.estimate).interval(confidence) if pair else None
        if pair:
            least = (margin / 100 + _ROUNDING) * abs(old.estimate.value)
            verdict, notes = _verdict(interval, least, lost / len(before.ids)), list(_notes(new))
        else:
            counts = f"{baseline} has {len(before.ids)} videos and {model} has {len(after.ids)}"
            reason = f"{counts}, and they share too few. A distance needs equal numbers."
            verdict, notes = "not comparable", [unlike or reason]
        if verdict == "incomplete":
            notes.insert(0, f"{model} lacks {lost} of the videos, which could change the verdict.")
        kept = len(set(new.videos.cases))
        return Difference(
            **self._shared_fields(model, after),
            baseline_score=old.estimate.value,
            score=new.estimate.value,
            difference=new.estimate.value - old.estimate.value,
            interval=interval,
            confidence=confidence,
            verdict=verdict,
            common_count=kept,
            baseline_video_count=len(old.ids),
            video_count=len(new.ids),
            better_count=0,
            worse_count=0,
            lost_count=len(set(before.videos.cases)) - len(set(old.videos.cases)),
            changed_most=(),
            notes=tuple(notes),
        )


def _method(one: VideoSet) -> Method:
    assert one.result is not None
    return Method(
        backend=one.result.backend,
        policy=one.distance.name,
        normalization="identity",
        aggregation=SET,
        status="diagnostic",
        variant=one.result.variant,
    )


def _unlike(members: Sequence[VideoSet]) -> str | None:
    if len(methods := {str(_method(one)) for one in members}) > 1:
        return f"The methods differ ({'; '.join(sorted(methods))}). Score them again in one way."
    if len({one.reference for one in members}) > 1:
        return "The models were measured against different real videos. Give all one --reference."
    return None


def _matched(sets: Sequence[VideoSet]) -> list[list[str]] | None:
    """A key for each video that pairs it across sets of the same inputs. None for other sets.

    It is the id or else, since ids may hold a time or a seed, the case and a number.
    """
    for keys in ([one.ids for one in sets], [_numbered(one.videos.cases) for one in sets]):
        if len(set(keys[0]).intersection(*keys)) >= _SAME_VIDEOS * min(map(len, keys)):
            return keys
    return None


def _numbered(cases: Sequence[str]) -> list[str]:
    counters: dict[str, Iterator[int]] = defaultdict(itertools.count)
    return [f"{case} {next(counters[case])}" for case in cases]


def _shared(sets: Sequence[VideoSet]) -> list[VideoSet] | None:
    """The videos that all have, in one order. None if there is no distance of those."""
    if (keys := _matched(sets)) is None:
        return None
    shared = sorted(set(keys[0]).intersection(*keys))
    places = ({key: row for row, key in enumerate(own)} for own in keys)
    cut = [one.take([own[k] for k in shared]) for one, own in zip(sets, places, strict=True)]
    return None if any(one.problem for one in cut) else cut


def _on_common(members: Mapping[str, VideoSet]) -> Mapping[str, VideoSet]:
    cut = _shared(list(members.values()))
    return dict(zip(members, cut, strict=True)) if cut else members


def _lost(sets: Sequence[VideoSet]) -> list[int]:
    """How many videos each lacks. Without pairs, making up for failures does not count."""
    if keys := _matched(sets):
        return [len(set().union(*keys)) - len(own) for own in keys]
    most, fewest = max(len(one.ids) for one in sets), min(one.failed for one in sets)
    return [max(most - len(one.ids), one.failed - fewest) for one in sets]


def _at_equal_counts(before: VideoSet, after: VideoSet) -> tuple[VideoSet, VideoSet, int] | None:
    """The videos that both have, or else two whole sets of one size; and how many `after` lacks."""
    if pair := _shared([before, after]):
        # Only one of them may know the prompts.
        cases = min((one.videos.cases for one in pair), key=lambda own: len(set(own)))
        old, new = (
            one
            if one.videos.cases == cases
            else attrs.evolve(one, videos=Points(one.videos.vectors, cases))
            for one in pair
        )
        return old, new, len(before.ids) - len(old.ids)
    if len(before.ids) != len(after.ids):
        return None
    folds = fold_count(before.videos, after.videos)
    return before.in_folds(folds), after.in_folds(folds), _lost([before, after])[1]


def _verdict(interval: tuple[float, float] | None, least: float, lost: float) -> Verdict:
    """The videos that a model lacks may be its worst, so they never help it."""
    if interval and interval[0] > least:
        return "worse"
    if interval and interval[1] < -least:
        return "incomplete" if lost else "better"
    if lost > _FEW_LOST:
        return "incomplete"
    return "no clear difference" if interval else "too few videos"


def _aside(cell: Cell, reason: str) -> Cell:
    return attrs.evolve(cell, comparable=False, notes=(*cell.notes, reason))


def _notes(one: VideoSet) -> Iterator[str]:
    real, floor = f"The reference has {len(one.real)} videos", one.floor
    yield f"{real}. {floor}" if floor else f"{real}, too few for a floor."
    if floor and floor.model is not None:
        yield f"At the floor's {floor.videos} against {floor.against}, it gets {floor.model:.4g}."
    if one.estimate.without is None:
        yield f"An interval needs {FEWEST_CASES} cases on each side."
