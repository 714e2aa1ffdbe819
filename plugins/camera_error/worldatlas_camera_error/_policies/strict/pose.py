"""The policy `strict_pose`."""

import attrs
import numpy as np

from worldatlas_core import NotApplicable, Policy, Sample, Score, VideoInfo

from ..._evidence import METRIC, CameraPoses, comparison
from ..._fits.measures import reach, require_motion_possible
from ..._fits.path import fit_path
from ..._geometry import Array, centres, follow, lengths, odometry, transform
from ..._requests.moves import CameraRequest
from ..._requests.readers import ReadsRequests
from ..._requests.true_poses import TruePoses, pairing
from ..._thresholds import ANGLE, DISTANCE

_SPEEDS = np.array([0.5, 0.35, 1.0])
_TURN_RATES = np.array([20.0, 30.0, 15.0])
"""The benchmark's steps along and about x, y and z. Only their proportions are used."""


@attrs.frozen
class StrictPose(ReadsRequests, Policy[CameraPoses, TruePoses | CameraRequest]):
    """Compares with `gt_poses`, or else with a path that makes the requested moves."""

    name = "strict_pose"
    metric = METRIC
    version = "strict_pose_v2"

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
        evidence = evidence.within(video)
        require_motion_possible(evidence.poses)
        if isinstance(request, CameraRequest):
            poses, paired = evidence.poses, _path_of(request, evidence.poses)
            truth = TruePoses(paired, details={"camera_pose_source": "synthetic_camera_path"})
        else:
            truth, (poses, paired) = request, request.paired_with(evidence, video)
        from_moves = truth is not request
        fit = fit_path(
            poses, paired, truth.poses, unit_known=evidence.unit_known, from_moves=from_moves
        )

        moving = fit.true_motion == "moving"
        needs_unit = from_moves or not moving
        details, warnings = pairing(truth, evidence, video, len(poses), needs_unit=needs_unit)
        details |= {
            "scoring_version": self.version,
            "true_motion": fit.true_motion,
            "translation_score": fit.translation,
            "rotation_score": fit.rotation,
            "rotation_error": fit.rotation_error,
        }
        arrays = comparison(*_overlaid(fit.aligned, paired, moving=moving))
        score = Score(fit.score, details=details, warnings=warnings, arrays=arrays)
        return self.hints(request, evidence, video).added_to(score)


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
