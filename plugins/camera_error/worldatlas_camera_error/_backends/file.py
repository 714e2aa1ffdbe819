"""Poses that were recovered elsewhere."""

from collections.abc import Iterator, Mapping
from typing import Any

import attrs
import numpy as np

from worldatlas_core import Backend, Context, Frame, NotApplicable, Sample

from .._evidence import METRIC, CameraPoses
from .._geometry import transform
from .._pose_files import Convention, Format, Trajectory, read_field
from .._pose_files.formats import MAX_POSES
from .._settings import positive


@attrs.frozen
class PoseFile(Backend[CameraPoses]):
    """Reads the sample's `poses`."""

    name = "file"
    metric = METRIC

    pose_convention: Convention | None = None
    pose_scale: float | None = attrs.field(default=None, validator=positive)
    pose_format: Format | None = None

    def inputs(self, sample: Sample) -> Mapping[str, Any]:
        # What a file means can depend on the files beside it, so its poses are the cache key.
        trajectory = read_field(sample, "poses", self.pose_convention, self.pose_format)
        if trajectory is None:
            raise NotApplicable("the backend `file` needs the sample's `poses`")
        return {"poses": trajectory}

    def frames_without_video(self, inputs: Mapping[str, Any]) -> int:
        trajectory: Trajectory = inputs["poses"]
        keyframes = trajectory.keyframes
        return (
            len(trajectory.poses) if keyframes is None else int(min(keyframes[-1] + 1, MAX_POSES))
        )

    def measure(self, frames: Iterator[Frame], context: Context) -> CameraPoses:
        trajectory: Trajectory = context.inputs["poses"]
        return as_evidence(trajectory, self.pose_scale, trajectory.describe("pose"))


def as_evidence(
    trajectory: Trajectory, pose_scale: float | None, details: dict[str, object]
) -> CameraPoses:
    """Bring poses to MegaSAM's unit, if they are not in it and `pose_scale` says how."""
    scale = pose_scale or 1.0
    return CameraPoses(
        poses=transform(trajectory.poses, scale, np.eye(3), np.zeros(3)),
        times=trajectory.times,
        keyframes=trajectory.keyframes,
        unit_known=pose_scale is not None or trajectory.format == "megasam",
        details=details | {"pose_scale": scale},
    )
