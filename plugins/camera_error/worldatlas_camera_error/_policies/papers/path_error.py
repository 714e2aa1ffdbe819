"""The steps that all six errors share: pair the poses, measure, and say what the figure hides."""

from abc import abstractmethod
from typing import ClassVar

import attrs
import numpy as np

from worldatlas_core import Policy, Sample, SampleError, Score, VideoInfo

from ..._evidence import CameraPoses, comparison
from ..._geometry import Array
from ..._requests.readers import ReadsRequests
from ..._requests.true_poses import TruePoses, pairing
from ..shared_poses import with_estimators_doubts
from .blind_spots import TOO_LITTLE_MOTION, moves_too_little


@attrs.frozen(slots=False)
class PathError(ReadsRequests, Policy[CameraPoses, TruePoses]):
    """One number for the difference between the recovered path and `gt_poses`.

    Its methods take both paths as N x 4 x 4, each relative to its own first pose.
    """

    metric: ClassVar[str]
    title: ClassVar[str]
    summary: ClassVar[str]
    unit: ClassVar[str]
    draws_paths: ClassVar[bool] = False
    """Whether to keep the aligned paths for the report. One error of each family does."""

    @abstractmethod
    def aligned(self, poses: Array, truth: Array) -> tuple[Array, Array]:
        """Both paths as they are compared."""

    @abstractmethod
    def errors(self, poses: Array, truth: Array) -> Array:
        """The error of each pose, or of each step, of the aligned paths."""

    @abstractmethod
    def total(self, errors: Array) -> float:
        """The figure that papers report."""

    def blind_spots(self, poses: Array, truth: Array) -> list[str]:
        """Warnings for faults of these paths that this error cannot see."""
        return []

    def request(self, sample: Sample) -> TruePoses:
        return self.true_poses(sample)

    def score(self, evidence: CameraPoses, request: TruePoses, video: VideoInfo) -> Score:
        evidence = evidence.within(video)
        poses, truth = request.paired_with(evidence, video, bridge_gaps=False)
        if len(poses) < 2:
            raise SampleError(f"{self.metric} needs at least two poses")
        poses, truth = _from_first(poses), _from_first(truth)
        aligned = self.aligned(poses, truth)
        errors = self.errors(*aligned)
        motionless = self.aligned(np.tile(np.eye(4), (len(poses), 1, 1)), truth)

        details, warnings = pairing(request, evidence, video, len(poses), needs_unit=False)
        details |= {
            "frame_count": len(poses),
            "motionless_error": self.total(self.errors(*motionless)),
        }
        if moves_too_little(poses, truth, unit_known=evidence.unit_known):
            warnings.append(TOO_LITTLE_MOTION.code)
        score = Score(
            self.total(errors),
            details=details,
            warnings=[*warnings, *self.blind_spots(poses, truth)],
            arrays={"errors": errors, **(comparison(*aligned) if self.draws_paths else {})},
        )
        hints = self.hints(request, evidence, video)
        return hints.added_to(with_estimators_doubts(score, evidence))


def _from_first(poses: Array) -> Array:
    """A file's rotations are orthonormal only to its last digit, so a transpose would not do."""
    poses = poses.astype(float)
    start = poses[0].copy()
    # Subtracting first leaves a camera that never moves exactly at the origin, however far off.
    poses[:, :3, 3] -= start[:3, 3]
    start[:3, 3] = 0
    relative: Array = np.linalg.inv(start) @ poses
    relative[0] = np.eye(4)
    return relative
