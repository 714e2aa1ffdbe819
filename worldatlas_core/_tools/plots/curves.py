"""A metric against the steps of a training run, and against the horizon."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator

from ..._analysis.means.cells import Cell, key_of
from ..._analysis.means.horizon import BASELINE, Band, Horizon, horizons
from ..._analysis.reading.steps import Step, steps_of
from ..._analysis.tables import words
from ..._analysis.tables.grid import Column
from ..._analysis.verdicts.ranking import Standings
from .canvas import (
    Drawn,
    Named,
    axis_label,
    canvas,
    caption,
    draw_floor,
    legend,
    legend_height,
    method_notes,
    model_label,
    stem,
    wrapped,
)

_LINES = ("-", "--", "-.", ":")
_LEAST_POINTS = 10
"""The least that an axis of scores spans, so that half a point never looks like a gulf."""
_MOST_BANDS = 8
"""More intervals would hide one another, so only the best model's is then drawn."""
_LABEL_LETTERS = 18
_KINDS: dict[str, dict[str, Any]] = {
    "best": {"marker": "*", "markersize": 9, "mew": 0},
    "cannot be told from it": {"marker": "o", "markersize": 4},
    "other": {"marker": "o", "markersize": 4, "mfc": "white"},
    "does less": {"marker": "x", "markersize": 4},
}


def curve_figures(ranked: Standings, columns: Sequence[Column]) -> Iterator[Named]:
    steps, by_frame = steps_of(ranked.board.models), horizons(ranked.groups)
    for column in columns:
        cells = list(column.cells.values())
        if sum(cell.model in steps for cell in cells) > 1:
            alike = (cell for cell in (*ranked.board.cells, *cells) if cell.suite == cells[0].suite)
            motions = {cell.model: cell.motion for cell in alike if cell.motion is not None}
            yield stem(column, "steps"), _against_step(column, cells, steps, motions)
        if horizon := by_frame.get(key_of(cells[0])):
            yield (
                stem(column, "horizon"),
                _against_horizon(column, cells, horizon, ranked.board.intervals),
            )


def _pens(count: int) -> list[dict[str, Any]]:
    """From dark to light, so that grey keeps them apart and in order."""
    colours = matplotlib.colormaps["viridis"](np.linspace(0, 0.85, count))
    return [{"color": c, "ls": line} for c, line in zip(colours, itertools.cycle(_LINES))]


def _against_step(
    column: Column, cells: Sequence[Cell], steps: Mapping[str, Step], motions: Mapping[str, float]
) -> Drawn:
    """A line for each training run, and a level for each other model. Motion stands below."""
    lines: dict[str, list[Cell]] = {}
    for cell in sorted(cells, key=lambda cell: cell.step is None):
        step = steps.get(cell.model)
        lines.setdefault(step.training if step else cell.model, []).append(cell)
    used = {_kind(cell) for cell in cells if cell.step is not None} - {"other"}
    kinds = [kind for kind in _KINDS if kind in used]
    names = [
        model_label(own[0]) if own[0].step is None else wrapped(name, _LABEL_LETTERS)
        for name, own in lines.items()
    ]
    shown = names if len(lines) > 1 else []
    notes = ["Bars are 95% intervals."] * any(cell.interval for cell in cells)
    figure = canvas(1.9 + 0.8 * bool(motions) + legend_height([*shown, *kinds]))
    heights = [2.2, 1][: 1 + bool(motions)]
    grid = figure.subplots(len(heights), sharex=True, squeeze=False, height_ratios=heights).ravel()
    handles: list[Artist] = []
    for own, pen in zip(lines.values(), _pens(len(lines)), strict=True):
        handles.append(_along_steps(grid[0], own, [cell.score for cell in own], pen))
        _mark_steps(grid[0], own, pen["color"])
        if motions:
            amounts = [100 * motions.get(cell.model, np.nan) for cell in own]
            _along_steps(grid[1], own, amounts, pen)
    notes += [*words.best_note(cells), *draw_floor(grid[0].axhline, cells)]
    _finish(list(grid), column, "Step")
    if column.out_of_100:
        low, high = grid[0].get_ylim()
        spare = max(_LEAST_POINTS - (high - low), 0) / 2
        grid[0].set_ylim(max(low - spare, -2), min(high + spare, 102))
    grid[-1].xaxis.set_major_formatter(EngFormatter(sep=""))
    if motions:
        grid[1].set(ylabel="Motion (%/s)", ylim=(0, 110 * max(motions.values())))
    marks = [Line2D([], [], color="black", ls="none", **_KINDS[kind]) for kind in kinds]
    if shown or kinds:
        legend(figure, [*handles[: len(shown)], *marks], [*shown, *kinds])
    return Drawn(figure, caption(column, "scores by step", notes))


def _along_steps(
    axes: Axes, cells: Sequence[Cell], values: Sequence[float], pen: Mapping[str, Any]
) -> Line2D:
    if cells[0].step is None:
        return axes.axhline(values[0], lw=0.8, **pen)
    return axes.plot([cell.step or 0 for cell in cells], values, marker=".", markersize=3, **pen)[0]


def _mark_steps(axes: Axes, cells: Sequence[Cell], colour: Any) -> None:
    for cell in cells:
        if cell.step is None:
            continue
        if cell.interval:
            axes.plot([cell.step] * 2, cell.interval, "_-", color=colour, lw=0.6, markersize=3)
        axes.plot(cell.step, cell.score, color=colour, zorder=3, **_KINDS[_kind(cell)])
        place = cell.step, cell.score
        axes.annotate(words.symbols(cell), place, (3, 2), textcoords="offset points")


def _kind(cell: Cell) -> str:
    if cell.best or cell.tied_with_best:
        return "best" if cell.best else "cannot be told from it"
    return "does less" if cell.flattered else "other"


def _against_horizon(
    column: Column, cells: Sequence[Cell], horizon: Horizon, intervals: bool
) -> Drawn:
    cells = [cell for cell in cells if cell.model in horizon.models]
    few = len(cells) <= _MOST_BANDS
    names = [*map(model_label, cells), *[BASELINE] * bool(horizon.baseline)]
    said = horizon.caption + " for the best" * (not few)
    said = said if intervals else said.partition(", with")[0]
    notes = [f"{column.label}. {said}.", *words.legend(cells, bold=False), *method_notes(column)]
    figure = canvas(2.0 + legend_height(names))
    axes = figure.subplots()
    handles = [
        _band(axes, horizon.models[cell.model], pen, shaded=intervals and (few or cell.best))
        for cell, pen in zip(cells, _pens(len(cells)), strict=True)
    ]
    if horizon.baseline:
        pen = {"color": "0.45", "ls": (0, (1, 1)), "lw": 1.5}
        handles.append(_band(axes, horizon.baseline, pen, shaded=intervals))
    _finish([axes], column, "Frame")
    legend(figure, handles, names)
    return Drawn(figure, notes)


def _band(axes: Axes, band: Band, pen: Mapping[str, Any], *, shaded: bool) -> Line2D:
    frames = np.arange(len(band.mean))
    if shaded:
        axes.fill_between(frames, band.low, band.high, color=pen["color"], alpha=0.15, lw=0)
    return axes.plot(frames, band.mean, **pen)[0]


def _finish(grid: Sequence[Axes], column: Column, x_label: str) -> None:
    for axes in grid:
        axes.grid()
    grid[0].set_ylabel(axis_label(column))
    grid[-1].set_xlabel(x_label)
    grid[-1].xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
