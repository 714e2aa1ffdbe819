"""What every TRAJAN backend finds in a video."""

from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from worldatlas_core import Evidence

_KEPT_TRACKS = 128
_KEPT_POINTS = 128 * 150
"""A longer video keeps fewer tracks, so that its file is no larger."""


@attrs.frozen(eq=False, kw_only=True)
class TrackEvidence(Evidence):
    """Held-out point tracks beside their reconstructions.

    Tracks are targets x frames x (x, y), in pixels of the video resized to 256 x 256.
    Visibility is targets x frames.
    """

    target_tracks: NDArray[np.float32]
    target_visible: NDArray[np.bool_]
    reconstructed_tracks: NDArray[np.float32]
    reconstructed_visible: NDArray[np.bool_]
    query_frames: NDArray[np.int32]
    """For each target, the frame on which the reconstruction was told its position."""

    def arrays(self) -> Mapping[str, NDArray[Any]]:
        """`tracks`: (target, reconstruction) x points x frames x (x, y), NaN where invisible.

        Only the first targets are kept.
        """
        kept = slice(min(_KEPT_TRACKS, _KEPT_POINTS // self.target_visible.shape[1] + 1))
        tracks = np.stack([self.target_tracks[kept], self.reconstructed_tracks[kept]])
        visible = np.stack([self.target_visible[kept], self.reconstructed_visible[kept]])
        return {"tracks": np.where(visible[..., None], tracks, np.nan).astype(np.float16)}
