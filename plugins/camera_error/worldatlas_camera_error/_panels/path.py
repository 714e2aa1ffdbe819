"""The recovered camera path against the request, for a video's page in the report."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from worldatlas_core import Curve, Figure, Panel, Plot, Scored, Table, Timeline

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
from .._thresholds import ANGLE
from .frames import Numbering, fits_timeline
from .headlines import against_moves, against_path
from .maps import FULL_MOVE, LEGEND, Stretch, maps, size_of

_MOST_SEGMENTS = 6
"""A longer request is drawn as one path."""
_FULL_TURN = 30.0
"""In degrees: the benchmark's pan. An axis of angles spans at least this much."""
_TURNS = {"pan": Y, "tilt": X, "roll": Z}
_SCALE = " A length of 0.5 is the distance to the nearest surfaces."
_SIGNS = " A positive turn is to the right, up or clockwise."
_TRUE_SCALE = " Lengths are those of the requested path."
_COLUMNS = {
    "Moved": ("translation_progress", "translation_pred_disp", "orbit_path_length"),
    "Move's direction": ("translation_heading", "translation_direction_cos"),
    "Turn's direction": ("rotation_heading", "rotation_direction_cos"),
    "Drift": ("translation_drift", "idle_translation_drift"),
}
"""Each column of the table of segments, with its key under the various policies."""


class CameraPanel(Panel):
    """Paths from above and from the side, turns over time, and the score of each segment."""

    name = "camera_path"
    metric = METRIC

    def headline(self, scored: Scored) -> str | None:
        details, paths = scored.result.details, scored.array("comparison")
        if segments := _segments(scored):
            poses, known = None if paths is None else paths[0], details.get("unit_known", True)
            said = against_moves(segments, _numbering(scored, segments), poses, unit_known=known)
        elif paths is not None:
            said = against_path(*paths)
        else:
            return None
        return " ".join([said, *details.get("unreliable_causes", ())])

    def figures(self, scored: Scored) -> Iterator[Figure]:
        segments = _segments(scored)
        if (paths := scored.array("comparison")) is not None:
            recovered, requested = invert(paths[1, 0]) @ paths
            stretches = _stretches(recovered, requested, segments)
            size = FULL_MOVE if segments else size_of(requested)
            frames = Numbering.of(scored, len(recovered))
            yield from maps(stretches, frames, size, LEGEND + (_SCALE if segments else _TRUE_SCALE))
            yield from _turns(recovered, stretches, frames)
            if fits_timeline(scored, len(recovered)):
                yield from _gaps(recovered, requested, size)
        elif (poses := scored.array("poses")) is not None:
            whole = Stretch("estimated", 0, invert(poses[0]) @ poses, None)
            yield from maps([whole], Numbering.of(scored, len(poses)), FULL_MOVE, LEGEND + _SCALE)
        if segments:
            yield _table(
                segments, _numbering(scored, segments), None if paths is None else paths[0]
            )


def _segments(scored: Scored) -> Sequence[Mapping[str, Any]]:
    details = scored.result.details
    return details.get("segments") or details.get("native_intent_segments") or []


def _numbering(scored: Scored, segments: Sequence[Mapping[str, Any]]) -> Numbering:
    return Numbering.of(scored, max(segment["end_frame"] for segment in segments))


def _stretches(
    recovered: Array, requested: Array, segments: Sequence[Mapping[str, Any]]
) -> list[Stretch]:
    if not 1 < len(segments) <= _MOST_SEGMENTS:
        return [Stretch("estimated", 0, recovered, requested)]
    stretches = []
    for segment in segments:
        first, end = segment["start_frame"], segment["end_frame"]
        # Each move is judged from where the camera was when it began.
        ideal = np.concatenate([recovered[first : first + 1], requested[first + 1 : end]])
        stretches.append(Stretch(segment["label"], first, recovered[first:end], ideal))
    return stretches


def _turns(recovered: Array, stretches: list[Stretch], frames: Numbering) -> Iterator[Plot]:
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
                points=np.column_stack(
                    [frames.numbers[first : first + len(angles)], angles[:, axis]]
                ),
                dashed=dashed,
                frames=() if dashed else frames.frames(first, len(angles)),
            )
            for label, axis in _TURNS.items()
            if axis == Y or largest[axis] > ANGLE.noise
            for first, angles, dashed in lines
        ],
        x_label=frames.noun,
        y_label="degrees",
        y_range=(-_FULL_TURN, _FULL_TURN),
        caption=f"Summed about the camera's own axes.{_SIGNS} Solid: estimated. Dashed: requested.",
        # From above, a turn on the spot is only a dot.
        in_paper=any(asked and np.abs(angles).max() > ANGLE.noise for _, angles, asked in lines),
    )


def _gaps(recovered: Array, requested: Array, size: float) -> Iterator[Timeline]:
    yield Timeline(
        title="Distance from the requested path",
        values=lengths(centres(recovered) - centres(requested)).tolist(),
        value_range=(0, size),
    )
    yield Timeline(
        title="Angle from the requested view",
        values=lengths(rotation_vectors(rotations(recovered), rotations(requested))).tolist(),
        unit="°",
        value_range=(0, _FULL_TURN),
    )


def _table(segments: Sequence[Mapping[str, Any]], frames: Numbering, poses: Array | None) -> Table:
    """The score comes early, since a narrow screen shows only the first columns."""
    spans = [(s["start_frame"], s["end_frame"] - 1) for s in segments]
    columns: dict[str, list[Any]] = {
        "Request": [s["label"] for s in segments],
        "Score": [round(s["segment_score"], 2) for s in segments],
        f"{frames.noun.title()}s": [frames.span(*span) for span in spans],
    }
    if poses is not None and len(poses) > 1:
        turned = odometry(poses)[1]
        turns = np.array([turned[last] - turned[first] for first, last in spans])
        for label, axis in _TURNS.items():
            if axis == Y or np.abs(turns[:, axis]).max() > ANGLE.noise:
                columns[f"{label.title()} (°)"] = (turns[:, axis].round(1) + 0.0).tolist()
    for title, keys in _COLUMNS.items():
        cells = [
            next((round(s[k], 2) + 0.0 for k in keys if s.get(k) is not None), None)
            for s in segments
        ]
        if set(cells) != {None}:
            columns[title] = cells
    return Table(
        title="Segments",
        columns=list(columns),
        rows=list(zip(*columns.values(), strict=True)),
        caption="A direction of 1 is exactly as requested, and 0 or less is across or against it."
        + _SIGNS
        + _SCALE,
    )
