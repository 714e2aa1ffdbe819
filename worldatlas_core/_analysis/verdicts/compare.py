"""`compare`: each run against a baseline, on every metric."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import attrs

from ..._contract.errors import UsageError
from ..._contract.samples import NO_SUITE
from ..._engine.settings import Config
from ..means.statistics import joint_confidence
from ..reading.choice import metric_names, place_of, require_metrics
from ..reading.collecting import Collected, Unscored, collect
from ..reading.display_names import Names, renamed
from ..reading.model_runs import ModelRun, RunLike, listed, open_model_runs
from ..reading.scales import Scales
from ..reading.video_scores import VideoScores, common_cases, noun_for
from .fairness import HOW_TO_PAIR, different_inputs, unlike, without_short_videos
from .lineup import Lineup
from .paired import Difference, difference
from .result import AnalysisResult, announce
from .sets import Sets


@attrs.frozen(kw_only=True)
class Comparison(AnalysisResult):
    """How some models differ from a baseline."""

    baseline: str
    differences: tuple[Difference, ...]
    skipped: tuple[Unscored, ...]
    """The suites and metrics of the baseline for which a model has nothing to compare."""

    @property
    def dropped(self) -> bool:
        """Whether any verdict is `worse`, `less motion` or `incomplete`."""
        return any(one.dropped for one in self.differences)

    @property
    def unjudged(self) -> list[str]:
        """The metrics on which a drop cannot be ruled out. The gate passes only without any."""
        tested = {one.model for one in self.differences if one.verdict != "too few videos"}
        names = {str(one.metric) for one in self.skipped}
        for one in self.differences:
            fell = one.difference > 0 if one.lower_is_better else one.difference < 0
            if one.verdict == "not comparable" or (fell and one.model not in tested):
                names.add(one.metric)
        return sorted(names)


def compare(
    baseline: RunLike,
    runs: RunLike | Iterable[RunLike],
    *,
    metrics: str | Iterable[str] | None = None,
    names: Names = None,
    config: Path | str | None = None,
    settings: Mapping[str, Any] | None = None,
    common: bool = False,
    margin: float = 0.0,
    top: int = 3,
) -> Comparison:
    """Compare each run with the baseline, case by case, naming the `top` that changed most.

    A model is better or worse when its whole interval lies more than `margin` points from zero.
    On a metric that has a unit, a point is 1% of the baseline's value. With `common`, cases that
    a model lacks are not held against it. `metrics` limits it to those, in that order.
    `names` gives models display names.
    """
    if not margin >= 0:
        raise UsageError(f"The margin must be 0 or more, not {margin}.")
    configured = Config(file=config, overrides=settings)
    chosen = metric_names(metrics, configured.registry)
    first, *others = sources = renamed(open_model_runs([baseline, *listed(runs)], chosen), names)
    for source in sources:
        if source.summary_file is not None:
            raise UsageError(f"{source.location} has only a summary: comparing needs its rows.")
    found = collect(sources, Scales(configured))
    require_metrics(chosen, found.metrics)
    differences, skipped, warnings = [], [], found.warnings
    ours = [one for one in found.series if one.source is first and one.scale.ranked]
    sets = Sets(sources, configured.registry)
    scored = {one.metric for one in ours} | sets.metrics_of(first.model)
    absent = [name for name in chosen if name not in scored]
    for source in others:
        pairs = []
        skipped += [
            Unscored(source.model, NO_SUITE, name, "the baseline has no score") for name in absent
        ]
        for before in sorted(ours, key=lambda one: (one.suite, place_of(one.metric, chosen))):
            pair = _paired(before, source, found)
            if isinstance(pair, str):
                skipped.append(Unscored(source.model, before.suite, before.metric, pair))
            else:
                pairs.append([one.only(common_cases(pair)) for one in pair] if common else pair)
        of_sets, gaps = sets.against(first.model, source.model, common=common, margin=margin)
        level, own = joint_confidence(len(pairs) + len(of_sets)), []
        for members in pairs:
            lineup, reasons = Lineup.of(members), unlike(members)
            own.append(difference(lineup, level, unlike=reasons, margin=margin, top=top))
            warnings += different_inputs(members)
        own += [pending(level) for pending in of_sets]
        differences += sorted(own, key=lambda one: (one.suite, place_of(one.metric, chosen)))
        skipped += gaps
    if not differences:
        reasons = [f"{one.model}, {one.suite}, {one.metric}: {one.reason}." for one in skipped]
        reasons = reasons or [f"{first.model} has no scores."]
        raise UsageError("\n".join(["Nothing can be compared.", *reasons, *found.warnings]))
    places = {one.key[:2] for one in ours}
    warnings += [
        f"{one.suite}, {one.metric}: the baseline has no score, so {one.model} is not compared."
        for one in found.series
        if one.scale.ranked and one.key[:2] not in places
    ]
    return Comparison(
        baseline=first.model,
        differences=tuple(differences),
        skipped=tuple(skipped),
        warnings=announce(warnings),
    )


def _paired(before: VideoScores, source: ModelRun, found: Collected) -> list[VideoScores] | str:
    """The baseline's scores with those of `source`, or else the reason why that has none."""
    place = (before.suite, before.metric)
    own = [one for one in found.series if one.source is source and one.key[:2] == place]
    for after in sorted(own, key=lambda one: one.method != before.method):
        if after.scale is not before.scale or after.method.backend != before.method.backend:
            return (
                f"not comparable: it has {after.method}, and the baseline has {before.method}. "
                "Score both with the same settings"
            )
        if common_cases(pair := without_short_videos([before, after])):
            return pair
        ids = " against ".join(f"`{min(one.measurements)}`" for one in (after, before))
        fact = f"no {noun_for(pair)} was scored in both runs, which have ids such as {ids}"
        return f"{fact}. {HOW_TO_PAIR}"
    for gap in found.unscored:
        if gap.model == source.model and (gap.suite, gap.metric or before.metric) == place:
            return f"nothing was scored: {gap.reason}"
    return "it has no such results"
