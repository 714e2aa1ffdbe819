"""Lays out charts: from data to the coordinates that the templates draw as SVG."""

import math
import sys
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..._analysis.means.horizon import BASELINE, Horizon
from ..._contract.panels import Curve, Plot, Timeline
from ..._contract.samples import VideoInfo
from . import wording

_BINS = 25
_COLOURS = 6
_LEAST_POINTS = 20
"""The least that a ranking's axis spans, so that half a point never looks like a gulf."""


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
        low, high = float(np.asarray(values).min()), float(np.asarray(values).max())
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
        return [
            (self(index * step), wording.rounded(index * step, 6))
            for index in range(first, last + 1)
        ]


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
    description: str
    """Where the curves lie, in words, for the keyboard and those who cannot see them."""
    bands: Sequence[tuple[str, int]] = ()
    """The outline and colour of each interval."""
    points: Sequence[tuple[int, None, float, float]] = ()
    """As for a timeline, those points that belong to a frame."""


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
    least = figure.value_range or _usual_range(values[known], is_share=not figure.unit)
    y = Axis.around([*values[known], *least], 104, 6)
    # Stems show what was lost: they rise from no error, or hang from the best value.
    base = y.high if figure.higher_is_better else min(max(0.0, y.low), y.high)
    points = [
        (int(frame), float(wording.rounded(value)), float(x(frame)), float(y(value)))
        for frame, value in zip(frames[known], values[known], strict=True)
    ]
    worst = np.argmin(values[known]) if figure.higher_is_better else np.argmax(values[known])
    line = _path(x(frames[known]), y(values[known]))  # A metric may measure every other frame.
    return TimelineChart(
        figure=figure, x=x, y=y, line=line, baseline=y(base), points=points, worst=points[worst]
    )


def _usual_range(values: NDArray[np.float64], *, is_share: bool) -> tuple[float, float]:
    """For a figure that names no range: from zero, and up to 1 if the values may be shares."""
    return (0, 1) if is_share and 0 <= values.min() <= values.max() <= 1 else (0, 0)


def plot(figure: Plot, video: VideoInfo | None = None, grey: str | None = None) -> PlotChart | None:
    """Lay out a plot, unless it has no points. The curves of the label `grey` take no colour."""
    arrays = [np.asarray(curve.points, np.float64).reshape(-1, 2) for curve in figure.curves]
    known = [array[np.isfinite(array).all(axis=1)] for array in arrays]
    if not any(map(len, known)):
        return None
    every = np.concatenate(known)
    xs = [*every[:, 0], *(figure.x_range or ())]
    ys = [*every[:, 1], *(figure.y_range or (() if figure.equal_axes else (0,)))]
    x, y = Axis.around(xs, 52, 352, 0.05), Axis.around(ys, 226, 6, 0.05)
    if figure.equal_axes:
        spread = [axis for axis, values in ((x, xs), (y, ys)) if np.ptp(values)]
        per_pixel = max(axis.per_pixel for axis in spread or (x, y))
        x, y = x.zoomed_out(per_pixel), y.zoomed_out(per_pixel)
    legend: dict[str, tuple[int, bool]] = {}
    lines = []
    points: dict[str, list[NDArray[np.float64]]] = {}
    for curve, array, drawn in zip(figure.curves, arrays, known, strict=True):
        if len(drawn):
            unused = _COLOURS if curve.label == grey else len(legend) % _COLOURS
            colour, _ = legend.setdefault(curve.label, (unused, curve.dashed))
            start = (x(drawn[0, 0]), y(drawn[0, 1]))
            lines.append((_path(x(array[:, 0]), y(array[:, 1])), colour, curve.dashed, start))
            points.setdefault(curve.label + " (dashed)" * curve.dashed, []).append(drawn)
    text = "\n".join(_extent(figure, name, np.concatenate(own)) for name, own in points.items())
    window = video.frame_indices if video else range(sys.maxsize)
    framed = [
        (window[frame], None, float(x(point[0])), float(y(point[1])))
        for curve, array in zip(figure.curves, arrays, strict=True)
        for frame, point in zip(curve.frames, array, strict=False)
        if 0 <= frame < len(window) and np.isfinite(point).all()
    ]
    return PlotChart(
        figure=figure, x=x, y=y, lines=lines, legend=legend, description=text, points=framed
    )


def against_horizon(
    horizon: Horizon, title: str, unit: str | None, *, intervals: bool
) -> PlotChart | None:
    """Lay out each model's mean at every frame, with its interval, and the baseline."""
    models = enumerate(horizon.models.items())
    bands = [(model, band, place // _COLOURS % 2 == 1) for place, (model, band) in models]
    bands += [(BASELINE, horizon.baseline, True)] if horizon.baseline else []
    ends = np.concatenate([end for _, one, _ in bands for end in (one.low, one.mean, one.high)])
    chart = plot(
        Plot(
            title=f"{title} against the horizon",
            curves=[
                Curve(label=name, points=list(enumerate(band.mean)), dashed=dashed)
                for name, band, dashed in bands
            ],
            x_label="Frame",
            y_label=f"{title} ({suffix})"
            if (suffix := wording.unit_suffix(unit).strip())
            else title,
            y_range=(float(np.nanmin(ends)), float(np.nanmax(ends))),
            caption=f"{horizon.caption if intervals else horizon.caption.partition(', ')[0]}.",
        ),
        grey=BASELINE,
    )
    assert chart is not None
    outlines = []
    for name, band, _ in bands if intervals else ():
        frames = np.flatnonzero(np.isfinite(band.low))
        ys = np.concatenate([band.low[frames], band.high[frames[::-1]]])
        outline = _path(chart.x(np.concatenate([frames, frames[::-1]])), chart.y(ys))
        outlines.append((outline, chart.legend[name][0]))
    return attrs.evolve(chart, bands=outlines)


def _extent(figure: Plot, name: str, points: NDArray[np.float64]) -> str:
    spans = [
        f"{label} {wording.span((values.min(), values.max()), unit='')}"
        for label, values in zip(
            (figure.x_label or "x", figure.y_label or "y"), points.T, strict=True
        )
    ]
    return f"{name or 'The line'}: {', '.join(spans)}."


def histogram(values: NDArray[np.float64], axis: Axis) -> list[float]:
    """The heights, from 0 to 1, of equal bins that span the axis."""
    counts, _ = np.histogram(values, _BINS, (axis.low, axis.high))
    return list(counts / counts.max())


def whole_scale(values: Sequence[float], unit: str | None, width: float) -> Axis:
    """An axis from 0 to 100, or in a unit from 0 to the largest value."""
    own = values if np.round(values, 6).any() else [1]
    ends = [0, 100] if unit is None else [0, *own]
    return Axis(min(ends), max(ends), 10, width - 10)


def interval_scale(values: Sequence[float], unit: str | None, width: float) -> Axis:
    """An axis that holds some scores and the ends of their intervals."""
    if unit is not None:
        return whole_scale(values, unit, width)
    reach = min(max(1.15 * float(np.ptp(values)), _LEAST_POINTS), 100)
    low = min(max((min(values) + max(values) - reach) / 2, 0), 100 - reach)
    return Axis(low, low + reach, 10, width - 10)


def _path(xs: NDArray[np.float64], ys: NDArray[np.float64]) -> str:
    """A line that breaks where a point is not finite. `h0` makes a lone point a dot."""
    steps, drawing = [], False
    for x, y in zip(xs, ys, strict=True):
        if finite := math.isfinite(x + y):
            steps.append(f"L{x:g} {y:g}" if drawing else f"M{x:g} {y:g}h0")
        drawing = finite
    return "".join(steps)
