"""The poses that a video should have, and which of them belongs to which recovered pose."""

from typing import Literal, Self, TypeAlias

import attrs
import numpy as np

from worldatlas_core import NotApplicable, Sample, SampleError, VideoInfo

from .._evidence import CameraPoses, covers, doubts
from .._geometry import Array, interpolate
from .._pose_files import Convention, Format, Trajectory, read_field, read_poses
from .actions import flag

Pairing: TypeAlias = Literal["span", "per_frame"]

_TIME_SLACK = 0.01
"""Poses within this many seconds of each other count as simultaneous, as they do in evo."""


@attrs.frozen(eq=False)
class TruePoses:
    """A sample's true or requested camera path, in any unit and any world frame."""

    poses: Array
    """M x 4 x 4, camera-to-world, with x right, y down and z forward."""
    times: Array | None = None
    """When each pose was taken, in seconds, if the file says so."""
    frames: Array | None = None
    """Otherwise, the number of each pose's frame, if the file says so."""
    details: dict[str, object] = attrs.Factory(dict)
    """Where they came from and how they were read, for a result's `details`."""
    pairing: Pairing = "span"
    """Whether they span the video, or pose i belongs to frame i."""
    of_this_video: bool = attrs.field(default=False, kw_only=True)
    """Whether `frames` count the frames of the video that is scored, as an estimator's do."""

    @classmethod
    def from_sample(
        cls,
        sample: Sample,
        convention: Convention | None = None,
        *,
        format: Format | None = None,
        pairing: Pairing = "span",
    ) -> Self:
        """Read `gt_poses`, or else the benchmark's annotation, or raise `NotApplicable`."""
        found = read_field(sample, "gt_poses", convention, format) or _annotated(sample, convention)
        if found is None:
            raise NotApplicable("there are no true poses: give `gt_poses`")
        details = {"camera_pose_source": "annotation", **found.describe("gt")}
        own = found.keyframes is not None
        return cls(found.poses, found.times, found.frames, details, pairing, of_this_video=own)

    def paired_with(
        self, evidence: CameraPoses, video: VideoInfo, *, bridge_gaps: bool = True
    ) -> tuple[Array, Array]:
        """Return recovered and true poses, one for one.

        They are paired by frame if that is known, or else by time if both have times. Otherwise
        the true poses span the whole video. Without `bridge_gaps`, a pose that has no true one at
        its own time is left out, as evo does, unless fewer than two would remain.
        """
        evidence = evidence.within(video)
        count, kept = spanned_frames(evidence, video)
        if (frames := self.frames_in(video)) is not None:
            kept = [frame for frame in kept if frame <= frames[-1]]
            if len(kept) < min(2, len(evidence.poses)):
                raise SampleError(
                    f"the true poses end at frame {frames[-1]:.0f}, too early to score"
                )
            return evidence.poses[: len(kept)], interpolate(self.poses, frames, np.array(kept))
        if self.times is None or evidence.times is None:
            return evidence.poses, self._spread_over(count)[kept]
        first, last = self.times[0], self.times[-1]
        inside = (evidence.times >= first - _TIME_SLACK) & (evidence.times <= last + _TIME_SLACK)
        if inside.sum() < min(2, len(inside)):
            raise SampleError(
                f"the true poses span {first:.3f} to {last:.3f} s, and the recovered ones"
                f" {evidence.times[0]:.3f} to {evidence.times[-1]:.3f} s: put them on one clock,"
                " or remove the times from one file to pair the poses in order"
            )
        wanted = evidence.times[inside]
        nearest = self.times[
            np.interp(wanted, self.times, range(len(self.times))).round().astype(int)
        ]
        near = np.abs(nearest - wanted) <= _TIME_SLACK
        used = slice(None) if bridge_gaps or near.sum() < 2 else near
        wanted = np.where(near, nearest, wanted)[used]
        return evidence.poses[inside][used], interpolate(self.poses, self.times, wanted)

    def frames_in(self, video: VideoInfo) -> Array | None:
        """The frame of the video that each pose belongs to, unless they merely span it."""
        own = self.frames if self.of_this_video else None
        if self.pairing == "per_frame":
            return np.arange(len(self.poses), dtype=float) if own is None else own
        return own if own is not None and covers(own, video) else None

    def _spread_over(self, count: int) -> Array:
        if count == len(self.poses):
            return self.poses
        known = self.frames if self.times is None else self.times
        times = np.arange(len(self.poses), dtype=float) if known is None else known
        return interpolate(self.poses, times, np.linspace(times[0], times[-1], count))


def spanned_frames(evidence: CameraPoses, video: VideoInfo) -> tuple[int, list[int]]:
    """Into how many frames a true path is cut, and which of those have a recovered pose."""
    count = len(evidence.poses)
    if count == video.frame_count:
        return video.source_frame_count, list(video.frame_indices)
    return count, list(range(count))


def pairing(
    truth: TruePoses, evidence: CameraPoses, video: VideoInfo, pairs: int, *, needs_unit: bool
) -> tuple[dict[str, object], list[str]]:
    """The details and warnings that say how `paired_with` came to this many pairs."""
    method = "matched" if len(truth.poses) == pairs else "gt_resampled_to_prediction"
    if truth.frames_in(video) is not None:
        method = "paired_by_frame"
    elif truth.times is not None and evidence.times is not None:
        # The video's frames play no part then, so their number is no cause for doubt.
        method, video = "paired_by_time", attrs.evolve(video, frame_count=len(evidence.poses))
    details = {
        **truth.details,
        "camera_pred_frame_count": len(evidence.poses),
        "camera_gt_frame_count": len(truth.poses),
        "camera_aligned_frame_count": pairs,
        "camera_frame_alignment": method,
    }
    unpaired = ["unpaired_poses"] if pairs < len(evidence.poses) else []
    return details, unpaired + doubts(evidence, video, needs_unit=needs_unit)


def _annotated(sample: Sample, convention: Convention | None) -> Trajectory | None:
    """The benchmark's manifests name a folder of annotations, which may hold poses."""
    folder = sample.file("annotation_path")
    if folder and (flag(sample.fields.get("has_pose")) or (folder / "poses.npy").is_file()):
        return read_poses(folder / "poses.npy", convention)
    return None
