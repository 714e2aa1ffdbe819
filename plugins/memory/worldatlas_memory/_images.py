"""Small operations on images, for the backends and the policies alike."""

import math
from typing import Any

import cv2
import numpy as np

from ._evidence import Array

_LEAST_SIDE = 32
"""Pixels. The flow's patches need it, so a very narrow picture is stretched."""


def with_diagonal(image: Array, diagonal: float) -> Array:
    scale = diagonal / math.hypot(*image.shape[:2])
    width, height = (max(_LEAST_SIDE, round(side * scale)) for side in image.shape[1::-1])
    return resized(image, width, height)


def resized(image: Array, width: int, height: int) -> Array:
    """Each new pixel is the mean of those that it covers."""
    while image.shape[0] >= 2 * height and image.shape[1] >= 2 * width:  # Many times faster.
        image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    method = cv2.INTER_AREA if width < image.shape[1] else cv2.INTER_LINEAR
    return cv2.resize(image, (width, height), interpolation=method)


def grey(image: Array) -> Array:
    return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)


def smooth(image: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(np.asarray(image, np.float32), (0, 0), sigma)


def pixel_grid(image: Array) -> Array:
    """Height x width x 2: the x and y of each pixel."""
    return np.dstack(list(np.indices(image.shape[:2], np.float32))[::-1])


def at(image: Array, places: Array, *, nearest: bool = False) -> Array:
    """The image's values at each x and y of `places`."""
    x, y = cv2.split(np.asarray(places, np.float32))
    method = cv2.INTER_NEAREST if nearest else cv2.INTER_LINEAR
    return cv2.remap(image, x, y, method, borderMode=cv2.BORDER_REPLICATE)


def inside(image: Array, places: Array) -> Array:
    x, y = places[..., 0], places[..., 1]
    return np.asarray((x > -0.5) & (y > -0.5) & (x < image.shape[1] - 0.5) & (y < len(image) - 0.5))


def frame_flow(first: Array, second: Array) -> Array:
    """How far each pixel of a grey frame moves, by dense inverse search (Kroeger et al. 2016).

    A quick turn outruns the search, so it starts from the best shift of the whole frame.
    """
    a, b = (cv2.pyrDown(cv2.pyrDown(image)).astype(np.float32) for image in (first, second))
    window = cv2.createHanningWindow(a.shape[::-1], cv2.CV_32F)
    shift = np.array(cv2.phaseCorrelate(a * window, b * window)[0], np.float32)
    shifted = at(b, pixel_grid(a) + shift)
    helps = np.median(np.abs(shifted - a)) < np.median(np.abs(b - a))
    search: Any = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    search.setFinestScale(1)
    start = np.tile(4 * shift, (*first.shape, 1)) if helps else None
    return np.asarray(search.calc(first, second, start))
