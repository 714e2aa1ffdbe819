"""Turns the numbers that a model emits or saves into 8-bit RGB."""

import contextlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Range: TypeAlias = tuple[float, float]
"""The values of black and of white."""

NOT_FINITE = "the frames contain NaN or infinite values"

_OVERSHOOT = 0.25
"""The share of the range by which a decoder's values often pass either end. Values of -1 to 1 that
are declared as 0 to 1 pass it by up to the whole range."""
_STRAYS = 0.02
"""The share of the values that may pass it by more. If more do, the range is wrong."""
_TELLING = 0.001
"""The share of the values that shows which range a file has: a small object on a plain ground."""
_BELOW_0, _ABOVE_1 = -0.1, 8.0
"""Values that overshoot does not explain."""
_LEAST_SIDE = 8
"""Pixels. Arrays of poses, intrinsics and joints are narrower."""


def fits(parts: Iterable[NDArray[Any]], value_range: Range) -> bool:
    """Whether the values are of this range, apart from strays."""
    low, high = value_range
    slack = _OVERSHOOT * (high - low)
    return sum(_shares(parts, low - slack, high + slack)) <= _STRAYS


def likeliest_range(parts: Iterable[NDArray[Any]]) -> Range:
    """For floats that come without one."""
    below, above = _shares(parts, _BELOW_0, _ABOVE_1)
    return (0, 255) if above > _TELLING else (-1, 1) if below > _TELLING else (0, 1)


def _shares(parts: Iterable[NDArray[Any]], low: float, high: float) -> tuple[float, float]:
    counts = np.zeros(3)
    for part in parts:
        counts += np.array([np.count_nonzero(part < low), np.count_nonzero(part > high), part.size])
    below, above = counts[:2] / max(counts[2], 1)
    return float(below), float(above)


def levels(values: NDArray[Any], value_range: Range) -> NDArray[np.uint8]:
    """Finite values with one or three channels last, as the nearest levels of RGB."""
    low, high = value_range
    if values.dtype != np.uint8 or (low, high) != (0, 255):
        values = values.astype(np.float32).clip(low, high)
        values -= low
        values *= 255 / (high - low)
        np.rint(values, out=values)
    return np.broadcast_to(values, (*values.shape[:-1], 3)).astype(np.uint8, order="C")


def saved_clip(path: Path) -> NDArray[Any] | None:
    """A `.npy` file mapped as time x height x width x channels, or None if it is no clip."""
    with contextlib.suppress(OSError, ValueError, EOFError):
        return _as_clip(np.lib.format.open_memmap(path, "r"))
    return None


def announced_clip(path: Path) -> NDArray[Any] | None:
    """A stand-in with the shape and type that its header declares, even if it was cut short."""
    with contextlib.suppress(OSError, ValueError, EOFError), path.open("rb") as file:
        if np.lib.format.read_magic(file) == (1, 0):  # Later versions are for structured types.
            shape, _, dtype = np.lib.format.read_array_header_1_0(file)
            return _as_clip(np.broadcast_to(np.empty((), dtype), shape))
    return None


def _as_clip(array: NDArray[Any]) -> NDArray[Any] | None:
    if array.ndim == 5 and len(array) == 1:  # A batch of one.
        array = array[0]
    if array.ndim == 3:
        array = array[..., None]
    if array.ndim != 4 or array.dtype.kind not in "uif":
        return None
    for axis in (3, 1, 0):
        clip = np.moveaxis(array, axis, 3)
        if clip.shape[3] in (1, 3) and len(clip) > 1 and min(clip.shape[1:3]) >= _LEAST_SIDE:
            return clip
    return None
