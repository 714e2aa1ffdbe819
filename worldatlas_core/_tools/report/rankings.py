"""What the first page shows of a leaderboard, and which model it names as the best."""

import itertools
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence

import attrs
import numpy as np

from ..._analysis import text_tables
from ..._analysis.cells import Cell, key_of
from ..._analysis.comparability import Method
from ..._analysis.compare import Difference, difference
from ..._analysis.leaderboard import Standings
from ..._analysis.motion import movement
from ..._analysis.video_scores import VideoKey, VideoScores, common_ids
from . import charts, wording
from .videos import Video, worst_first

BARELY_MOVES = "barely moves"
MOVES_LESS = "moves far less"

_STRICT = "strict"
"""The name of the policies that stillness cannot please."""
_INTERVAL_WIDTH = 200
_HISTOGRAM_WIDTH = 170
_WORST_SHOWN = 5
_FULL_MARKS = 99.95
"""A video that scores this much shows as 100.0, and has lost nothing."""


@attrs.frozen(kw_only=True)
class Entry:
    """A model's line in a ranking."""

    cell: Cell
    set_aside: str | None
    """Why it cannot be the best: `BARELY_MOVES` or `MOVES_LESS`."""
    best: bool
    place: int | None
    """Its rank among the models that are not set aside."""
    histogram: Sequence[float] = ()
    spread: Sequence[float] = ()
    """The lowest, the median and the highest of its videos' values."""
    gap: Difference | None = None
    """Against the ranking's leader, on their common videos."""


@attrs.frozen(kw_only=True)
class Ranking:
    """The cells of one suite, metric and method."""

    anchor: str
    suite: str
    metric: str
    title: str
    """No other ranking of the suite has it, unless their methods differ only in a setting."""
    summary: str
    unit: str | None
    lower_is_better: bool
    flattered: bool
    method: Method
    formula: str
    entries: Mapping[str, Entry]
    """Best first, and then the models that are set aside."""
    axis: charts.Axis
    histogram_axis: charts.Axis
    notes: Sequence[str]
    worst: Sequence[tuple[float, Video]]
    breakdown: Mapping[str, Mapping[str, Mapping[str, Entry]]]
    """By field, then by its value, then by model."""

    @property
    def leader(self) -> str:
        return next(iter(self.entries))

    @property
    def first(self) -> Entry:
        return self.entries[self.leader]

    @property
    def rewards_stillness(self) -> bool:
        return self.flattered and self.method.policy != _STRICT

    @property
    def ahead_by_stillness(self) -> list[str]:
        """The models that would come before the leader if they were not set aside."""
        place = 0 if self.first.set_aside else self.first.cell.rank or 0
        aside = (one.cell for one in self.entries.values() if one.set_aside)
        return [cell.model for cell in aside if cell.rank and cell.rank <= place]


def rankings_by_suite(
    ranked: Standings, videos: Mapping[VideoKey, Video]
) -> dict[str, list[Ranking]]:
    """Within a suite, scores out of 100 come before values in a unit."""
    groups = sorted(
        text_tables.rankings(ranked.board.cells),
        key=lambda cells: (cells[0].suite, cells[0].unit is not None),
    )
    methods = Counter((cells[0].suite, cells[0].metric) for cells in groups)
    still: dict[str, set[str]] = {}
    for series in itertools.chain(*ranked.groups.values()):
        if movement(series).barely_moves:
            still.setdefault(series.suite, set()).add(series.model)
    found = []
    for number, cells in enumerate(groups, start=1):
        suite, metric, method = key_of(cells[0])
        title = wording.title_of(metric, ranked.config.registry)
        if methods[suite, metric] > 1:
            title += f" ({method.backend}, {method.policy})" if cells[0].rank else " (not ranked)"
        found.append(
            _ranking(f"ranking-{number}", title, cells, still.get(suite, ()), ranked, videos)
        )
    return {suite: list(own) for suite, own in itertools.groupby(found, lambda one: one.suite)}


