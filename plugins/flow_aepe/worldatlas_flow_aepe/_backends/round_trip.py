"""The protocol from flows onwards, which all backends share."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from worldatlas_core import Frame, SampleError

from .._evidence import BORDER, FlowEvidence
from .._preprocessors import shrink

Flow: TypeAlias = NDArray[np.float32]
"""Height x width x (right, down), in pixels."""

Estimator: TypeAlias = Callable[[Iterator[Frame]], Iterable[tuple[Flow, Flow]]]
"""Yields the forward and the backward flow of each pair of adjacent frames."""

ERROR_MAP_SIDE = 160
BAND_PIXELS = 2**14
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
    worst_error, worst_map = -1.0, None
    for pair, (forward, backward) in enumerate(estimator(chain([first], frames))):
        if not (np.isfinite(forward).all() and np.isfinite(backward).all()):
            raise SampleError(f"The flow between frames {pair} and {pair + 1} is not finite")
        error_map = round_trip_errors(forward, backward)
        errors.append(float(error_map.mean(dtype=np.float64)))
        if errors[-1] > worst_error:
            worst_error, worst_map = errors[-1], shrink(error_map, ERROR_MAP_SIDE)
        lengths = np.abs(_vectors(forward))
        still.append(bool(lengths.mean() < STILL_PIXELS))
        motions.append(_median(lengths))

    return FlowEvidence(
        pair_errors=np.array(errors),
        pair_motions=np.array(motions),
        width=width,
        height=height,
        worst_error_map=None if worst_map is None else worst_map.astype(np.float16),
        warnings=("static",) if np.mean(still) >= STATIC_SHARE else (),
    )


def round_trip_errors(forward: Flow, backward: Flow) -> NDArray[np.float32]:
    """For each pixel inside the border, the distance from home after both flows."""
    there, back = (_vectors(flow)[BORDER:-BORDER, BORDER:-BORDER] for flow in (forward, backward))
    height, width = there.shape
    back = back.ravel()
    # Positions are float64: in float32, a value near a tie could round the other way.
    x, y = np.arange(width, dtype=np.float64), np.arange(height, dtype=np.float64)[:, None]
    errors = np.empty(there.shape, np.float32)
    band_height = max(BAND_PIXELS // width, 1)
    for top in range(0, height, band_height):
        band = slice(top, top + band_height)
        column = np.rint(x + there[band].real).clip(0, width - 1)
        row = np.rint(y[band] + there[band].imag).clip(0, height - 1)
        errors[band] = np.abs(there[band] + back.take((row * width + column).astype(np.intp)))
    return errors


def _vectors(flow: Flow) -> NDArray[np.complex64]:
    """One number a pixel, which NumPy gathers and measures much faster than two."""
    return np.ascontiguousarray(flow).view(np.complex64)[..., 0]


def _median(values: NDArray[np.float32]) -> float:
    """The lower of two middle values, as WorldScore takes it. `np.median` is also much slower."""
    middle = (values.size - 1) // 2
    return float(np.partition(values, middle, axis=None)[middle])
