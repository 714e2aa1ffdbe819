"""Small operations on flows, and on the pictures that they carry."""

import functools
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from .._evidence import Flow

Field: TypeAlias = NDArray[Any]
"""One or more numbers for each pixel."""


@functools.lru_cache(maxsize=4)
def grid(height: int, width: int) -> Flow:
    """Each pixel's own (x, y)."""
    return np.dstack(list(np.indices((height, width), np.float32))[::-1])


def pull(field: Field, flow: Flow) -> Field:
    """For each pixel, the field's value where the flow leads."""
    places = grid(*flow.shape[:2]) + flow
    return cv2.remap(field, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def join(first: Flow, second: Flow) -> Flow:
    """One flow, and then another from where that leads."""
    return first + pull(second, first)


def in_view(flow: Flow) -> NDArray[np.bool_]:
    """Where the flow stays inside the picture."""
    height, width = flow.shape[:2]
    return cv2.inRange(grid(height, width) + flow, (0, 0), (width - 1, height - 1)) > 0


def vectors(flow: Flow) -> NDArray[np.complex64]:
    """One number a pixel, which NumPy adds and measures much faster than two."""
    return np.ascontiguousarray(flow).view(np.complex64)[..., 0]


def total(field: Field) -> Field:
    """The sum of each pixel's numbers."""
    return cv2.transform(field, np.ones((1, field.shape[2])))


def slopes(field: Field) -> tuple[Field, Field]:
    """The change per pixel, to the right and downwards."""
    return cv2.Sobel(field, -1, 1, 0, scale=1 / 8), cv2.Sobel(field, -1, 0, 1, scale=1 / 8)


def blur(field: Field, pixels: float) -> Field:
    return cv2.GaussianBlur(field, (0, 0), pixels)