def tooltip(cell: Cell) -> str:
    """All that a reader needs to judge a score."""
    lines = [f"{cell.model}: {cell.metric} on {cell.suite}"]
    if cell.evidence == "per_sample":
        formula = f"{cell.aggregation} over videos of {cell.formula or cell.normalization}"
        factor = "" if cell.unit else "100 \N{MULTIPLICATION SIGN} "
        lines += [
            f"Formula: {factor}{formula}",
            f"Evidence: per-video rows, {cell.numeric_count} of {cell.expected_count} scored, "
            f"{cell.failed_count} failed",
            f"Raw mean: {text_tables.raw_text(cell.raw_mean)}",
        ]
    return "\n".join([*lines, f"Method: {key_of(cell)[2]}", *wording.own_notes(cell.notes)])


def _ranking(
    anchor: str,
    title: str,
    cells: Sequence[Cell],
    still: Collection[str],
    ranked: Standings,
    videos: Mapping[VideoKey, Video],
) -> Ranking:
    key = suite, metric, method = key_of(cells[0])
    known, unit = ranked.config.registry.metrics[metric], cells[0].unit
    series = {one.model: one for one in ranked.groups.get(key, ())}
    entries = _entries(cells, still)
    leader = next(iter(entries))
    values = {model: one.scale.factor * one.scores() for model, one in series.items()}
    extremes = [end for own in values.values() for end in (own.min(), own.max())]
    histogram_axis = charts.whole_scale(extremes, unit, _HISTOGRAM_WIDTH)
    for model, own in values.items():
        paired = (
            model != leader and leader in series and common_ids([series[leader], series[model]])
        )
        entries[model] = attrs.evolve(
            entries[model],
            histogram=charts.histogram(own, histogram_axis),
            spread=np.percentile(own, [0, 50, 100]).tolist(),
            gap=difference(series[leader], series[model]) if paired else None,
        )
    marks = [value for cell in cells for value in (cell.score, *(cell.interval or ()))]
    return Ranking(
        anchor=anchor,
        suite=suite,
        metric=metric,
        title=title,
        summary=known.summary,
        unit=unit,
        lower_is_better=cells[0].lower_is_better,
        flattered=known.flattered_by_stillness,
        method=method,
        formula=max(cell.formula for cell in cells),
        entries=entries,
        axis=charts.interval_scale(marks, unit, _INTERVAL_WIDTH),
        histogram_axis=histogram_axis,
        notes=text_tables.shared_notes((c.model, wording.own_notes(c.notes)) for c in cells),
        worst=_worst(series.values(), videos),
        breakdown=_breakdown((c for c in ranked.board.breakdown if key_of(c) == key), still),
    )


def _entries(cells: Sequence[Cell], still: Collection[str]) -> dict[str, Entry]:
    """Mark the best of some ranked cells.

    A model that barely moves is the best on no metric. One that moves far less than the others
    is not where stillness flatters, but it may be the calmer and better one, so a lone rival
    does not win in its place.
    """
    aside = {
        cell.model: BARELY_MOVES if cell.model in still else MOVES_LESS
        for cell in cells
        if cell.model in still or cell.moves_little
    }
    ranks = [cell.rank for cell in cells if cell.rank and cell.model not in aside]
    contested = len(ranks) > 1 or (
        sum(bool(cell.rank) for cell in cells) > 1
        and (ranks == [1] or MOVES_LESS not in aside.values())
    )
    top = min(ranks) if ranks and contested else 0
    return {
        cell.model: Entry(
            cell=cell,
            set_aside=aside.get(cell.model),
            best=cell.rank == top and cell.model not in aside,
            place=sorted(ranks).index(cell.rank) + 1
            if cell.rank and cell.model not in aside
            else None,
        )
        for cell in sorted(cells, key=lambda cell: cell.model in aside)
    }


def _breakdown(
    cells: Iterable[Cell], still: Collection[str]
) -> dict[str, dict[str, dict[str, Entry]]]:
    found: dict[str, dict[str, dict[str, Entry]]] = {}
    for stratum, members in itertools.groupby(cells, lambda cell: cell.stratum):
        assert stratum is not None
        field, label = stratum
        found.setdefault(field, {})[label] = _entries(list(members), still)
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
        if one.scale.unit or one.scale.factor * one.measurements[name].score < _FULL_MARKS
    ]
    found.sort(key=lambda item: item[0] * item[1])
    return [(score, video) for _, score, video in found[:_WORST_SHOWN]]
