"""The protocol from flows onwards, which all backends share."""

import functools
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from worldatlas_core import Frame, SampleError

from .._evidence import BORDER, STILL_PIXELS, Flow, FlowEvidence
from .._preprocessors import shrink
from .._warnings import STATIC
from .steadiness import Steadiness

Estimator: TypeAlias = Callable[[Iterator[Frame]], Iterable[tuple[Flow, Flow]]]
"""Yields the forward and the backward flow of each pair of adjacent frames.

It may write each pair's flows over the last pair's."""

ERROR_MAP_SIDE = 160
BAND_PIXELS = 2**16
"""The round trip is worked out in bands that stay in a CPU's cache."""
MEDIAN_STRIDE = 101
"""Pixels between the samples that bracket a median. A prime, so that they fall in no column."""
MEDIAN_BRACKET = (0.48, 0.52)
"""Quantiles of that sample."""

# A clip is static when nearly all its pairs are still. Stillness is judged by the mean flow, since
# the median is also zero when a subject moves in front of a fixed camera.
STATIC_SHARE = 0.9


def measure(frames: Iterator[Frame], estimator: Estimator, *, min_side: int) -> FlowEvidence:
    """Reduce each pair's flows to a few numbers as soon as they are made."""
    first = next(frames)
    height, width = first.shape[:2]
    if min(width, height) < min_side:
        raise SampleError(
            f"The video is too small: its frames are measured at {width}x{height}, "
            f"and this backend needs at least {min_side} pixels on each side"
        )

    errors: list[float] = []
    motions: list[float] = []
    still: list[bool] = []
    steady_shares: list[float] = []
    steps: list[float] = []
    worst_error, worst_map = -1.0, None
    least_steady, unsteady_map = np.inf, None
    steadiness = Steadiness(width, height)
    for forward, backward in estimator(chain([first], frames)):
        lengths = np.abs(_vectors(forward))
        mean_length = float(lengths.mean())
        if not (np.isfinite(mean_length) and np.isfinite(backward).all()):
            raise SampleError(f"The flow is not finite in pair {len(errors) + 1} of those scored")
        still.append(mean_length < STILL_PIXELS)
        motions.append(lower_median(lengths))
        del lengths  # The errors then take its memory.

        error_map = round_trip_errors(forward, backward)
        errors.append(float(error_map.mean(dtype=np.float64)))
        if errors[-1] > worst_error:
            worst_error, worst_map = errors[-1], shrink(error_map, ERROR_MAP_SIDE)

        steady, step, unsteady = steadiness.judge(forward, backward)
        steady_shares.append(steady)
        steps.append(step)
        if steady < least_steady:
            least_steady, unsteady_map = steady, unsteady
        del error_map

    return FlowEvidence(
        pair_errors=np.array(errors),
        pair_motions=np.array(motions),
        width=width,
        height=height,
        worst_error_map=None if worst_map is None else worst_map.astype(np.float16),
        pair_steadiness=np.array(steady_shares),
        pair_steps=np.array(steps),
        unsteady_map=unsteady_map,
        warnings=(STATIC.code,) if np.mean(still) >= STATIC_SHARE else (),
    )


def round_trip_errors(forward: Flow, backward: Flow) -> NDArray[np.float32]:
    """For each pixel inside the border, the distance from home after both flows."""
    inside = np.s_[BORDER:-BORDER, BORDER:-BORDER]
    there = forward[inside]
    back = _vectors(backward)[inside].view(np.float64)  # OpenCV copies one number faster than two.
    height, width = back.shape
    # An even height, so that a tie rounds the same way within a band as within the frame.
    band_height = 2 * max(BAND_PIXELS // width // 2, 1)
    places = _places(width, band_height)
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


def _vectors(flow: Flow) -> NDArray[np.complex64]:
    """One number a pixel, which NumPy adds and measures much faster than two."""
    return np.ascontiguousarray(flow).view(np.complex64)[..., 0]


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
