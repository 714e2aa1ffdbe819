"""The benchmark's measurements of a pair of flows: the round trip, and the median length."""

import functools
import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from worldatlas_core import SampleError

from .._evidence import BORDER, Flow, Flows
from .._preprocessors import shrink
from .fields import vectors

ERROR_MAP_SIDE = 160
BAND_PIXELS = 2**16
"""The round trip is worked out in bands that stay in a CPU's cache."""
MEDIAN_STRIDE = 101
"""Pixels between the samples that bracket a median. A prime, so that they fall in no column."""
MEDIAN_BRACKET = (0.48, 0.52)
"""Quantiles of that sample."""


class ReducedPair(NamedTuple):
    """All that is needed of a pair's flows. Lengths are in pixels of the full flows."""

    median_length: float
    """Of the forward flow."""
    error: float
    """The mean of the round trip. NaN if a flow is not finite."""
    error_map: NDArray[np.float32]
    flows: Flows
    """At the working size."""


def reduce_pair(flows: Flows, scale: float, working_size: tuple[int, int]) -> ReducedPair:
    """For the flows of frames that are `scale` times their size."""
    forward, backward = flows
    lengths = np.abs(vectors(forward))
    if not (np.isfinite(lengths.sum()) and np.isfinite(backward).all()):
        return ReducedPair(math.nan, math.nan, lengths, flows)
    median_length = lower_median(lengths)
    del lengths  # The errors then take its memory.
    border = min(math.ceil(BORDER / scale), (min(forward.shape[:2]) - 1) // 2)
    errors = round_trip_errors(forward, backward, border)
    small = _resized(forward, working_size), _resized(backward, working_size)
    return ReducedPair(median_length, float(errors.mean(dtype=np.float64)), errors, small)


def _resized(flow: Flow, size: tuple[int, int]) -> Flow:
    if flow.shape[1::-1] == size:
        return flow
    scale = np.divide(size, flow.shape[1::-1]).astype(np.float32)
    return np.asarray(cv2.resize(flow, size, interpolation=cv2.INTER_AREA) * scale, np.float32)


class RoundTrips:
    """The numbers of each pair of frames, in pixels of frames `scale` times the flows' size."""

    def __init__(self, scale: float) -> None:
        self.scale = scale
        self._worst = -1.0
        self.errors: list[float] = []
        self.motions: list[float] = []
        self.worst_map: NDArray[np.float32] | None = None

    def add(self, pair: ReducedPair) -> None:
        scale = self.scale
        if not math.isfinite(pair.error):
            number = len(self.errors) + 1
            raise SampleError(f"The flow is not finite in pair {number} of those scored")
        self.motions.append(scale * pair.median_length)
        self.errors.append(error := scale * pair.error)
        if error > self._worst:
            self._worst, self.worst_map = error, scale * shrink(pair.error_map, ERROR_MAP_SIDE)


def round_trip_errors(forward: Flow, backward: Flow, border: int = BORDER) -> NDArray[np.float32]:
    """For each pixel inside the border, the distance from home after both flows."""
    inside = np.s_[border:-border, border:-border]
    there = forward[inside]
    back = vectors(backward)[inside].view(np.float64)  # OpenCV copies one number faster than two.
    height, width = back.shape
    # An even height, so that a tie rounds the same way within a band as within the frame.
    band_height = 2 * max(BAND_PIXELS // width // 2, 1)
    places = _places(width, min(band_height, height))
    errors = np.empty((height, width), np.float32)
    for top in range(0, height, band_height):
        band = there[top : top + band_height]
        # The sum is made in float64. In float32, a near tie could round the other way.
        targets = cv2.add(band, places[: len(band)], dtype=cv2.CV_16S)
        cv2.add(targets, (0, top), targets)
        found = cv2.remap(back, targets, None, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
        misses = found.view(np.complex64)
        misses += band.view(np.complex64)[..., 0]
        np.abs(misses, out=errors[top : top + band_height])
    return errors


@functools.lru_cache(maxsize=1)
def _places(width: int, height: int) -> NDArray[np.float64]:
    """Each pixel's own (x, y)."""
    return np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float64)


def lower_median(values: NDArray[np.float32]) -> float:
    """The lower of two middle values, as WorldScore takes it.

    Only the values near a sample's median are sorted, unless the true one is not among them.
    """
    values = values.ravel()
    middle = (values.size - 1) // 2
    sample = np.sort(values[::MEDIAN_STRIDE])
    low, high = (sample[int(share * sample.size)] for share in MEDIAN_BRACKET)
    chosen = values >= low
    rank = middle - (values.size - np.count_nonzero(chosen))
    chosen &= values <= high
    near = values[chosen]
    return float(np.sort(near)[rank] if 0 <= rank < near.size else np.sort(values)[middle])
