"""Poses that were estimated elsewhere."""

from collections.abc import Iterator, Mapping
from typing import Any

import attrs
import numpy as np

from worldatlas_core import Backend, Context, Frame, NotApplicable, Sample

from .._evidence import METRIC, CameraPoses
from .._geometry import transform
from .._pose_files import FORMATS, Reading, Trajectory, as_convention, read_field
from .._pose_files.formats import MAX_POSES
from .._settings import choice, for_row, positive
from .._timing import Stamps, as_pairing, stride_of


@attrs.frozen
class PoseFile(Backend[CameraPoses]):
    """Reads the sample's `poses`."""

    name = "file"
    metric = METRIC
    version = "3"

    pose_convention: str | None = attrs.field(default=None, converter=as_convention)
    pose_scale: float | None = attrs.field(
        default=None, converter=attrs.converters.optional(float), validator=positive
    )
    pose_format: str | None = choice(tuple(FORMATS))
    pose_key: str | None = None
    pose_pairing: str | None = attrs.field(default=None, converter=as_pairing)

    def inputs(self, sample: Sample) -> Mapping[str, Any]:
        row = for_row(self, sample, *attrs.fields_dict(PoseFile))
        stated = Reading("pose", row.pose_format, row.pose_convention, row.pose_key)
        # What a file means can depend on the files beside it, so its poses are the cache key.
        trajectory = read_field(sample, "poses", stated)
        if trajectory is None:
            raise NotApplicable("the backend `file` needs the sample's `poses`")
        return {"poses": trajectory, "scale": row.pose_scale, "pairing": row.pose_pairing}

    def frames_without_video(self, inputs: Mapping[str, Any]) -> int:
        found: Trajectory = inputs["poses"]
        stamps = Stamps(len(found.poses), found.times, found.frames, found.lost)
        count = stamps.frames_spanned(keyframes=FORMATS[found.format].keyframes)
        return min((count - 1) * stride_of(inputs["pairing"]) + 1, MAX_POSES)

    def measure(self, frames: Iterator[Frame], context: Context) -> CameraPoses:
        trajectory: Trajectory = context.inputs["poses"]
        evidence = as_evidence(trajectory, context.inputs["scale"], trajectory.describe("pose"))
        return attrs.evolve(evidence, pairing=context.inputs["pairing"])


def as_evidence(
    trajectory: Trajectory, pose_scale: float | None, details: dict[str, object]
) -> CameraPoses:
    """Bring poses to MegaSAM's unit, if they are not in it and `pose_scale` says how."""
    scale, known = pose_scale or 1.0, pose_scale is not None or trajectory.format == "megasam"
    return CameraPoses(
        poses=transform(trajectory.poses, scale, np.eye(3), np.zeros(3)),
        times=trajectory.times,
        keyframes=trajectory.frames,
        lost=trajectory.lost,
        unit_known=known,
        details=details | {"pose_scale": scale, "unit_known": known},
    )
