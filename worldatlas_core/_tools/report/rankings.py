"""What the first page shows of a leaderboard."""

import itertools
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import attrs
import numpy as np

from ..._analysis.benchmark.summaries import UNKNOWN
from ..._analysis.means.cells import Cell, key_of
from ..._analysis.means.horizon import Horizon, horizons
from ..._analysis.reading.scales import Method
from ..._analysis.reading.video_scores import VideoKey, VideoScores
from ..._analysis.tables.words import has_seeds
from ..._analysis.verdicts.contest import Contest
from ..._analysis.verdicts.doing_less import shortfall
from ..._analysis.verdicts.lineup import Lineup
from ..._analysis.verdicts.paired import Difference
from ..._analysis.verdicts.ranking import Standings
from ..._analysis.verdicts.sets import SET
from . import charts, wording
from .videos import Video, absent_cases, worst_first

_INTERVAL_WIDTH = 200
_HISTOGRAM_WIDTH = 170
_WORST_SHOWN = 5
_SOUND = 90
"""Points. Panels find no fault in a video that scores this much, so it is not among the worst."""


@attrs.frozen(kw_only=True)
class Entry:
    """A model's line in a ranking."""

    cell: Cell
    histogram: Sequence[float] = ()
    spread: Sequence[float] = ()
    """The lowest, the median and the highest of its videos' values."""
    gap: Difference | None = None
    """Against the ranking's leader, on their common cases."""
    lead: Difference | None = None
    """The leader against it."""
    absent_count: int = 0
    """The cases that others have a score for, and that it has no row of."""
    why_flattered: str = ""


@attrs.frozen(kw_only=True)
class Ranking:
    """The cells of one suite, metric and method."""

    anchor: str
    suite: str
    metric: str
    title: str
    """No other ranking of the suite has it."""
    summary: str
    relative: bool
    unit: str | None
    lower_is_better: bool
    shows_motion: bool
    rewards_stillness: bool
    method: Method
    formula: str
    entries: Mapping[str, Entry]
    """Best first, and then the models that are flattered."""
    axis: charts.Axis
    histogram_axis: charts.Axis
    worst: Sequence[tuple[float, Video]]
    horizon: charts.PlotChart | None
    breakdown: Mapping[str, Mapping[str, Mapping[str, Entry]]]
    """By field, then by its value, then by model."""

    @property
    def leader(self) -> str:
        return next(iter(self.entries))

    @property
    def first(self) -> Entry:
        return self.entries[self.leader]

    @property
    def of_sets(self) -> bool:
        return self.method.aggregation == SET

    @property
    def flattered_ahead(self) -> list[str]:
        """The flattered models whose scores are at least as good as the leader's."""
        first, sign = self.first.cell, -1 if self.lower_is_better else 1
        cells = (one.cell for one in self.entries.values() if one.cell.flattered)
        return [
            c.model for c in cells if sign * (c.score - first.score) >= 0 and not first.flattered
        ]


def rankings_by_suite(
    ranked: Standings, videos: Mapping[VideoKey, Video]
) -> dict[str, list[Ranking]]:
    """Unless an order was asked for, a suite's scores out of 100 come before values in a unit."""
    contests = sorted(
        ranked.contests,
        key=lambda one: (
            one.cells[0].suite,
            not ranked.board.metrics and one.cells[0].unit is not None,
            ranked.board.place(one.cells[0]),
        ),
    )
    firsts = [one.cells[0] for one in contests]
    alike, by_frame = Counter((cell.suite, cell.title) for cell in firsts), horizons(ranked.groups)
    found, seen = [], Counter[tuple[str, str]]()
    for number, (contest, cell) in enumerate(zip(contests, firsts, strict=True), start=1):
        key, title = key_of(cell), cell.title
        if alike[cell.suite, title] > 1:
            seen[cell.suite, title] += 1
            known = cell.status != UNKNOWN
            title += f" (method {seen[cell.suite, title]})" if known else " (not ranked)"
        found.append(
            _ranking(f"ranking-{number}", title, contest, by_frame.get(key), ranked, videos)
        )
    return {suite: list(own) for suite, own in itertools.groupby(found, lambda one: one.suite)}


def unflattered(contest: Contest, ranked: Standings, least: int) -> Sequence[VideoScores]:
    """Its series, if `least` remain without those that do less. A frozen model would hide all."""
    members = ranked.groups.get(key_of(contest.cells[0]), ())
    marked = {cell.model for cell in contest.cells if cell.flattered}
    kept = [one for one in members if one.model not in marked]
    return kept if len(kept) >= least else members


