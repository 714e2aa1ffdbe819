"""What every camera backend returns."""

from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from worldatlas_core import Evidence


@attrs.frozen(eq=False, kw_only=True)
class CameraPoses(Evidence):
    """The path of the camera through a video."""

    poses: NDArray[np.float64]
    """N x 4 x 4, camera-to-world, with x right, y down and z forward. One per frame, as a rule."""
    times: NDArray[np.float64] | None = None
    """When each pose was taken, if that is known apart from the video's frame rate."""
    unit_known: bool = True
    """Whether lengths are in MegaSAM's unit, which is twice the depth of the nearest surfaces."""

    def arrays(self) -> Mapping[str, NDArray[Any]]:
        """The poses, which a result names in `details["poses_file"]`."""
        return {"poses": self.poses}
