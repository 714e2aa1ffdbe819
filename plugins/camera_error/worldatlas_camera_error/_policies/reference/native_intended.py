"""The benchmark's default policy: did each segment go in the direction that was asked?"""

import itertools
import math
from typing import Any

import attrs
import numpy as np

from worldatlas_core import Policy, Result, Sample, Score, VideoInfo

from ..._ambiguity import check_request, check_unit, check_view
from ..._evidence import METRIC, CameraPoses, comparison
from ..._fits.steps import steadied
from ..._geometry import Array, angles_between, lengths, rotations
from ..._requests.canonical import canonical_moves
from ..._requests.readers import ReadsMoves
from ..._settings import for_row
from ..._thresholds import ANGLE, DISTANCE, Threshold, stillness
from .boundaries import by_frame_counts, equal_intervals
from .guides import build_guide, displacement, mean_errors, path_length, total_turn
from .intents import Intent, Intents, read_intents
from .quirks import quirks

ACCURACY = "native_intent_accuracy"
_COUNT_SLACK = 0.1
"""Share by which the actions' frames may differ from the video's. Models pad and trim a few."""


@attrs.frozen
class NativeIntended(ReadsMoves, Policy[CameraPoses, Intents]):
    """Scores the direction of each requested move. The score is in `details`, not in `raw`."""

    name = "native_intended"
    metric = METRIC
    version = "v2_direction_confidence"
    aliases = ("native_intent", "intended")
    normalization = "accuracy"
    reference = True
    depends_on = ("size", "rate", "length")

    def request(self, sample: Sample) -> Intents:
        return read_intents(sample, for_row(self, sample, "action_dialect").action_dialect)

    def score(self, evidence: CameraPoses, request: Intents, video: VideoInfo) -> Score:
        def score_of(other: CameraPoses) -> float:
            return float(self._score(other, request, video).details[ACCURACY])

        score = self._score(evidence, request, video)
        # The benchmark always spreads the moves over the scored frames.
        moves = request.moves and attrs.evolve(request.moves, pairing="span_scored")
        if moves:
            check_request(moves, evidence, video)
        check_unit(score.details[ACCURACY], score_of, evidence)
        check_view(score_of, evidence)

        warnings = list(request.warnings)
        if moves:
            warnings += quirks(score.details[ACCURACY], moves, evidence, video)
        frames = sum(intent.frame_count or 0 for intent in request.sequence)
        counts = (video.frame_count, video.source_frame_count)
        fits = any(abs(frames - count) <= max(1, _COUNT_SLACK * count) for count in counts)
        if moves and moves.counts_frames and len(request.sequence) > 1 and frames and not fits:
            warnings.append("frame_count_mismatch")
        return attrs.evolve(score, warnings=warnings)

    def _score(self, evidence: CameraPoses, request: Intents, video: VideoInfo) -> Score:
        poses = steadied(evidence.within(video).poses, request.moves).astype(np.float32)
        counts = [intent.frame_count for intent in request.sequence if intent.frame_count]
        if counts and len(poses) > 1:
            method, boundaries = "action_frame_counts", by_frame_counts(counts, len(poses))
        else:
            method = "equal_intervals"
            boundaries = equal_intervals(len(request.sequence), len(poses))
        segments, guide = _score_segments(request, poses, boundaries)
        accuracy = np.average(
            [segment["segment_score"] for segment in segments], weights=np.diff(boundaries) + 1
        )

        distance, angle = mean_errors(guide, poses)
        length, turn = path_length(poses), total_turn(poses)
        legacy = {
            "nate_translation": min(1.0, distance / max(length, 0.5)),
            "nate_rotation": min(1.0, angle / max(turn, 10.0)),
        }
        legacy["legacy_accuracy"] = 1 - sum(legacy.values()) / 2
        raw = {"ate_translation": distance, "ate_rotation": angle, **legacy}
        details = {
            "accuracy": float(accuracy),
            "scoring_version": self.version,
            "count": len(segments),
            "segments": segments,
            "boundary_policy": method,
            "gt_frame_count": len(poses),
            "pred_frame_count": len(poses),
            "path_length": length,
            "rotation_deg": turn,
            **legacy,
        }
        worst = min(segments, key=lambda segment: segment["segment_score"])
        ignored = request.moves.ignored_keys if request.moves else ()
        return Score(
            {key: round(value, 4) for key, value in raw.items()},
            details=request.details
            | {f"native_intent_{k}": v for k, v in details.items()}
            | ({"ignored_keys": list(ignored)} if ignored else {}),
            arrays=comparison(poses, guide),
            official=request.as_benchmark,
            worst_frame=(worst["start_frame"] + worst["end_frame"] - 1) // 2,
            asked=canonical_moves((one.axes, one.frame_count or 1) for one in request.sequence),
        )

    @classmethod
    def recognizes(cls, result: Result) -> bool:
        details = result.details
        return ACCURACY in details or details.get("native_camera_target_policy") == cls.name


