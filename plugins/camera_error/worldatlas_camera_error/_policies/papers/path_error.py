"""The steps that all six errors share: pair the poses, measure, and say what the figure hides."""

from abc import abstractmethod
from typing import ClassVar

import attrs
import numpy as np

from worldatlas_core import Policy, Sample, SampleError, Score, VideoInfo

from ..._ambiguity import check_request, check_view, fit
from ..._evidence import CameraPoses, comparison
from ..._geometry import Array
from ..._requests.canonical import canonical
from ..._requests.readers import ReadsRequests
from ..._requests.true_poses import TruePoses
from ..._thresholds import gain
from .blind_spots import NO_TRUE_TRAVEL, does_less, travels

TRUE_UNIT = "gt units"


@attrs.frozen(slots=False)
class PathError(ReadsRequests, Policy[CameraPoses, TruePoses]):
    """One number for the difference between the estimated path and `gt_poses`.

    Its methods take both paths as N x 4 x 4, each relative to its own first pose.
    """

    version = "2"
    metric: ClassVar[str]
    title: ClassVar[str]
    published: ClassVar[str]
    summary: ClassVar[str]
    unit: ClassVar[str]
    draws_paths: ClassVar[bool] = False
    """Whether to keep the aligned paths for the report. One error of each family does."""
    uses_positions: ClassVar[bool] = True
    measured_only: ClassVar[bool] = False
    """Whether it leaves out the frames between keyframes."""

    @abstractmethod
    def aligned(self, poses: Array, truth: Array) -> tuple[Array, Array]:
        """Both paths as they are compared."""

    @abstractmethod
    def errors(self, poses: Array, truth: Array) -> Array:
        """The error of each pose, or of each step, of the aligned paths."""

    @abstractmethod
    def total(self, errors: Array) -> float:
        """The figure that papers report."""

    def hides(self, poses: Array, truth: Array) -> str | None:
        """A fault of these paths that this error cannot see, as `Score.flattered` words it."""
        return None

    def request(self, sample: Sample) -> TruePoses:
        return self.true_poses(sample)

    def score(self, evidence: CameraPoses, request: TruePoses, video: VideoInfo) -> Score:
        pairs = request.pairs(evidence, video, measured_only=self.measured_only)
        if len(pairs.poses) < 2:
            raise SampleError(f"{self.metric} needs at least two poses")
        poses, truth = _from_first(pairs.poses), _from_first(pairs.truth)
        aligned = self.aligned(poses, truth)
        check_request(request, evidence, video)
        check_view(lambda other: fit(request, other, video), evidence)

        errors = self.errors(*aligned)
        motionless = self.errors(*self.aligned(np.tile(np.eye(4), (len(poses), 1, 1)), truth))
        only_noise = self.uses_positions and not travels(truth)
        less = does_less(poses, truth, unit_known=evidence.unit_known, gain=gain(video))
        return Score(
            self.total(errors),
            details=pairs.details
            | {"frame_count": len(poses), "motionless_error": self.total(motionless)},
            warnings=[*pairs.warnings, *[NO_TRUE_TRAVEL.code] * only_noise],
            arrays={"errors": errors, **(comparison(*aligned) if self.draws_paths else {})},
            worst_frame=pairs.worst_frame(errors),
            asked=canonical(request, with_size=self.unit == TRUE_UNIT),
            flattered=less or self.hides(poses, truth),
        )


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
