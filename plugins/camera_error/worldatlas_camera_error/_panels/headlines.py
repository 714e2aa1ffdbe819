"""What the camera was asked and what it did, in a sentence or two."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from .._geometry import Array, angles_between, centres, lengths, odometry, rotations
from .._requests.vocabulary import TOKENS
from .._thresholds import ANGLE, DISTANCE, Threshold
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
_KINDS: dict[str, tuple[Callable[[float], str], Threshold]] = {
    "translation": (
        lambda length: f"moved {2 * length:.0%} of the distance to the nearest surfaces",
        DISTANCE,
    ),
    "rotation": ("turned {:.1f}°".format, ANGLE),
}
_WHOLE_MOTION = {
    "translation": ("translation_pred_disp", "orbit_path_length", "idle_translation_drift"),
    "rotation": ("rotation_pred_deg", "orbit_rotation_deg", "idle_rotation_drift_deg"),
}
_ON_COURSE = 0.9
"""The cosine from which a direction is as asked: 26 degrees."""
_FLAWLESS = 0.95
"""The score from which a segment needs no explanation."""


def against_moves(segments: Sequence[Record], frames: Numbering) -> str:
    """Describe the only move, or the one that scored least."""
    worst = min(segments, key=lambda segment: segment["segment_score"])
    label = worst["label"]
    asked = f"to {PHRASES[label]}" if label in PHRASES else f"for “{label}”"
    asked_first = sorted(_KINDS, key=lambda kind: f"{kind}_progress" not in worst)
    did = " and ".join(filter(None, (_motion(worst, kind) for kind in asked_first)))
    if len(segments) == 1:
        opening = "Asked"
    elif worst["segment_score"] >= _FLAWLESS:
        return f"Asked for {len(segments)} moves; made each of them."
    else:
        span = frames.span(worst["start_frame"], worst["end_frame"] - 1)
        opening = f"Of {len(segments)} moves, the worst is in {frames.noun}s {span}: asked"
    return f"{opening} {asked}{'; ' * bool(did)}{did}.{_reason(worst)}"


def against_path(recovered: Array, truth: Array) -> str:
    """Describe two paths that a policy has laid over each other."""
    wanted, made = (lengths(odometry(path)[1]).max() for path in (truth, recovered))
    angle = angles_between(rotations(recovered), rotations(truth)).mean()
    said = (
        f"Asked to follow a path that turns {wanted:.1f}°; turned {made:.1f}°."
        f" On average the view is {angle:.1f}° off"
    )
    if size := lengths(centres(truth) - centres(truth[0])).max():
        distance = lengths(centres(recovered) - centres(truth)).mean()
        said += f", and the position is off by {distance / size:.0%} of the path's size"
    return f"{said}."


def _motion(segment: Record, kind: str) -> str | None:
    words, threshold = _KINDS[kind]
    if (progress := segment.get(f"{kind}_progress")) is not None:
        way = ", that way" if progress > -threshold.noise else ", the opposite way"
        return words(abs(progress)) + (way if abs(progress) > threshold.noise else "")
    if (drift := segment.get(f"{kind}_drift")) is not None:
        if "purity" not in segment:
            return words(drift)
        return f"{words(drift)}, unasked" if drift > threshold.noise else None
    amount = next((segment[key] for key in _WHOLE_MOTION[kind] if key in segment), None)
    if amount is None:
        return None
    cosine = segment.get(f"{kind}_direction_cos")
    if cosine is None or amount <= threshold.noise:
        return words(amount)
    return f"{words(amount)}, {_way(cosine)}"


def _way(cosine: float) -> str:
    if abs(cosine) >= _ON_COURSE:
        return "that way" if cosine > 0 else "the opposite way"
    return f"in a direction {np.degrees(np.arccos(cosine)):.0f}° away from that"


def _reason(segment: Record) -> str:
    """Why the score is not what the size and direction of the motion would suggest."""

    def least(factor: str) -> float:
        return float(min(segment.get(f"{kind}_{factor}", 1.0) for kind in _KINDS))

    no_orbit = (
        segment.get("orbit_path_length", np.inf) < DISTANCE.certain
        and segment["orbit_rotation_deg"] < ANGLE.certain
    )
    if least("confidence") < _FLAWLESS or no_orbit:
        return " The benchmark gives 50 to a camera that stands still."
    if min(segment.get(f"{kind}_progress", 0) + _KINDS[kind][1].noise for kind in _KINDS) < 0:
        return ""
    if least("amount") < _FLAWLESS:
        return " The requested move is too small to count in full."
    if least("continuity") < _FLAWLESS:
        return " Much of that was a single jump."
    if least("heading") < _FLAWLESS:
        return " It strayed from that direction, or its speed was uneven."
    return ""
