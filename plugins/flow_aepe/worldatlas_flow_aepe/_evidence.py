"""What is kept of a video's optical flow."""

from typing import TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

from worldatlas_core import Evidence

AEPE = "optical_flow_aepe"
FLICKER = "flicker"
MOTION_MAGNITUDE = "motion_magnitude"

BORDER = 15
"""Pixels at each side of a flow that the round trip leaves out."""

Flow: TypeAlias = NDArray[np.float32]
"""Height x width x (right, down), in pixels."""
Flows: TypeAlias = tuple[Flow, Flow]
"""Forward and backward."""


@attrs.frozen(eq=False, kw_only=True)
class FlowEvidence(Evidence):
    """Lengths are in pixels of the preprocessed frames. A pair is two adjacent frames."""

    pair_errors: NDArray[np.float64]
    """How far from home a pixel lands after going to the next frame and back, on average."""
    pair_motions: NDArray[np.float64]
    """The median length of the forward flow."""
    width: int
    height: int
    worst_error_map: NDArray[np.float16] | None = None
    """A shrunken map of the errors of the worst pair, without the border."""
    morphed_shares: NDArray[np.float64] | None = None
    """For each span of up to a second, the share of the picture's detail that changed."""
    spans: NDArray[np.int64] | None = None
    """The first and the last frame of each."""
    morphed_maps: NDArray[np.float16] | None = None
    """Coarsely, where each changed, in its first frame."""
    jumped_shares: NDArray[np.float64] | None = None
    """For each step, the share of the picture that jumped in brightness or colour."""
    jump_frames: NDArray[np.int64] | None = None
    """The frame of each step at which that share was largest."""
    jumped_map: NDArray[np.float16] | None = None
    """Where the worst of those frames jumped."""
