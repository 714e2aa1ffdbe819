"""The policy `strict_pose`."""

import attrs
import numpy as np

from worldatlas_core import NotApplicable, Policy, Sample, Score, VideoInfo

from ..._ambiguity import check_request, check_unit, check_view
from ..._evidence import METRIC, CameraPoses, comparison
from ..._fits.measures import reach, require_motion_possible
from ..._fits.path import PathFit, fit_path
from ..._geometry import (
    Array,
    angles_between,
    centres,
    follow,
    lengths,
    odometry,
    rotations,
    transform,
)
from ..._requests.canonical import canonical
from ..._requests.moves import CameraRequest
from ..._requests.readers import ReadsRequests
from ..._requests.true_poses import Pairs, TruePoses
from ..._thresholds import ANGLE, DISTANCE, gain

_SPEEDS = np.array([0.5, 0.35, 1.0])
_TURN_RATES = np.array([20.0, 30.0, 15.0])
"""The benchmark's steps along and about x, y and z. Only their proportions are used."""


@attrs.frozen
class StrictPose(ReadsRequests, Policy[CameraPoses, TruePoses | CameraRequest]):
    """Compares with `gt_poses`, or else with a path that makes the requested moves."""

    name = "strict_pose"
    metric = METRIC
    version = "strict_pose_v3"

    def request(self, sample: Sample) -> TruePoses | CameraRequest:
        try:
            return self.true_poses(sample)
        except NotApplicable as absent:
            try:
                return self.moves(sample)
            except NotApplicable:
                raise NotApplicable(f"{absent}, a `camera_path` or an action file") from None

    def score(
        self, evidence: CameraPoses, request: TruePoses | CameraRequest, video: VideoInfo
    ) -> Score:
        def score_of(other: CameraPoses) -> float:
            return _judge(other, request, video)[1].score

        pairs, fit = _judge(evidence, request, video)
        check_request(request, evidence, video)
        check_unit(fit.score, score_of, evidence)
        check_view(score_of, evidence)
        details = pairs.details | {
            "scoring_version": self.version,
            "true_motion": fit.true_motion,
            "translation_score": fit.translation,
            "rotation_score": fit.rotation,
            "rotation_error": fit.rotation_error,
        }
        poses, truth = _overlaid(fit.aligned, pairs.truth, moving=fit.true_motion == "moving")
        if fit.translation < fit.rotation:
            errors = lengths(centres(poses) - centres(truth))
        else:
            errors = angles_between(rotations(poses), rotations(truth))
        return Score(
            fit.score,
            details=details,
            warnings=pairs.warnings,
            arrays=comparison(poses, truth),
            worst_frame=pairs.worst_frame(errors),
            asked=canonical(request),
        )


def _judge(
    evidence: CameraPoses, request: TruePoses | CameraRequest, video: VideoInfo
) -> tuple[Pairs, PathFit]:
    if isinstance(request, TruePoses):
        truth = request
    else:
        evidence = evidence.within(video)
        require_motion_possible(evidence.poses)
        source: dict[str, object] = {"camera_pose_source": "synthetic_camera_path"}
        truth = TruePoses(_path_of(request.within(video), evidence.poses), details=source)
    pairs = truth.pairs(evidence, video)
    require_motion_possible(pairs.poses)
    return pairs, fit_path(
        pairs.poses,
        pairs.truth,
        truth.poses,
        unit_known=evidence.unit_known,
        from_moves=truth is not request,
        gain=gain(video),
    )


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
