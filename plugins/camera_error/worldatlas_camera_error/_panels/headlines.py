"""What the camera was asked and what it did, in a sentence or two."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from .._geometry import Array, angles_between, centres, lengths, odometry, rotations
from .._policies.keys.response import LEAST_SHARE
from .._requests.vocabulary import TOKENS
from .._thresholds import ANGLE, DISTANCE
from .frames import Numbering

Record: TypeAlias = Mapping[str, Any]
"""A segment as `native_intended` or `strict_intent` writes it."""

PHRASES = {token: token.replace("_", " ") for token in TOKENS} | {
    "fixed": "stand still",
    "pedestal_up": "rise",
    "pedestal_down": "descend",
    "roll_cw": "roll clockwise",
    "roll_ccw": "roll anticlockwise",
}
_MOVED = (("moved left", "moved right"), ("rose", "descended"), ("pulled out", "pushed in"))
_TURNED = (
    ("tilted down", "tilted up"),
    ("panned left", "panned right"),
    ("rolled anticlockwise", "rolled clockwise"),
)
"""Along and about x, y and z: what a negative and a positive amount are called."""
_KINDS = {"translation": DISTANCE, "rotation": ANGLE}
_FLAWLESS = 0.95
"""The score from which a segment needs no explanation."""


def against_moves(
    segments: Sequence[Record], frames: Numbering, poses: Array | None, *, unit_known: bool
) -> str:
    """Describe the only move, or the one that scored least."""
    worst = min(segments, key=lambda segment: segment["segment_score"])
    label, first, end = worst["label"], worst["start_frame"], worst["end_frame"]
    asked = f"to {PHRASES[label]}" if label in PHRASES else f"for “{label}”"
    if len(segments) == 1:
        opening = "Asked"
    elif worst["segment_score"] >= _FLAWLESS:
        return f"Asked for {len(segments)} moves; made each of them."
    else:
        span = frames.span(first, end - 1)
        opening = f"Of {len(segments)} moves, the worst is in {frames.noun}s {span}: asked"
    did = "" if poses is None else f"; the camera {_motion(poses[first:end], unit_known)}"
    return f"{opening} {asked}{did}.{_pitch(worst)}{_reason(worst)}"


def against_path(recovered: Array, truth: Array) -> str:
    """Describe two paths that a policy has laid over each other."""
    angle = angles_between(rotations(recovered), rotations(truth)).mean()
    said = (
        f"Asked to follow a camera that {_motion(truth, False)}; this one"
        f" {_motion(recovered, False)}. On average the view is {angle:.1f}° off"
    )
    if size := lengths(centres(truth) - centres(truth[0])).max():
        distance = lengths(centres(recovered) - centres(truth)).mean()
        said += f", and the position is off by {distance / size:.0%} of the path's size"
    return f"{said}."


def _motion(poses: Array, unit_known: bool) -> str:
    """Where it moved and turned at the farthest, and whether it came back."""
    if len(poses) < 2:
        return "stood still"
    clauses = []
    for path, threshold in zip(odometry(poses), _KINDS.values(), strict=True):
        farthest = path[lengths(path).argmax()]
        if (size := float(lengths(farthest))) <= threshold.noise:
            continue
        axes = [a for a in np.argsort(-abs(farthest)) if abs(farthest[a]) > LEAST_SHARE * size]
        if threshold is ANGLE:
            turns = (f"{_TURNED[a][int(farthest[a] > 0)]} by {abs(farthest[a]):.1f}°" for a in axes)
            clause = " and ".join(turns)
        else:
            clause = " and ".join(_MOVED[a][int(farthest[a] > 0)] for a in axes)
            clause += f" by {_distance(size)}" * unit_known
        clauses.append(clause + ", then went back" * bool(path[-1] @ farthest < size**2 / 2))
    return ", and ".join(clauses) or "stood still"


def _distance(length: float) -> str:
    return f"{2 * length:.0%} of the distance to the nearest surfaces"


def _pitch(segment: Record) -> str:
    """Why a slanting path was taken for a level one."""
    pitch = segment.get("pitch", 0.0)
    if abs(pitch) < ANGLE.certain:
        return ""
    way = "up" if pitch > 0 else "down"
    return f" It is judged as looking {way} by {abs(pitch):.0f}° from level ground."


def _reason(segment: Record) -> str:
    """What the score needed, and did not get."""

    def least(factor: str) -> float:
        return float(min(segment.get(f"{kind}_{factor}", 1.0) for kind in _KINDS))

    no_orbit = (
        segment.get("orbit_path_length", np.inf) < DISTANCE.certain
        and segment["orbit_rotation_deg"] < ANGLE.certain
    )
    if least("confidence") < _FLAWLESS or no_orbit:
        return " The benchmark gives 50 for a requested move that is not made at all."
    needs = {
        "translation": f"a move of {_distance(DISTANCE.certain)}",
        "rotation": f"a turn of {ANGLE.certain:g}°",
    }
    if short := [
        need for kind, need in needs.items() if segment.get(f"{kind}_amount", 1) < _FLAWLESS
    ]:
        return f" A full score needs {' and '.join(short)} in the requested direction."
    if least("continuity") < _FLAWLESS:
        return " Much of that was a single jump."
    if segment.get("purity", 1) < min(least("heading"), _FLAWLESS):
        stray = "turn" if "rotation_drift" in segment else "leave its spot"
        return f" It was not asked to {stray}."
    if least("heading") < _FLAWLESS:
        return " It strayed from the requested direction, or its speed was uneven."
    return ""
