"""What the first page shows of a leaderboard."""

import itertools
from collections.abc import Iterable, Mapping, Sequence

import attrs

from ..._analysis import text_tables
from ..._analysis.cells import Cell, key_of
from ..._analysis.comparability import Method
from ..._analysis.compare import Difference, difference
from ..._analysis.leaderboard import Standings
from ..._analysis.video_scores import VideoKey, VideoScores, common_ids
from . import charts
from .videos import Video, worst_first

_FOREST_WIDTH = 220
_LOWEST_SHOWN = 5


@attrs.frozen(kw_only=True)
class Entry:
    """A model's line in a ranking."""

    cell: Cell
    histogram: Sequence[float] = ()
    behind: Difference | None = None
    """Against the first of the ranking, on their common videos."""


@attrs.frozen(kw_only=True)
class Ranking:
    """The cells of one suite, metric and method."""

    anchor: str
    suite: str
    metric: str
    summary: str
    method: Method
    formula: str
    entries: Mapping[str, Entry]
    axis: charts.Axis
    notes: Sequence[str]
    lowest: Sequence[tuple[float, Video]]
    breakdown: Mapping[str, Mapping[str, Mapping[str, Cell]]]
    """Cells by field, then by its value, then by model."""


def rankings_by_suite(
    ranked: Standings, videos: Mapping[VideoKey, Video]
) -> dict[str, list[Ranking]]:
    found = [
        _ranking(f"ranking-{number}", cells, ranked, videos)
        for number, cells in enumerate(text_tables.rankings(ranked.board.cells), start=1)
    ]
    return {suite: list(own) for suite, own in itertools.groupby(found, lambda one: one.suite)}


def tooltip(cell: Cell) -> str:
    """All that a reader needs to judge a score."""
    lines = [f"{cell.model}: {cell.metric} on {cell.suite}"]
    if cell.evidence == "per_sample":
        formula = cell.formula or cell.normalization
        lines += [
            f"Formula: 100 \N{MULTIPLICATION SIGN} {cell.aggregation} over videos of {formula}",
            f"Evidence: per-video rows, {cell.numeric_count} of {cell.expected_count} scored, "
            f"{cell.failed_count} failed",
            f"95% interval: {text_tables.span(cell.interval)}",
            f"Raw mean: {text_tables.raw_text(cell.raw_mean)}",
        ]
    if cell.warning_counts:
        lines.append(f"Warnings: {text_tables.counts_text(cell.warning_counts)}")
    return "\n".join([*lines, f"Method: {key_of(cell)[2]}", *cell.notes])


def _ranking(
    anchor: str, cells: Sequence[Cell], ranked: Standings, videos: Mapping[VideoKey, Video]
) -> Ranking:
    key = suite, metric, method = key_of(cells[0])
    series = {one.model: one for one in ranked.groups.get(key, ())}
    leader = series.get(cells[0].model)
    breakdown: dict[str, dict[str, dict[str, Cell]]] = {}
    for cell in ranked.board.breakdown:
        if cell.stratum and key_of(cell) == key:
            field, label = cell.stratum
            breakdown.setdefault(field, {}).setdefault(label, {})[cell.model] = cell
    return Ranking(
        anchor=anchor,
        suite=suite,
        metric=metric,
        summary=ranked.config.registry.metrics[metric].summary + text_tables.direction(cells[0]),
        method=method,
        formula=max(cell.formula for cell in cells),
        entries={cell.model: _entry(cell, series.get(cell.model), leader) for cell in cells},
        axis=charts.score_axis(
            ([c.score, *(c.interval or ())] for c in cells),
            _FOREST_WIDTH,
            float("inf") if cells[0].unit else 100,
        ),
        notes=text_tables.shared_notes((cell.model, cell.notes) for cell in cells),
        lowest=_lowest(series.values(), videos),
        breakdown=breakdown,
    )


def _entry(cell: Cell, series: VideoScores | None, leader: VideoScores | None) -> Entry:
    if series is None:
        return Entry(cell=cell)
    paired = leader is not None and leader is not series and common_ids([leader, series])
    return Entry(
        cell=cell,
        histogram=charts.histogram(series.scores()) if series.scale.normalizes else (),
        behind=difference(leader, series) if leader and paired else None,
    )


def _lowest(
    members: Iterable[VideoScores], videos: Mapping[VideoKey, Video]
) -> list[tuple[float, Video]]:
    """The lowest scoring videos that have a page."""
    found = [
        (one.scale.sign, one.scale.factor * one.measurements[name].score, video)
        for one in members
        for name in worst_first(one)[:_LOWEST_SHOWN]
        if (video := videos.get((one.source, one.suite, name)))
    ]
    found.sort(key=lambda item: item[0] * item[1])
    return [(score, video) for _, score, video in found[:_LOWEST_SHOWN]]
