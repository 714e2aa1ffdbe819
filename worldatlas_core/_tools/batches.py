"""Turns a batch of videos, as a model emits it, into clips that can be scored."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._contract.errors import UsageError

_OVERSHOOT = 0.25
"""The share of the range by which a decoder's values may pass either end, and are clipped.
Values of -1 to 1 that are declared as 0 to 1 pass it by the whole range."""


def as_clips(
    array: Any, layout: str = "BCTHW", value_range: tuple[float, float] = (-1, 1)
) -> list[NDArray[np.uint8]]:
    """Return each video of a torch, JAX or NumPy array as time x height x width x RGB, uint8.

    `layout` names the axes in order: B (optional), T, C, H and W. `value_range` gives the values of
    black and of white. Values are rounded to the nearest level, and refused if far out of range.
    """
    axes, (low, high) = layout.upper(), map(float, value_range)
    if sorted(axes) not in (sorted("BTCHW"), sorted("TCHW")):
        raise UsageError(
            f"The layout must name T, C, H, W and at will B once each, not {layout!r}."
        )
    if not (low < high and math.isfinite(high - low)):
        raise UsageError(f"value_range must be (black, white), such as (-1, 1), not {value_range}.")
    shape = tuple(getattr(array, "shape", ()))
    if len(shape) != len(axes) or shape[axes.index("C")] != 3:
        raise UsageError(f"An array of shape {shape} does not fit {axes} with 3 channels as C.")
    if "B" not in axes:
        array, axes = array[None], f"B{axes}"
    before = (slice(None),) * axes.index("B")
    order = [axes.replace("B", "").index(axis) for axis in "THWC"]
    return [
        _levels(_on_host(array[(*before, index)]).transpose(order), low, high)
        for index in range(array.shape[axes.index("B")])
    ]


def _on_host(video: Any) -> NDArray[np.float32]:
    """A copy. NumPy has no bfloat16, and torch hands over neither that nor gradients."""
    if hasattr(video, "detach"):
        video = video.detach().cpu().float()
    return np.asarray(video).astype(np.float32)


def _levels(values: NDArray[np.float32], low: float, high: float) -> NDArray[np.uint8]:
    least, most = float(values.min(initial=high)), float(values.max(initial=low))
    slack = _OVERSHOOT * (high - low)
    if not (least >= low - slack and most <= high + slack):
        raise UsageError(
            f"The values run from {least:g} to {most:g}, far outside value_range=({low:g}, "
            f"{high:g}). Give the range that the model emits, and look for NaN."
        )
    values -= low
    values *= 255 / (high - low)
    return np.rint(values, out=values).clip(0, 255, out=values).astype(np.uint8, order="C")
