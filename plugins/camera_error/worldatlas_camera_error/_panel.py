"""The recovered camera path against the request, for a video's page in the report."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from worldatlas_core import Curve, Figure, Panel, Plot, Scored, Table, Timeline

from ._evidence import METRIC
from ._geometry import (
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
from ._thresholds import ANGLE, DISTANCE

_MOST_COLOURS = 6
"""A request with more kinds of move is drawn as one path."""
_WEDGES = 6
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
            yield from _maps(stretches, in_true_unit=not segments)
            yield from _turns(recovered, stretches)
            yield from _gaps(recovered, requested)
        elif (poses := scored.array("poses")) is not None:
            whole = _Stretch("recovered", 0, invert(poses[0]) @ poses, None)
            yield from _maps([whole], in_true_unit=False)
        if segments:
            yield _table(segments)


def _stretches(
    recovered: Array, requested: Array, segments: Sequence[Mapping[str, Any]]
) -> list[_Stretch]:
    if not segments or len({segment["label"] for segment in segments}) > _MOST_COLOURS:
        return [_Stretch("camera", 0, recovered, requested)]
    stretches = []
    for segment in segments:
        first, end = segment["start_frame"], segment["end_frame"]
        # Each move is judged from where the camera was when it began.
        ideal = np.concatenate([recovered[first : first + 1], requested[first + 1 : end]])
        stretches.append(_Stretch(segment["label"], first, recovered[first:end], ideal))
    return stretches


def _maps(stretches: list[_Stretch], *, in_true_unit: bool) -> Iterator[Plot]:
    paths = [path for s in stretches for path in (s.recovered, s.requested) if path is not None]
    extent = np.ptp(centres(np.concatenate(paths)), axis=0)
    wedge = 0.07 * (extent.max() if in_true_unit and extent.any() else max(extent.max(), 0.3))
    unit = "that of the true poses" if in_true_unit else "twice the depth of the nearest surfaces"
    caption = (
        "Solid: recovered. Dashed: requested. Wedges open in the direction of view. The camera"
        f" starts at the origin. The unit of length is {unit}."
    )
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
    corners = np.array([[0.0, 0.0, size], [0.0, 0.0, 0.0], [0.0, 0.0, size], [0.0, 0.0, size]])
    corners[:, across] = np.array([-0.5, 0.0, 0.5, -0.5]) * size
    for stretch in stretches:
        yield Curve(label=stretch.label, points=centres(stretch.recovered) @ view.T)
        marked = np.linspace(
            len(stretch.recovered) - 1,
            0,
            max(_WEDGES // len(stretches), 1),
            endpoint=stretch.first == 0,
        )
        for pose in stretch.recovered[np.unique(marked.round().astype(int))]:
            yield Curve(label=stretch.label, points=_placed(corners, pose) @ view.T)
        if stretch.requested is not None:
            for points in (centres(stretch.requested), _placed(corners, stretch.requested[-1])):
                yield Curve(label=stretch.label, points=points @ view.T, dashed=True)


def _placed(points: Array, pose: Array) -> Array:
    return points @ rotations(pose).T + centres(pose)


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
        title: [next((s[key] for key in keys if key in s), None) for s in segments]
        for title, keys in _COLUMNS.items()
    }
    columns = {
        "Request": [s["label"] for s in segments],
        "Frames": [f"{s['start_frame']} to {s['end_frame'] - 1}" for s in segments],
        **{title: cells for title, cells in columns.items() if set(cells) != {None}},
    }
    return Table(
        title="Segments",
        columns=list(columns),
        rows=list(zip(*columns.values(), strict=True)),
        caption="A direction of 1 is exactly as requested, and 0 or less is across or against it.",
    )
