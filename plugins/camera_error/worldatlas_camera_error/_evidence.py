"""What every camera backend returns."""

from collections.abc import Mapping
from typing import Any, Self

import attrs
import numpy as np
from numpy.typing import NDArray

from worldatlas_core import Evidence, SampleError, VideoInfo

from ._geometry import Array, interpolate

METRIC = "camera_error"


@attrs.frozen(eq=False, kw_only=True)
class CameraPoses(Evidence):
    """The path of the camera through a video."""

    poses: NDArray[np.floating[Any]]
    """N x 4 x 4, camera-to-world, with x right, y down and z forward. One per frame, as a rule."""
    times: NDArray[np.floating[Any]] | None = None
    """When each pose was taken, in seconds, if a pose file says so."""
    unit_known: bool = True
    """Whether lengths are in MegaSAM's unit, which is twice the depth of the nearest surfaces."""
    keyframes: NDArray[np.floating[Any]] | None = None
    """The frames whose poses were measured, if a pose file holds only some."""
    filled: bool = False
    """Whether `within` has interpolated the poses between the keyframes."""

    def arrays(self) -> Mapping[str, NDArray[Any]]:
        """The poses, which a result names in `details["poses_file"]`."""
        return {"poses": self.poses}

    def within(self, video: VideoInfo) -> Self:
        """The poses of the frame window, or `SampleError` if they are not fit to be scored.

        Estimators see only the window, but a pose file may cover the whole video.
        """
        if self.poses.shape[1:] != (4, 4) or not len(self.poses):
            raise SampleError(f"the recovered poses must be N x 4 x 4, not {self.poses.shape}")
        finite = np.isfinite(self.poses).all(axis=(1, 2))
        if not finite.all():
            raise SampleError(f"the recovered pose of frame {finite.argmin()} is not finite")
        if self.keyframes is not None and not self.filled:
            wanted = np.array(video.frame_indices, dtype=float)
            poses = interpolate(self.poses, self.keyframes, wanted)
            return attrs.evolve(self, poses=poses, filled=True)
        if len(self.poses) != video.source_frame_count:
            return self
        kept = list(video.frame_indices)
        times = None if self.times is None else self.times[kept]
        return attrs.evolve(self, poses=self.poses[kept], times=times)


def covers(keyframes: Array, video: VideoInfo) -> bool:
    """Whether keyframes end where the video does, give or take the gaps between them."""
    left_over = video.source_frame_count - 1 - keyframes[-1]
    return bool(0 <= left_over <= np.diff(keyframes).max(initial=0))


def doubts(evidence: CameraPoses, video: VideoInfo, *, needs_unit: bool) -> list[str]:
    """Warnings for poses that were recovered elsewhere, and may not be what a policy assumes."""
    found = {
        "pose_count_mismatch": len(evidence.poses) != video.frame_count
        or (evidence.keyframes is not None and not covers(evidence.keyframes, video)),
        "pose_scale_unset": needs_unit and not evidence.unit_known,
    }
    return [code for code, applies in found.items() if applies]


def comparison(recovered: NDArray[Any], requested: NDArray[Any]) -> dict[str, NDArray[Any]]:
    """The array that a policy keeps for the report: both paths in one frame, 2 x N x 4 x 4."""
    return {"comparison": np.stack([recovered, requested]).astype(np.float32)}
