"""The policy `strict_pose`."""

import attrs
import numpy as np

from worldatlas_core import NotApplicable, Policy, Sample, Score, VideoInfo

from ..._ambiguity import check_request, check_true_unit, check_unit, check_view
from ..._evidence import METRIC, CameraPoses, comparison
from ..._fits.measures import reach, require_motion_possible
from ..._fits.path import PathFit, fit_path
from ..._fits.steps import Steps, readings
from ..._geometry import (
    Array,
    angles_between,
    centres,
    lengths,
    rotations,
    transform,
)
from ..._requests.canonical import canonical
from ..._requests.moves import CameraRequest
from ..._requests.readers import ReadsRequests
from ..._requests.true_poses import Pairs, TruePoses
from ..._settings import for_row, positive
from ..._thresholds import ANGLE, DISTANCE, gain

_SPEEDS = np.array([0.5, 0.35, 1.0])
_TURN_RATES = np.array([20.0, 30.0, 15.0])
"""The benchmark's steps along and about x, y and z. Only their proportions are used."""


@attrs.frozen(slots=False)
class ReadsScale(ReadsRequests):
    """For a policy that can be told the unit of the true poses."""

    gt_scale: float | None = attrs.field(
        default=None, converter=attrs.converters.optional(float), validator=positive, kw_only=True
    )

    def true_poses(self, sample: Sample) -> TruePoses:
        true = super().true_poses(sample)
        return attrs.evolve(true, scale=for_row(self, sample, "gt_scale").gt_scale)


@attrs.frozen
class StrictPose(ReadsScale, Policy[CameraPoses, TruePoses | CameraRequest]):
    """Compares with `gt_poses`, or else with a path that makes the requested moves."""

    name = "strict_pose"
    metric = METRIC
    version = "strict_pose_v4"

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
        check_true_unit(fit)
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
        truths = [request]
    else:
        evidence = evidence.within(video)
        require_motion_possible(evidence.poses)
        moves = request.within(video)
        source: dict[str, object] = {"camera_pose_source": "synthetic_camera_path"}
        truths = [
            TruePoses(_path_of(one), details=source) for one in readings(evidence.poses, moves)
        ]

    def against(truth: TruePoses) -> tuple[Pairs, PathFit]:
        pairs = truth.pairs(evidence, video)
        require_motion_possible(pairs.poses)
        return pairs, fit_path(
            pairs.poses,
            pairs.truth,
            truth.poses,
            unit_known=evidence.unit_known,
            true_scale=truth.scale,
            from_moves=truth is not request,
            gain=gain(video),
        )

    return max(map(against, truths), key=lambda judged: judged[1].score)


def _path_of(steps: Steps) -> Array:
    """Make the requested moves at even speeds. They name no angle, so take the video's own."""
    shifts, turns = steps.asked[:, :3] * _SPEEDS, steps.asked[:, 3:] * _TURN_RATES
    if turns.any():
        sizes = lengths(turns)
        made = steps.speeds[sizes > 0, 3:]
        progress = float(np.sum(made * turns[sizes > 0] / sizes[sizes > 0, None]))
        turns *= max(progress, ANGLE.certain) / sizes.sum()
    return steps.taken(np.eye(4), np.hstack([shifts / len(shifts), turns + steps.twitches]))


def _overlaid(poses: Array, truth: Array, *, moving: bool) -> tuple[Array, Array]:
    """For the report: both paths from one origin, at one size if both have one."""
    size, true_size = reach(centres(poses)), reach(centres(truth))
    scale = true_size / size if moving and size > DISTANCE.noise else 1.0
    return (
        transform(poses, scale, np.eye(3), -scale * centres(poses[0])),
        transform(truth, 1.0, np.eye(3), -centres(truth[0])),
    )
