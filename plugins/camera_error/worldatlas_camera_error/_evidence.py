"""What every camera backend returns."""

from collections.abc import Mapping
from typing import Any, Self

import attrs
import numpy as np
from numpy.typing import NDArray

from worldatlas_core import Evidence, SampleError, VideoInfo

from ._geometry import Array, interpolate
from ._timing import Stamps

METRIC = "camera_error"


@attrs.frozen(eq=False, kw_only=True)
class CameraPoses(Evidence):
    """The path of the camera through a video."""

    poses: NDArray[np.floating[Any]]
    """N x 4 x 4, camera-to-world, with x right, y down and z forward. See `within`."""
    unit_known: bool = True
    """Whether lengths are in MegaSAM's unit, which is twice the depth of the nearest surfaces."""
    rivals: NDArray[np.floating[Any]] | None = None
    """K x N x 4 x 4: other paths that the video allows, if the estimator is in doubt."""
    times: NDArray[np.floating[Any]] | None = None
    """When each pose was taken, in seconds, if a pose file says so."""
    keyframes: NDArray[np.floating[Any]] | None = None
    """The number of each pose's frame, if a pose file says so."""
    lost: NDArray[np.floating[Any]] | None = None
    """The numbers of the frames that the file lists without a pose."""
    pairing: str | None = None
    """How the poses belong to the frames, if the user says so."""

    def arrays(self) -> Mapping[str, NDArray[Any]]:
        """The poses, which a result names in `details["poses_file"]`."""
        return {"poses": self.poses}

    def within(self, video: VideoInfo) -> Self:
        """With one pose for each frame of the window, or `SampleError` if there are none such.

        Estimators see only the window. A pose file may cover the whole video, or have keyframes.
        """
        frames, window = self.frames_in(video), np.array(video.frame_indices, dtype=float)
        times = None if self.times is None else np.interp(window, frames, self.times)
        poses = interpolate(self.poses, frames, window)
        return attrs.evolve(self, poses=poses, times=times, keyframes=None, lost=None, pairing=None)

    def frames_in(self, video: VideoInfo) -> Array:
        """The frame of the source video that each pose belongs to."""
        self.require_finite()
        stamps = Stamps(len(self.poses), self.times, self.keyframes, self.lost)
        if pairing := self.pairing or stamps.evident_pairing(video):
            return stamps.placed(pairing, video)[0]
        numbered = self.keyframes is not None or self.times is not None
        raise SampleError(
            f"the {stamps.count} poses in `poses` do not fit the video's"
            f" {video.source_frame_count} frames. Set {METRIC}.pose_pairing to span if they are"
            " spread over the whole video, to every_N if the estimator took every Nth frame, or"
            + (
                " to stamps if their own numbers or times are right"
                if numbered
                else " to per_frame if pose i belongs to frame i"
            )
        )

    def require_finite(self) -> None:
        """Raise `SampleError` unless these are poses."""
        if self.poses.shape[1:] != (4, 4) or not len(self.poses):
            raise SampleError(f"the estimated poses must be N x 4 x 4, not {self.poses.shape}")
        finite = np.isfinite(self.poses).all(axis=(1, 2))
        if not finite.all():
            raise SampleError(f"the estimated pose of frame {finite.argmin()} is not finite")


def comparison(estimated: NDArray[Any], requested: NDArray[Any]) -> dict[str, NDArray[Any]]:
    """The array that a policy keeps for the report: both paths in one frame, 2 x N x 4 x 4."""
    return {"comparison": np.stack([estimated, requested]).astype(np.float32)}
