"""The figures of one ranking: its scores, their spread over videos, and score against motion."""

from collections.abc import Iterator, Sequence
from typing import TypeAlias, TypeVar

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from ..._analysis.means.cells import Cell, key_of
from ..._analysis.reading.video_scores import VideoScores
from ..._analysis.tables import words
from ..._analysis.tables.grid import Column
from ..._analysis.verdicts.ranking import Standings
from ..._io.runs.motion import NO_MOTION
from .canvas import (
    Drawn,
    Named,
    axis_label,
    canvas,
    caption,
    draw_floor,
    legend,
    legend_height,
    model_label,
    stem,
)

Entry: TypeAlias = tuple[Cell, VideoScores]
T = TypeVar("T")

_LINE_HEIGHT = 0.12
"""Inches for each line of a model's name."""
_MOST_DOTS = 200
"""Videos of one model. More would hide one another and swell the file."""
_SHAPES = "osD^vP"
"""More models than these are told apart by their place, and their videos are not drawn."""
_USUAL_MOTION = 0.3
"""Share of the diagonal a second that the axis always reaches: a brisk camera."""
_GOLDEN = (5**0.5 - 1) / 2
"""Multiples of it spread dots evenly, with no random numbers."""


def score_figures(ranked: Standings, columns: Sequence[Column]) -> Iterator[Named]:
    for column in columns:
        cells = list(column.cells.values())
        series = {one.model: one for one in ranked.groups.get(key_of(cells[0]), ())}
        entries = [(cell, series[cell.model]) for cell in cells if cell.model in series]
        yield stem(column, "scores"), _scores(column, cells)
        if entries:
            yield stem(column, "videos"), _spread(column, entries)
        if moving := [(cell, one) for cell, one in entries if cell.motion is not None]:
            yield stem(column, "motion"), _against_motion(column, moving)


def _scores(column: Column, cells: Sequence[Cell]) -> Drawn:
    notes = ["Bars are 95% intervals."] * any(cell.interval for cell in cells)
    if column.motions():
        notes.append("In brackets is the motion, in % of the diagonal per second.")
    notes += ["Bold is the best."] * any(cell.best for cell in cells)
    details = [words.set_detail(cell, column.style).replace(", ", "\n") for cell in cells]
    figure, axes = _by_model(column, cells, 1 + any(details))
    notes += draw_floor(axes.axvline, cells)
    for place, cell in enumerate(cells):
        if cell.interval:
            axes.plot(cell.interval, [place] * 2, "|-", color="black", markersize=4, clip_on=False)
        fill = "white" if cell.moves_little else "black"
        axes.plot(cell.score, place, "o", color="black", mfc=fill, markersize=4, clip_on=False)
    values = [format(cell.score, column.style) for cell in cells]
    if column.motions():
        motions = (words.motion_text(cell.motion) for cell in cells)
        values = [f"{value} ({motion})" for value, motion in zip(values, motions, strict=True)]
    if any(details):
        values = [f"{value}, {detail}" for value, detail in zip(values, details, strict=True)]
    beside = axes.secondary_yaxis("right")
    beside.set_yticks(range(len(cells)), values)
    for label, cell in zip(beside.get_yticklabels(), cells, strict=True):
        label.set_fontweight("bold" if cell.best else "normal")
    beside.tick_params(length=0, pad=6)
    beside.spines["right"].set_visible(False)
    axes.set_xlim(_limits(column, axes.get_xlim()))
    return Drawn(figure, caption(column, "scores", notes))


def _spread(column: Column, entries: Sequence[Entry]) -> Drawn:
    note = "A dot is a video. A box spans the quartiles, and its line is the median."
    notes = [note, *_thinned_note(entries)]
    figure, axes = _by_model(column, [cell for cell, _ in entries])
    for place, (_, series) in enumerate(entries):
        values = np.sort(series.scale.factor * series.scores())
        low, median, high = np.quantile(values, [0.25, 0.5, 0.75])
        axes.barh(place, high - low, 0.7, low, color="0.88", edgecolor="0.4", linewidth=0.5)
        axes.plot([median] * 2, [place - 0.35, place + 0.35], color="black", clip_on=False)
        dots = _thinned(list(values))
        offsets = 0.5 * ((0.5 + _GOLDEN * np.arange(len(dots))) % 1 - 0.5)
        axes.plot(dots, place + offsets, ".", color="0.15", markersize=3, mew=0, clip_on=False)
    axes.use_sticky_edges = False
    axes.set_xlim(_limits(column, axes.get_xlim()))
    return Drawn(figure, caption(column, "the spread", notes))


