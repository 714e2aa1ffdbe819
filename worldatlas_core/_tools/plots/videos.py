"""The figures that plugins draw of single videos, such as camera paths, model beside model."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from ..._analysis.means.cells import key_of
from ..._analysis.reading.video_scores import VideoKey, VideoScores
from ..._analysis.tables import words
from ..._analysis.tables.grid import Column
from ..._analysis.verdicts.ranking import Standings
from ..._contract.errors import describe
from ..._contract.panels import Plot
from ..._contract.results import Row
from ..._io.notices import log
from .canvas import Drawn, Named, canvas, stem, wrapped

_DEFAULT_COUNT = 6
"""Cases of each ranking."""
_PENS = (("black", 1.0), ("#d98c21", 1.7), ("#1f6fb2", 0.7), ("#b5b5b5", 2.4))
"""Colours and widths in points. They differ in lightness and weight, so grey keeps them apart."""
_TITLE_LETTERS = 48


def video_figures(
    ranked: Standings, columns: Sequence[Column], samples: Sequence[str]
) -> Iterator[Named]:
    ranked.require_samples(samples)
    choices = [
        (column, name, videos)
        for column in columns
        if (members := ranked.groups.get(key_of(next(iter(column.cells.values())))))
        and ranked.config.registry.choices("panel", column.metric)
        for name in dict.fromkeys(samples or _most_telling(members))
        if (videos := _of_one_case(members, name))
    ]
    wanted = {(one.source, one.suite, own) for *_, videos in choices for one, own in videos.items()}
    rows: dict[VideoKey, list[Row]] = {}
    for source in {key[0] for key in wanted}:
        for _, row in source.rows():
            if (key := (source, row.suite, row.sample_id)) in wanted:
                rows.setdefault(key, []).append(row)
    drawn = set()
    for column, name, videos in choices:
        by_title: dict[str, dict[str, Plot]] = {}
        for one, own in videos.items():
            for plot in _plots(ranked, one, rows.get((one.source, one.suite, own), ())):
                by_title.setdefault(plot.title, {})[one.model] = plot
        shown = words.shared_notes((one.model, [f"Video {own}."]) for one, own in videos.items())
        for title, plots in by_title.items():
            drawn.add(name)
            said = words.shared_notes((m, [p.caption] * bool(p.caption)) for m, p in plots.items())
            notes = [f"{title}.", *shown, *said, "", f"Method: {column.method}."]
            yield stem(column, name, title.lower()), Drawn(_side_by_side(plots), notes)
    for name in sorted(set(samples) - drawn):
        log.warning("No metric has a figure of the video `%s`.", name)


def _of_one_case(members: Sequence[VideoScores], sample_id: str) -> dict[VideoScores, str]:
    """Of each model, the video with that id, or else the first that counts for the same case."""
    cases = {one.case_of.get(sample_id) for one in members}
    found = {}
    for one in members:
        ids = [video.row.id for video in one.cases.videos if one.case_of[video.row.id] in cases]
        if ids:
            found[one] = sample_id if sample_id in one.measurements else min(ids)
    return found


def _most_telling(members: Sequence[VideoScores]) -> list[str]:
    """A video of each of the cases on which the models differ most and, among equals, do worst."""
    scores: dict[str, list[float]] = {}
    ids: dict[str, str] = {}
    for series in members:
        for case, value in zip(series.cases.names, series.cases.values.tolist(), strict=True):
            scores.setdefault(case, []).append(series.scale.sign * value)
        for name in sorted(video.row.id for video in series.cases.videos):
            ids.setdefault(series.case_of[name], name)
    order = {ids[case]: (min(own) - max(own), min(own), case) for case, own in scores.items()}
    return sorted(order, key=order.__getitem__)[:_DEFAULT_COUNT]


def _plots(ranked: Standings, series: VideoScores, rows: Sequence[Row]) -> Iterator[Plot]:
    """A panel that fails costs its remaining figures, and says so."""
    for row in rows:
        result = row.metrics.get(series.metric)
        if not (result and result.measured and row.sample_id in series.measurements):
            continue
        for name, panel in ranked.config.registry.choices("panel", series.metric).items():
            try:
                for figure in panel().figures(series.source.scored(row, result)):
                    if isinstance(figure, Plot) and figure.in_paper and _drawable(figure):
                        yield figure
            except Exception as error:
                where = f"{series.model}, {row.sample_id}"
                log.warning("%s: the panel %s failed: %s", where, name, describe(error))


def _drawable(plot: Plot) -> bool:
    """Raises if a curve is not a list of points."""
    points = [np.asarray(curve.points, np.float64).reshape(-1, 2) for curve in plot.curves]
    return any(np.isfinite(one).all(axis=1).any() for one in points)


def _side_by_side(plots: Mapping[str, Plot]) -> Figure:
    """All models share their axes, so that a camera that stays behind looks so."""
    first = next(iter(plots.values()))
    across = 1 if len(plots) == 1 else 3 if len(plots) % 3 == 0 or len(plots) > 4 else 2
    down = math.ceil(len(plots) / across)
    kinds = dict.fromkeys((c.label, c.dashed) for plot in plots.values() for c in plot.curves)
    pens = dict(zip(dict.fromkeys(label for label, _ in kinds), itertools.cycle(_PENS)))
    height = 0.75 + 0.07 * len(pens) + down * (min(2.6 / across, 1.9) + 0.2)
    figure = canvas(height)
    grid = figure.subplots(down, across, sharex=True, sharey=True, squeeze=False).ravel()
    for axes, (model, plot) in zip(grid, plots.items(), strict=False):
        axes.set_title(wrapped(model, (_TITLE_LETTERS - 6) // across), size=7)
        _draw(axes, plot, pens)
    for place in range(len(plots), len(grid)):
        grid[place].remove()
        grid[place - across].tick_params(labelbottom=True)
    _fit(list(grid[: len(plots)]), list(plots.values()))
    grid[0].set_ylabel(wrapped(first.y_label, _TITLE_LETTERS // 2))
    grid[len(plots) - 1 - (across == 3)].set_xlabel(wrapped(first.x_label, _TITLE_LETTERS // 2))
    handles = [
        Line2D([], [], color=colour, lw=width, ls="-" if (label, False) in kinds else "--")
        for label, (colour, width) in pens.items()
    ]
    figure.legend(
        handles,
        [wrapped(label, _TITLE_LETTERS // 2).lstrip("_") for label in pens],
        title=wrapped(first.title, _TITLE_LETTERS),
        title_fontsize=8,
        loc="outside upper center",
        ncols=2,
    )
    return figure


def _draw(axes: Axes, plot: Plot, pens: Mapping[str, tuple[str, float]]) -> None:
    for curve in plot.curves:
        colour, width = pens[curve.label]
        x, y = np.asarray(curve.points, np.float64).reshape(-1, 2).T
        # The thinner line lies on top, so that two which coincide both show.
        axes.plot(x, y, "--" if curve.dashed else "-", color=colour, lw=width, zorder=5 - width)
    axes.xaxis.set_major_locator(MaxNLocator(3))
    axes.yaxis.set_major_locator(MaxNLocator(4))
    axes.grid()


def _fit(grid: Sequence[Axes], plots: Sequence[Plot]) -> None:
    """Span all curves and the ranges that the plots ask for."""
    spans = []
    for axis, ranges in enumerate(([p.x_range for p in plots], [p.y_range for p in plots])):
        drawn = np.concatenate([axes.dataLim.get_points()[:, axis] for axes in grid])
        ends = [*drawn, *(end for one in ranges if one for end in one)]
        spans.append((min(ends), max(ends)))
    sizes = [high - low for low, high in spans]
    if plots[0].equal_axes:
        sizes = [max(sizes)] * 2
        for axes in grid:
            axes.set_box_aspect(1)
    for limits, span, size in zip(("xlim", "ylim"), spans, sizes, strict=True):
        reach = 0.55 * (size or 1)
        grid[0].set(**{limits: (sum(span) / 2 - reach, sum(span) / 2 + reach)})
