"""What the backends return."""

from functools import cached_property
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


@attrs.frozen(eq=False, kw_only=True)
class Appearance(Evidence):
    """How each of N frames moves, and a small picture for each of V distinct views."""

    shifts: NDArray[np.float32]
    """N-1 x rows x columns x 2. Where a grid of points goes, in diagonals of the frame."""
    view_frames: NDArray[np.int64]
    """V. The frame of each view, counted inside the frame window."""
    thumbnails: NDArray[np.uint8]
    """V x height x width x RGB."""
    features: NDArray[np.int8] | None = None
    """V x rows x columns x C, from a network. Only a vector's direction has meaning."""

    @cached_property
    def path(self) -> Array:
        """N x rows x columns x 2. The sum of the shifts up to each frame."""
        return np.cumsum(np.insert(self.shifts, 0, 0, axis=0), axis=0)

    def distances(self, frame: int) -> Array:
        """N. How far most of the picture has moved between this frame and each, in diagonals."""
        lengths = np.linalg.norm(self.path - self.path[frame], axis=-1)
        return np.asarray(np.median(lengths, axis=(1, 2)))


@attrs.frozen(eq=False, kw_only=True)
class PictureStatistics(Evidence):
    """A few numbers for each of N frames that were measured."""

    frames: NDArray[np.int64]
    """N. Which they are, counted inside the frame window."""
    sharpness: NDArray[np.float32]
    """N. How narrow the crisp edges are, from 0 to 1."""
    detail: NDArray[np.float32]
    """N. How much fine contrast there is, as a natural logarithm."""
    speckle: NDArray[np.float32]
    """N. The share of the picture that looks like colour noise."""
    tones: NDArray[np.float32]
    """N x 6, of the whole frame in CIELAB: the mean and deviation of L*, the means of a* and b*,
    the natural logarithm of the mean chroma, and the share that is burnt out."""
    tone_steps: NDArray[np.float32]
    """N-1 x 6. How those of the surfaces seen in both frames changed."""
    shifts: NDArray[np.float32]
    """N-1. How far the picture moves on average, in diagonals."""