def tooltip(cell: Cell) -> str:
    """What a score rests on."""
    if cell.evidence != "per_sample":
        return "Historical: only its mean is known."
    if cell.aggregation == SET:
        own, real = wording.counted(cell.numeric_count or 0, "video"), cell.reference_count
        return f"The distance from its {own}, as one set, to {real:,} real ones."
    cases = f"{wording.counted(cell.case_count or 0, 'case')}, with " * has_seeds([cell])
    lines = [
        f"The {cell.aggregation.replace('_', ' ')} over {cases}{cell.numeric_count} of "
        f"its {wording.counted(cell.expected_count or 0, 'video')}. {cell.failed_count} failed."
    ]
    if cell.unit is None and cell.formula and cell.normalization != "identity":
        raw = wording.field_text(cell.raw_mean)
        lines += [f"Each scores 100 \N{MULTIPLICATION SIGN} {cell.formula}", f"Raw mean: {raw}"]
    return "\n".join(lines)


def _ranking(
    anchor: str,
    title: str,
    contest: Contest,
    horizon: Horizon | None,
    ranked: Standings,
    videos: Mapping[VideoKey, Video],
) -> Ranking:
    cells = contest.cells
    key = suite, metric, method = key_of(cells[0])
    known, unit = ranked.config.registry.metrics[metric], cells[0].unit
    series = {one.model: one for one in ranked.groups.get(key, ())}
    gaps = contest.gaps
    if not ranked.board.intervals:
        gaps = {model: attrs.evolve(gap, interval=None) for model, gap in gaps.items()}
    entries = {
        c.model: Entry(cell=c, gap=gaps.get(c.model), lead=contest.leads.get(c.model))
        for c in cells
    }
    values = {model: one.scale.factor * one.scores() for model, one in series.items()}
    extremes = [end for own in values.values() for end in (own.min(), own.max())]
    histogram_axis = charts.whole_scale(extremes, unit, _HISTOGRAM_WIDTH)
    lineup = Lineup.of(list(series.values())) if any(c.flattered for c in cells) else None
    for row, (model, own) in enumerate(values.items()):
        less = shortfall(lineup, row) if lineup else None
        entries[model] = attrs.evolve(
            entries[model],
            histogram=charts.histogram(own, histogram_axis),
            spread=np.percentile(own, [0, 50, 100]).tolist(),
            absent_count=len(absent_cases(ranked, series[model])),
            why_flattered=less.why if less else "",
        )
    marks = [value for cell in cells for value in (cell.score, *(cell.interval or ()))]
    return Ranking(
        anchor=anchor,
        suite=suite,
        metric=metric,
        title=title,
        summary=known.summary,
        relative=known.relative,
        unit=unit,
        lower_is_better=cells[0].lower_is_better,
        shows_motion=known.flattered_by_stillness,
        rewards_stillness=any(one.scale.rewards_stillness for one in series.values()),
        method=method,
        formula=max(cell.formula for cell in cells),
        entries=entries,
        axis=charts.interval_scale(marks, unit, _INTERVAL_WIDTH),
        histogram_axis=histogram_axis,
        worst=_worst(unflattered(contest, ranked, 1), videos),
        horizon=charts.against_horizon(horizon, title, known.unit, intervals=ranked.board.intervals)
        if horizon
        else None,
        breakdown=_breakdown(cell for cell in ranked.board.breakdown if key_of(cell) == key),
    )


def _breakdown(cells: Iterable[Cell]) -> dict[str, dict[str, dict[str, Entry]]]:
    found: dict[str, dict[str, dict[str, Entry]]] = {}
    for cell in cells:
        assert cell.stratum is not None
        field, label = cell.stratum
        found.setdefault(field, {}).setdefault(label, {})[cell.model] = Entry(cell=cell)
    return found


def _worst(
    members: Iterable[VideoScores], videos: Mapping[VideoKey, Video]
) -> list[tuple[float, Video]]:
    """The worst videos that have a page, with their values."""
    found = [
        (one.scale.sign, one.scale.factor * one.measurements[name].score, video)
        for one in members
        for name in worst_first(one)[:_WORST_SHOWN]
        if (video := videos.get((one.source, one.suite, name)))
        if one.scale.unit is not None or one.scale.factor * one.measurements[name].score < _SOUND
    ]
    found.sort(key=lambda item: item[0] * item[1])
    return [(score, video) for _, score, video in found[:_WORST_SHOWN]]
