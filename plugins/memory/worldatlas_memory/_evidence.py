"""What every appearance backend returns."""

from typing import Any, TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

from worldatlas_core import Evidence

REVISIT = "revisit"
DRIFT = "drift"

Array: TypeAlias = NDArray[Any]

QUALITIES = ("sharpness", "colour", "contrast", "structure")
"""What `drift` follows: the rows of its array `holds`."""
TONES = ("brightness", "contrast", "saturation", "red", "blue")
"""The columns of a tone. The first three are natural logarithms, and the rest are grey levels."""


@attrs.frozen(eq=False, kw_only=True)
class Appearance(Evidence):
    """A few numbers for each of N frames, and a small picture for each of V distinct views."""

    sharpness: NDArray[np.float32]
    """N. How crisp the strongest edges are, as a natural logarithm."""
    blank: NDArray[np.bool_]
    """N. Whether the frame is all of one colour."""
    tones: NDArray[np.float32]
    """N x 5, of the whole frame. They change when the camera finds a new place."""
    tone_steps: NDArray[np.float32]
    """N-1 x 5. How the tones of surfaces seen in both frames changed. NaN if there are none."""
    churn: NDArray[np.float32]
    """N-1. The share of the picture whose detail is not found again in the next frame."""
    grain: NDArray[np.float32]
    """N-1. By how many grey levels even the calmest detail differs in the next frame."""
    shifts: NDArray[np.float32]
    """N-1 x rows x columns x 2. Where a grid of points goes, in diagonals of the frame."""
    view_frames: NDArray[np.int64]
    """V. The frame of each view, counted inside the frame window."""
    thumbnails: NDArray[np.uint8]
    """V x height x width x RGB."""
    features: NDArray[np.int8] | None = None
    """V x rows x columns x C, from a network. Only a vector's direction has meaning."""

    @property
    def speeds(self) -> Array:
        """N-1. How far the picture moves on average, in diagonals."""
        return np.asarray(np.linalg.norm(self.shifts, axis=-1).mean(axis=(1, 2)))
