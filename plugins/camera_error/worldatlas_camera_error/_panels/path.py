"""The recovered camera path against the request, for a video's page in the report."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from worldatlas_core import Curve, Figure, Panel, Plot, Result, Scored, Table, Timeline

from .._evidence import METRIC
from .._geometry import (
    Array,
    X,
    Y,
    Z,
    centres,
    invert,
    lengths,
    odometry,
    rotation_vectors,
    rotations,
)
from .._thresholds import ANGLE, DISTANCE

_MOST_SEGMENTS = 6
"""A longer request is drawn as one path."""
_WEDGES = 5
_TURNS = {"pan right": Y, "tilt up": X, "roll clockwise": Z}
_COLUMNS = {
    "Moved": ("translation_progress", "translation_pred_disp", "orbit_path_length"),
    "Turned (°)": ("rotation_progress", "rotation_pred_deg", "orbit_rotation_deg"),
    "Move's direction": ("translation_heading", "translation_direction_cos"),
    "Turn's direction": ("rotation_heading", "rotation_direction_cos"),
    "Drift": ("translation_drift", "idle_translation_drift"),
    "Unasked turn (°)": ("rotation_drift", "idle_rotation_drift_deg"),
    "Score": ("segment_score",),
}
"""Each column of the table of segments, with its key under the various policies."""


@attrs.frozen(eq=False)
class _Stretch:
    """Part of both paths, from the frame `first` on."""

    label: str
    first: int
    recovered: Array
    requested: Array | None


class CameraPanel(Panel):
    """Paths from above and from the side, turns over time, and the score of each segment."""

    name = "camera_path"
    metric = METRIC

    def figures(self, scored: Scored) -> Iterator[Figure]:
        details = scored.result.details
        segments = details.get("segments") or details.get("native_intent_segments") or []
        if (paths := scored.array("comparison")) is not None:
            recovered, requested = invert(paths[1, 0]) @ paths
            stretches = _stretches(recovered, requested, segments)
            yield from _maps(stretches, _caption(scored.result, in_true_unit=not segments))
            yield from _turns(recovered, stretches)
            if scored.video is None or scored.video.frame_count == len(recovered):
                yield from _gaps(recovered, requested)
        elif (poses := scored.array("poses")) is not None:
            whole = _Stretch("recovered", 0, invert(poses[0]) @ poses, None)
            yield from _maps([whole], _caption(scored.result, in_true_unit=False))
        if segments:
            yield _table(segments)


def _stretches(
    recovered: Array, requested: Array, segments: Sequence[Mapping[str, Any]]
) -> list[_Stretch]:
    if not 1 < len(segments) <= _MOST_SEGMENTS:
        return [_Stretch("recovered", 0, recovered, requested)]
    stretches = []
    for segment in segments:
        first, end = segment["start_frame"], segment["end_frame"]
        # Each move is judged from where the camera was when it began.
        ideal = np.concatenate([recovered[first : first + 1], requested[first + 1 : end]])
        stretches.append(_Stretch(segment["label"], first, recovered[first:end], ideal))
    return stretches


def _caption(result: Result, *, in_true_unit: bool) -> str:
    caption = (
        "Solid: recovered. Dashed: requested. The camera starts at the origin, and wedges open"
        " the way it looks."
    )
    if in_true_unit:
        caption += " Lengths are in the unit of the requested path."
    elif "pose_scale_unset" not in result.warnings:
        caption += " One unit is twice the depth of the nearest surfaces."
    if spans := result.details.get("unreliable_frames"):
        caption += f" Not to be trusted: frames {', '.join(_span(*span) for span in spans)}."
    return caption


def _span(first: int, last: int) -> str:
    return f"{first}\N{EN DASH}{last}"


def _maps(stretches: list[_Stretch], caption: str) -> Iterator[Plot]:
    paths = [path for s in stretches for path in (s.recovered, s.requested) if path is not None]
    extent = np.ptp(centres(np.concatenate(paths)), axis=0)
    # A camera that only turns is drawn at a size that its jitter cannot fill.
    wedge = 0.08 * extent.max() if extent.max() > DISTANCE.noise else DISTANCE.certain
    yield Plot(
        title="Camera path from above",
        curves=list(_curves(stretches, np.array([[1, 0, 0], [0, 0, 1]]), X, wedge)),
        x_label="right",
        y_label="forward",
        equal_axes=True,
        caption=caption,
    )
    if extent[Y] > max(0.2 * extent.max(), DISTANCE.noise):
        yield Plot(
            title="Camera path from the side",
            curves=list(_curves(stretches, np.array([[0, 0, 1], [0, -1, 0]]), Y, wedge)),
            x_label="forward",
            y_label="up",
            equal_axes=True,
        )


def _curves(stretches: list[_Stretch], view: Array, across: int, size: float) -> Iterator[Curve]:
    """Project the paths with `view`, 2 x 3, and mark a few poses by a wedge."""
    corners = np.array([[0.0, 0.0, 0.0], [0.0, 0.0, size], [0.0, 0.0, size], [0.0, 0.0, 0.0]])
    corners[1:3, across] = -0.45 * size, 0.45 * size

    def outline(poses: Array, marked: Iterable[int]) -> Array:
        wedges = (corners @ rotations(poses[i]).T + centres(poses[i]) for i in marked)
        lifted_pen = np.full((1, 3), np.nan)
        strokes = [centres(poses), *(part for wedge in wedges for part in (lifted_pen, wedge))]
        return np.concatenate(strokes) @ view.T

    alone = len(stretches) == 1
    for stretch in stretches:
        last = len(stretch.recovered) - 1
        marked = np.linspace(0, last, _WEDGES if alone else 2).round().astype(int)
        points = outline(stretch.recovered, marked[1:] if stretch.first else marked)
        yield Curve(label=stretch.label, points=points)
        if stretch.requested is not None:
            label = "requested" if alone else stretch.label
            yield Curve(label=label, points=outline(stretch.requested, [last]), dashed=True)


def _turns(recovered: Array, stretches: list[_Stretch]) -> Iterator[Plot]:
    if len(recovered) < 2:
        return
    turned = odometry(recovered)[1]
    lines = [(0, turned, False)] + [
        (s.first, turned[s.first] + odometry(s.requested)[1], True)
        for s in stretches
        if s.requested is not None and len(s.requested) > 1
    ]
    largest = np.abs(np.concatenate([angles for _, angles, _ in lines])).max(axis=0)
    yield Plot(
        title="Turns of the camera",
        curves=[
            Curve(
                label=label,
                points=np.column_stack([first + np.arange(len(angles)), angles[:, axis]]),
                dashed=dashed,
            )
            for label, axis in _TURNS.items()
            if axis == Y or largest[axis] > ANGLE.noise
            for first, angles, dashed in lines
        ],
        x_label="frame",
        y_label="degrees",
        caption="Added up about the camera's own axes. Solid: recovered. Dashed: requested.",
    )


def _gaps(recovered: Array, requested: Array) -> Iterator[Timeline]:
    yield Timeline(
        title="Distance from the requested path",
        values=lengths(centres(recovered) - centres(requested)).tolist(),
    )
    yield Timeline(
        title="Angle from the requested view",
        values=lengths(rotation_vectors(rotations(recovered), rotations(requested))).tolist(),
        unit="°",
    )


def _table(segments: Sequence[Mapping[str, Any]]) -> Table:
    columns = {
        title: [
            next((round(s[k], 3) for k in keys if s.get(k) is not None), None) for s in segments
        ]
        for title, keys in _COLUMNS.items()
    }
    columns = {
        "Request": [s["label"] for s in segments],
        "Frames": [_span(s["start_frame"], s["end_frame"] - 1) for s in segments],
        **{title: cells for title, cells in columns.items() if set(cells) != {None}},
    }
    return Table(
        title="Segments",
        columns=list(columns),
        rows=list(zip(*columns.values(), strict=True)),
        caption="A direction of 1 is exactly as requested, and 0 or less is across or against it.",
    )
