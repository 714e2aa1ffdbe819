"""The settings that say how a request is read, for the policies that read one."""

from typing import ClassVar

import attrs

from worldatlas_core import Sample

from .._pose_files import Convention
from .moves import CameraRequest
from .true_poses import TruePoses


@attrs.frozen(slots=False)
class ReadsRequests:
    """Mix it into a policy of any metric: its settings then follow the table `camera_error`."""

    inherits: ClassVar[tuple[str, ...]] = ("gt_convention",)

    gt_convention: Convention | None = None

    def true_poses(self, sample: Sample) -> TruePoses:
        return TruePoses.from_sample(sample, self.gt_convention)

    def moves(self, sample: Sample) -> CameraRequest:
        return CameraRequest.from_sample(sample)
