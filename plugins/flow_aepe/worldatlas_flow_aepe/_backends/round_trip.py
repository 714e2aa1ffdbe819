"""The protocol from flows onwards, which all backends share."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from worldatlas_core import Frame, SampleError

from .._evidence import BORDER, Flow, FlowEvidence
from .._preprocessors import shrink
from .._warnings import STATIC
from .steadiness import Steadiness

Estimator: TypeAlias = Callable[[Iterator[Frame]], Iterable[tuple[Flow, Flow]]]
"""Yields the forward and the backward flow of each pair of adjacent frames."""

ERROR_MAP_SIDE = 160
BAND_PIXELS = 2**15
"""The round trip is worked out in bands that stay in a CPU's cache."""

# A clip is static when nearly all its pairs are still. Stillness is judged by the mean flow, since
# the median is also zero when a subject moves in front of a fixed camera.
STILL_PIXELS = 0.1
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
        mean_length, median_length = _mean_and_median(np.abs(_vectors(forward)))
        if not (np.isfinite(mean_length) and np.isfinite(backward).all()):
            raise SampleError(f"The flow is not finite in pair {len(errors) + 1} of those scored")
        still.append(mean_length < STILL_PIXELS)
        motions.append(median_length)

        error_map = round_trip_errors(forward, backward)
        errors.append(float(error_map.mean(dtype=np.float64)))
        if errors[-1] > worst_error:
            worst_error, worst_map = errors[-1], shrink(error_map, ERROR_MAP_SIDE)

        steady, step, unsteady = steadiness.judge(forward, backward)
        steady_shares.append(steady)
        steps.append(step)
        if steady < least_steady:
            least_steady, unsteady_map = steady, unsteady
        del forward, backward, error_map  # The next pair's flows then take their memory.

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
    stride = forward.shape[1]
    height, width = forward.shape[0] - 2 * BORDER, stride - 2 * BORDER
    # Whole rows are worked on, since they are contiguous, and the border is dropped at the end.
    rows = np.ascontiguousarray(forward[BORDER:-BORDER])
    back = _vectors(backward).ravel()[BORDER * stride + BORDER :]
    band_height = max(BAND_PIXELS // stride, 1)
    places = np.empty((band_height, stride, 2), np.int32)
    places[..., 0], places[..., 1] = np.arange(stride) - BORDER, np.arange(band_height)[:, None]
    next_band, last = (
        np.tile(np.array(pair, np.int32), (stride, 1))
        for pair in ((0, band_height), (width - 1, height - 1))
    )
    errors = np.empty((height, width), np.float32)
    for top in range(0, height, band_height):
        band = rows[top : top + band_height]
        targets = _nearest_pixels(places[: len(band)], band)
        np.minimum(targets.clip(0, 2**30, out=targets), last, out=targets)
        # Read as one number, a target is x + 2**32 y. This product has x + stride y in its top.
        indices = targets.view("<i8")[..., 0]
        indices *= stride + 2**32
        indices >>= 32
        misses = back.take(indices, mode="wrap")
        misses += _vectors(band)
        np.abs(misses[:, BORDER:-BORDER], out=errors[top : top + band_height])
        places += next_band
    return errors


def _nearest_pixels(places: NDArray[np.int32], flow: Flow) -> NDArray[np.int32]:
    """Round `places + flow`, ties to even. A sum in float32 could round a near tie wrongly."""
    whole = np.rint(flow)
    if cv2.norm(flow, whole, cv2.NORM_INF) == 0.5:  # Only at a tie does the place matter.
        return np.rint(places + flow.astype(np.float64)).astype(np.int32)
    targets = whole.astype(np.int32)
    targets += places
    return targets


def _vectors(flow: Flow) -> NDArray[np.complex64]:
    """One number a pixel, which NumPy gathers and measures much faster than two."""
    return np.ascontiguousarray(flow).view(np.complex64)[..., 0]


def _mean_and_median(lengths: NDArray[np.float32]) -> tuple[float, float]:
    """The median is the lower of two middle values, as WorldScore takes it. Reorders `lengths`."""
    mean, values = float(lengths.mean()), lengths.ravel()
    middle = (values.size - 1) // 2
    values.view(np.int32).partition(middle)  # Lengths sort as their bits do, and those faster.
    return mean, float(values[middle])
