"""Lays out charts: from data to the coordinates that the templates draw as SVG."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..._contract.panels import Plot, Timeline
from ..._contract.samples import VideoInfo

_BINS = 25
_COLOURS = 6


@attrs.frozen
class Axis:
    """Maps the values from `low` to `high` onto the pixels from `start` to `end`."""

    low: float
    high: float
    start: float
    end: float

    @classmethod
    def around(cls, values: ArrayLike, start: float, end: float, margin: float = 0.0) -> "Axis":
        """An axis that holds the values, with a share of their range to spare at each end."""
        low, high = float(np.min(values)), float(np.max(values))
        spare = (high - low) * margin if high - low > 1e-12 else max(abs(high) * 0.05, 0.5)
        return cls(low - spare, high + spare, start, end)

    @property
    def per_pixel(self) -> float:
        return (self.high - self.low) / abs(self.end - self.start)

    def __call__(self, value: Any) -> Any:
        share = (value - self.low) / (self.high - self.low)
        return np.round(self.start + share * (self.end - self.start), 1)

    def zoomed_out(self, per_pixel: float) -> "Axis":
        centre, reach = (self.low + self.high) / 2, per_pixel * abs(self.end - self.start) / 2
        return attrs.evolve(self, low=centre - reach, high=centre + reach)

    def ticks(self, most: int = 5, least_step: float = 0) -> list[tuple[float, str]]:
        """Round values, as pixels with their labels."""
        rough = max((self.high - self.low) / most, least_step)
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        first, last = math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9)
        return [(self(index * step), f"{index * step:g}") for index in range(first, last + 1)]


@attrs.frozen(kw_only=True)
class TimelineChart:
    """Values against the frames of the source video."""

    figure: Timeline
    x: Axis
    y: Axis
    line: str
    baseline: float
    points: list[tuple[int, float, float, float]]
    """Each frame with its value, x and y."""
    worst: tuple[int, float, float, float]


@attrs.frozen(kw_only=True)
class PlotChart:
    figure: Plot
    x: Axis
    y: Axis
    lines: list[tuple[str, int, bool, tuple[float, float]]]
    """Each curve's path, colour, whether it is dashed, and its first point."""
    legend: dict[str, tuple[int, bool]]


def timeline(figure: Timeline, video: VideoInfo | None) -> TimelineChart | None:
    """Lay out a timeline, unless it has no values. All those of a video share their x axis."""
    window = video.frame_indices if video else range(figure.first_frame + len(figure.values))
    frames = np.array(window[figure.first_frame :][: len(figure.values)], np.float64)
    values = np.array(figure.values, np.float64)[: len(frames)]
    known = np.isfinite(values)
    if not known.any():
        return None
    last = (video.source_frame_count if video else len(window)) - 1
    x = Axis(0, max(last, 1), 44, 632)
    # Stems show what was lost: they rise from no error, or hang from the best value.
    base = float(values[known].max()) if figure.higher_is_better else 0.0
    y = Axis.around([*values[known], base], 104, 6, 0.08)
    if values[known].min() >= 0:
        y = attrs.evolve(y, low=max(y.low, 0))
    points = [
        (int(frame), float(f"{value:.4g}"), float(x(frame)), float(y(value)))
        for frame, value in zip(frames[known], values[known], strict=True)
    ]
    worst = np.argmin(values[known]) if figure.higher_is_better else np.argmax(values[known])
    line = _path(x(frames), y(values))
    return TimelineChart(
        figure=figure, x=x, y=y, line=line, baseline=y(base), points=points, worst=points[worst]
    )


def plot(figure: Plot) -> PlotChart | None:
    """Lay out a plot, unless it has no points."""
    arrays = [np.asarray(curve.points, np.float64).reshape(-1, 2) for curve in figure.curves]
    known = [array[np.isfinite(array).all(axis=1)] for array in arrays]
    if not any(map(len, known)):
        return None
    every = np.concatenate(known)
    x, y = Axis.around(every[:, 0], 52, 352, 0.07), Axis.around(every[:, 1], 226, 6, 0.07)
    if figure.equal_axes:
        spread = [
            axis for axis, extent in zip((x, y), np.ptp(every, axis=0), strict=True) if extent
        ]
        per_pixel = max(axis.per_pixel for axis in spread or (x, y))
        x, y = x.zoomed_out(per_pixel), y.zoomed_out(per_pixel)
    legend: dict[str, tuple[int, bool]] = {}
    lines = []
    for curve, array, drawn in zip(figure.curves, arrays, known, strict=True):
        if len(drawn):
            colour, _ = legend.setdefault(curve.label, (len(legend) % _COLOURS, curve.dashed))
            start = (x(drawn[0, 0]), y(drawn[0, 1]))
            lines.append((_path(x(array[:, 0]), y(array[:, 1])), colour, curve.dashed, start))
    return PlotChart(figure=figure, x=x, y=y, lines=lines, legend=legend)


def histogram(scores: NDArray[np.float64]) -> list[float]:
    """The heights, from 0 to 1, of equal bins that span the whole scale."""
    counts, _ = np.histogram(scores, _BINS, (0, 1))
    return list(counts / counts.max())


def score_axis(marks: Iterable[Sequence[float]], width: float, top: float) -> Axis:
    """An axis around some scores and their intervals, within the scale."""
    axis = Axis.around(np.concatenate(list(marks)), 10, width - 10, 0.08)
    return attrs.evolve(axis, low=max(axis.low, 0), high=min(axis.high, top))


def _path(xs: NDArray[np.float64], ys: NDArray[np.float64]) -> str:
    """A line that breaks where a point is not finite. `h0` makes a lone point a dot."""
    steps, drawing = [], False
    for x, y in zip(xs, ys, strict=True):
        if finite := math.isfinite(x + y):
            steps.append(f"L{x:g} {y:g}" if drawing else f"M{x:g} {y:g}h0")
        drawing = finite
    return "".join(steps)