def _score_segments(
    request: Intents, poses: Array, boundaries: list[int]
) -> tuple[list[dict[str, Any]], Array]:
    """Return the record of each segment, and their guides joined into one path."""
    segments: list[dict[str, Any]] = []
    guides: list[Array] = []
    carried = rotations(poses[0])
    for intent, (first, last) in zip(request.sequence, itertools.pairwise(boundaries), strict=True):
        part = poses[first : last + 1]
        guide = build_guide(intent, part, carried)
        segments.append(
            {
                "label": intent.label,
                "translation": [float(intent.x), 0.0, float(intent.z)]
                if intent.translates
                else None,
                "rotation": [float(intent.yaw), 0.0, float(intent.pitch)]
                if intent.rotates
                else None,
                "perspective": "third_person" if intent.orbit else "first_person",
                "source": request.source,
                "action_frame_count": intent.frame_count,
                "start_frame": first,
                "end_frame": last + 1,
                **(_score_orbit(part, guide) if intent.orbit else _score(intent, part, carried)),
            }
        )
        guides.append(guide[1:] if guides else guide)
        carried = rotations(guide[-1])
    return segments, np.concatenate(guides)


def _score(intent: Intent, poses: Array, carried: Array) -> dict[str, Any]:
    """Only the two end poses count."""
    shift = displacement(poses)
    distance = float(lengths(shift))
    turn = (rotations(poses[0]).T @ rotations(poses[-1])).astype(float)
    angle = float(angles_between(np.eye(3), turn))
    record: dict[str, Any] = {}
    if intent.translates:
        cosine = _cosine(shift, carried @ [intent.x, 0, intent.z])
        record["translation_pred_disp"] = distance
        record |= _component("translation", DISTANCE.confidence(distance), cosine)
    if intent.rotates:
        cosine = _cosine(_axis(turn, angle), np.array([intent.pitch, intent.yaw, 0.0]))
        record["rotation_pred_deg"] = angle
        record |= _component("rotation", ANGLE.confidence(angle), cosine)
    if not record:
        return {
            "idle_translation_drift": distance,
            "idle_rotation_drift_deg": angle,
            "segment_score": stillness(distance, angle),
        }
    components = [value for key, value in record.items() if key.endswith("_component")]
    return record | {"segment_score": sum(components) / len(components)}


def _score_orbit(poses: Array, guide: Array) -> dict[str, Any]:
    def closeness(threshold: Threshold, error: float, motion: float) -> float:
        share = min(1.0, error / max(motion, threshold.certain))
        return _blend(threshold.confidence(motion), 1 - share)

    distance, angle = mean_errors(guide, poses)
    length, turn = path_length(poses), total_turn(poses)
    return {
        "orbit_ate_translation": distance,
        "orbit_ate_rotation": angle,
        "orbit_path_length": length,
        "orbit_rotation_deg": turn,
        "segment_score": (closeness(DISTANCE, distance, length) + closeness(ANGLE, angle, turn))
        / 2,
    }


def _component(kind: str, confidence: float, cosine: float | None) -> dict[str, float | None]:
    return {
        f"{kind}_direction_cos": cosine,
        f"{kind}_confidence": confidence,
        f"{kind}_component": _blend(confidence, (1 + (cosine or 0)) / 2),
    }


def _blend(confidence: float, score: float) -> float:
    """Motion that is too small to judge gets one half."""
    return confidence * score + (1 - confidence) / 2


def _axis(turn: Array, angle: float) -> Array:
    """The axis of a rotation, or zeros where it has none that can be told."""
    sine = math.sin(math.radians(angle))
    if angle < 1e-6 or abs(sine) < 1e-9:
        return np.zeros(3)
    skew = (turn - turn.T) / (2 * sine)
    return np.array([skew[2, 1], skew[0, 2], skew[1, 0]])


def _cosine(first: Array, second: Array) -> float | None:
    if min(lengths(first), lengths(second)) < 1e-9:
        return None
    return float(np.clip(first @ second / (lengths(first) * lengths(second)), -1, 1))
