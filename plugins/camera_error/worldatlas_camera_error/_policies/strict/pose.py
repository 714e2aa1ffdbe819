"""How much of the true camera motion did the video reproduce?"""

import attrs
import numpy as np

from worldatlas_core import NotApplicable, Policy, Sample, Score, VideoInfo

from ..._evidence import METRIC, CameraPoses, comparison
from ..._geometry import (
    Array,
    align_orientations,
    centres,
    follow,
    lengths,
    nearest_rotation,
    odometry,
    rotation_vectors,
    rotations,
    transform,
)
from ..._pose_files import Convention
from ..._requests.moves import CameraRequest
from ..._requests.true_poses import TruePoses, pairing
from ..._thresholds import ANGLE, DISTANCE, stillness
from .measures import agreement, purity_of_rotation, reach, require_motion_possible

_SPEEDS = np.array([0.5, 0.35, 1.0])
_TURN_RATES = np.array([20.0, 30.0, 15.0])
"""The benchmark's steps along and about x, y and z. Only their proportions are used."""
_LEAST_SPREAD = ANGLE.noise / 2
"""True orientations that spread less about their mean, in degrees, are not turning."""
_LEAST_TOLERANCE = 5.0
"""The error in degrees that costs a moving camera its score, if the true one turns little."""
_FEWEST_TO_TELL_JITTER = 8


@attrs.frozen
class StrictPose(Policy[CameraPoses, TruePoses | CameraRequest]):
    """Compares with `gt_poses`, or else with a path that makes the requested moves."""

    name = "strict_pose"
    metric = METRIC
    version = "strict_pose_v1"

    gt_convention: Convention | None = None

    def request(self, sample: Sample) -> TruePoses | CameraRequest:
        try:
            return TruePoses.from_sample(sample, self.gt_convention)
        except NotApplicable as absent:
            try:
                return CameraRequest.from_sample(sample)
            except NotApplicable:
                raise NotApplicable(f"{absent}, a `camera_path` or an action file") from None

    def score(
        self, evidence: CameraPoses, request: TruePoses | CameraRequest, video: VideoInfo
    ) -> Score:
        evidence = evidence.within(video)
        require_motion_possible(evidence.poses)
        from_moves = isinstance(request, CameraRequest)
        if isinstance(request, CameraRequest):
            poses, truth = evidence.poses, _path_of(request, evidence.poses)
            request = TruePoses(truth, details={"camera_pose_source": "synthetic_camera_path"})
        else:
            poses, truth = request.paired_with(evidence, video)

        rotation = align_orientations(poses, truth)
        turned = transform(poses, 1.0, rotation, np.zeros(3))
        verdicts = []
        if _beyond_rounding(centres(truth), 1e-12):
            verdicts.append(_against_moving(turned, truth, evidence.unit_known, from_moves))
        if not verdicts or (not from_moves and _could_be_jitter(centres(request.poses))):
            verdicts.append(_against_resting(turned, truth))
        verdict = max(verdicts, key=lambda verdict: verdict.translation * verdict.rotation)

        aligned, truth = _overlaid(turned, truth, moving=verdict.true_motion == "moving")
        needs_unit = from_moves or verdict.true_motion != "moving"
        details, warnings = pairing(request, evidence, video, len(poses), needs_unit=needs_unit)
        details |= {
            "scoring_version": self.version,
            "true_motion": verdict.true_motion,
            "translation_score": verdict.translation,
            "rotation_score": verdict.rotation,
            "rotation_error": _rms(_angles(turned, rotations(truth))),
        }
        return Score(
            verdict.translation * verdict.rotation,
            details=details,
            warnings=warnings,
            arrays=comparison(aligned, truth),
        )


@attrs.frozen
class _Verdict:
    true_motion: str
    translation: float
    rotation: float


def _against_moving(poses: Array, truth: Array, unit_known: bool, from_moves: bool) -> _Verdict:
    amount = DISTANCE.confidence(reach(centres(poses))) if unit_known or from_moves else 1.0
    spread = _spread(truth)
    # A turn that was asked for by name is deliberate, however small.
    deliberate = from_moves and spread >= _LEAST_SPREAD
    return _Verdict(
        "moving",
        amount * agreement(centres(poses), centres(truth)),
        _rotation_score(poses, truth, spread if deliberate else max(spread, _LEAST_TOLERANCE)),
    )


def _against_resting(poses: Array, truth: Array) -> _Verdict:
    """The true centres give no scale, so drift is judged in the recovered poses' own unit."""
    drift, spread = reach(centres(poses)), _spread(truth)
    if spread < _LEAST_SPREAD:
        # Less what the true camera turned, which is small here but need not be nothing.
        stray = reach(odometry(poses)[1] - odometry(truth)[1])
        return _Verdict("still", stillness(drift, 0), stillness(0, stray))
    purity = purity_of_rotation(reach(odometry(truth)[1]), drift)
    return _Verdict("turning", purity, _rotation_score(poses, truth, spread))


def _rotation_score(poses: Array, truth: Array, tolerance: float) -> float:
    return max(0.0, 1 - (_rms(_angles(poses, rotations(truth))) / tolerance) ** 2)


def _spread(poses: Array) -> float:
    """The error that a camera which never turns would make."""
    return _rms(_angles(poses, nearest_rotation(rotations(poses).sum(axis=0))))


def _angles(poses: Array, others: Array) -> Array:
    return lengths(rotation_vectors(rotations(poses), others))


def _rms(values: Array) -> float:
    return float(np.sqrt(np.mean(values**2)))


def _beyond_rounding(path: Array, precision: float) -> bool:
    return reach(path) > precision * float(np.abs(path).max())


def _could_be_jitter(path: Array) -> bool:
    """Whether successive points are about as far apart as any two. It holds in every unit."""
    if len(path) < _FEWEST_TO_TELL_JITTER:
        return not _beyond_rounding(path, 1e-5)
    return _rms(lengths(np.diff(path, axis=0))) > _rms(lengths(path - path.mean(axis=0)))


def _path_of(request: CameraRequest, poses: Array) -> Array:
    """Make the requested moves at even speeds. They name no angle, so take the video's own."""
    segments = request.segments(len(poses))
    counts = [segment.end - segment.start - 1 for segment in segments]
    steps = np.repeat([s.move.translation for s in segments], counts, axis=0) * _SPEEDS
    turns = np.repeat([s.move.rotation for s in segments], counts, axis=0) * _TURN_RATES
    if turns.any():
        sizes = lengths(turns)
        made = np.diff(odometry(poses)[1], axis=0)[sizes > 0]
        progress = np.sum(made * turns[sizes > 0] / sizes[sizes > 0, None])
        turns *= max(progress, ANGLE.certain) / sizes.sum()
    return follow(np.eye(4), steps * len(segments) / len(steps), turns)


def _overlaid(poses: Array, truth: Array, *, moving: bool) -> tuple[Array, Array]:
    """For the report: both paths from one origin, at one size if both have one."""
    size, true_size = reach(centres(poses)), reach(centres(truth))
    scale = true_size / size if moving and size > DISTANCE.noise else 1.0
    return (
        transform(poses, scale, np.eye(3), -scale * centres(poses[0])),
        transform(truth, 1.0, np.eye(3), -centres(truth[0])),
    )
