"""What is kept of a video's optical flow."""

from typing import TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

from worldatlas_core import Evidence

AEPE = "optical_flow_aepe"
MOTION_MAGNITUDE = "motion_magnitude"

BORDER = 15
"""Pixels at each side of a flow that the round trip leaves out."""
STILL_PIXELS = 0.1
"""A flow this short is within the noise of a compressed still picture."""

Flow: TypeAlias = NDArray[np.float32]
"""Height x width x (right, down), in pixels."""


@attrs.frozen(eq=False, kw_only=True)
class FlowEvidence(Evidence):
    """One value per pair of adjacent frames. Lengths are in pixels of the preprocessed frames."""

    pair_errors: NDArray[np.float64]
    """How far from home a pixel lands after going to the next frame and back, on average."""
    pair_motions: NDArray[np.float64]
    """The median length of the forward flow."""
    width: int
    height: int
    worst_error_map: NDArray[np.float16] | None = None
    """A shrunken map of the errors of the worst pair, without the border."""
    pair_steadiness: NDArray[np.float64] | None = None
    """The share of the picture that moves as a solid scene does."""
    pair_steps: NDArray[np.float64] | None = None
    """How far the liveliest part of the picture moves, as a share of the diagonal."""
    unsteady_map: NDArray[np.bool_] | None = None
    """A coarse map of where the least steady pair is unsteady."""
