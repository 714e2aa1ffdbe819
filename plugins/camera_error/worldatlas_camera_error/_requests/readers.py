"""The settings that say how a request is read, for the policies that read one."""

from collections.abc import Collection
from typing import ClassVar

import attrs

from worldatlas_core import Sample, VideoInfo

from .._evidence import CameraPoses
from .._hints import Hints, Request, hints
from .._pose_files import Convention, Format
from .dialects import Dialect
from .moves import CameraRequest
from .true_poses import Pairing, TruePoses


@attrs.frozen(slots=False)
class ReadsMoves:
    """For a policy that reads only moves."""

    action_dialect: Dialect = attrs.field(default="worldatlas", kw_only=True)

    def moves(self, sample: Sample) -> CameraRequest:
        return CameraRequest.from_sample(sample, self.action_dialect)

    @staticmethod
    def hints(request: Request | None, evidence: CameraPoses, video: VideoInfo) -> Hints:
        """What may have been misread. End `score` with `return self.hints(...).added_to(score)`."""
        return hints(request, evidence, video)


@attrs.frozen(slots=False)
class ReadsRequests(ReadsMoves):
    """Mix it into a policy of any metric: its settings then follow the table `camera_error`."""

    inherits: ClassVar[Collection[str]] = (
        "gt_convention",
        "gt_format",
        "gt_pairing",
        "action_dialect",
    )

    gt_convention: Convention | None = None
    gt_format: Format | None = attrs.field(default=None, kw_only=True)
    gt_pairing: Pairing = attrs.field(default="span", kw_only=True)

    def true_poses(self, sample: Sample) -> TruePoses:
        return TruePoses.from_sample(
            sample, self.gt_convention, format=self.gt_format, pairing=self.gt_pairing
        )
