"""The settings that say how a request is read, for the policies that read one."""

from collections.abc import Collection
from typing import ClassVar

import attrs

from worldatlas_core import Sample

from .._pose_files import FORMATS, as_convention
from .._settings import choice, for_row
from .._timing import as_pairing
from .dialects import DIALECTS
from .moves import CameraRequest
from .true_poses import TruePoses


@attrs.frozen(slots=False)
class ReadsMoves:
    """For a policy that reads only moves."""

    action_dialect: str | None = choice(DIALECTS)
    gt_pairing: str | None = attrs.field(default=None, converter=as_pairing, kw_only=True)

    def moves(self, sample: Sample) -> CameraRequest:
        row = for_row(self, sample, "action_dialect", "gt_pairing")
        request = CameraRequest.from_sample(sample, row.action_dialect)
        # A list of words has no frames to count.
        by_frame = request.counts_frames and row.gt_pairing != "stamps"
        applies = by_frame or row.gt_pairing in ("span", "span_scored")
        return attrs.evolve(request, pairing=row.gt_pairing if applies else None)


@attrs.frozen(slots=False)
class ReadsRequests(ReadsMoves):
    """Mix it into a policy of any metric: its settings then follow the table `camera_error`."""

    inherits: ClassVar[Collection[str]] = (
        "gt_convention",
        "gt_format",
        "gt_key",
        "gt_pairing",
        "action_dialect",
    )

    gt_convention: str | None = attrs.field(default=None, converter=as_convention)
    gt_format: str | None = choice(tuple(FORMATS))
    gt_key: str | None = attrs.field(default=None, kw_only=True)

    def true_poses(self, sample: Sample) -> TruePoses:
        row = for_row(self, sample, "gt_convention", "gt_format", "gt_key", "gt_pairing")
        return TruePoses.from_sample(
            sample, row.gt_convention, format=row.gt_format, key=row.gt_key, pairing=row.gt_pairing
        )