def _against_motion(column: Column, entries: Sequence[Entry]) -> Drawn:
    cells, few = [cell for cell, _ in entries], len(entries) <= len(_SHAPES)
    notes = ["A large mark is a model, and a small one a video.", *_thinned_note(entries)] * few
    names = [model_label(cell) for cell in cells]
    figure = canvas(2.2 + legend_height(names))
    axes, handles = figure.subplots(), []
    for place, (cell, series) in enumerate(entries):
        videos = sorted(
            (max(one.motion, NO_MOTION), series.scale.factor * one.score)
            for one in series.measurements.values()
            if one.motion is not None
        )
        shape = _SHAPES[place] if few else f"${place + 1}$"
        if few:
            x, y = zip(*_thinned(videos), strict=True)
            fill = "none" if place % 2 else "0.5"
            axes.plot(x, y, shape, color="0.5", mfc=fill, markersize=2.5, mew=0.5, clip_on=False)
        handles += axes.plot(
            max(cell.motion or 0, NO_MOTION),
            cell.score,
            marker=shape,
            linestyle="none",
            color="black",
            mfc="white" if few and place % 2 else "black",
            mew=1 if few else 0.1,
            markersize=6 if few else 4.5 + 3 * (place >= 9),
            clip_on=False,
            zorder=3,
        )
    axes.set_xscale("log")
    axes.set_xlim(0.8 * NO_MOTION, max(axes.get_xlim()[1], _USUAL_MOTION))
    axes.xaxis.set_major_locator(LogLocator())
    axes.xaxis.set_major_formatter(FuncFormatter(_percent))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set(ylim=_limits(column, axes.get_ylim()), ylabel=axis_label(column))
    axes.set_xlabel("Motion (% of the diagonal per second)")
    axes.grid()
    legend(figure, handles, names)
    return Drawn(figure, caption(column, "scores against motion", notes))


def _percent(share: float, _: object) -> str:
    return "\N{LESS-THAN OR EQUAL TO}" * bool(share < 1.01 * NO_MOTION) + f"{100 * share:g}"


def _by_model(column: Column, cells: Sequence[Cell], lines: int = 1) -> tuple[Figure, Axes]:
    """Axes with a line for each model, the first at the top."""
    names = list(map(model_label, cells))
    tallest = max(lines, *(name.count("\n") + 1 for name in names))
    height = 0.5 + len(names) * (0.1 + _LINE_HEIGHT * tallest)
    figure = canvas(height)
    axes = figure.subplots()
    axes.set_yticks(range(len(names)), names)
    axes.set(ylim=(len(names) - 0.5, -0.5), xlabel=axis_label(column))
    axes.tick_params(axis="y", length=0, pad=5)
    axes.grid(axis="x")
    return figure, axes


def _limits(column: Column, fitted: tuple[float, float]) -> tuple[float, float]:
    """The whole scale, so that a small gap looks small."""
    if column.out_of_100:
        return 0, 100
    negative = any(cell.score < 0 for cell in column.cells.values())
    return (fitted[0] if negative else 0), max(fitted[1], 0)


def _thinned(ordered: Sequence[T]) -> list[T]:
    places = np.linspace(0, len(ordered) - 1, min(len(ordered), _MOST_DOTS))
    return [ordered[round(place)] for place in places]


def _thinned_note(entries: Sequence[Entry]) -> list[str]:
    many = any(len(series.measurements) > _MOST_DOTS for _, series in entries)
    return [f"Of each model, {_MOST_DOTS} evenly spaced videos are drawn."] * many
