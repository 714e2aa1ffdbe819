"""Turns a batch of videos, as a model emits it, into clips that can be scored."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._contract.errors import UsageError
from .._io.arrays import fits, levels


def as_clips(
    array: Any, layout: str = "BCTHW", value_range: tuple[float, float] = (-1, 1)
) -> list[NDArray[Any]]:
    """Return each video of a torch, JAX or NumPy array as time x height x width x RGB, uint8.

    `layout` names the axes in order: B (optional), T, C, H and W. `value_range` gives the values of
    black and of white. Values are rounded to the nearest level, and stray ones are clamped. A
    video with NaN comes back as floats, all NaN: scoring it fails with that cause, and alone.
    """
    axes, (low, high) = layout.upper(), map(float, value_range)
    if sorted(axes) not in (sorted("BTCHW"), sorted("TCHW")):
        raise UsageError(
            f"The layout must name T, C, H, W and at will B once each, not {layout!r}."
        )
    if not (low < high and math.isfinite(high - low)):
        raise UsageError(f"value_range must be (black, white), such as (-1, 1), not {value_range}.")
    shape = tuple(getattr(array, "shape", ()))
    if len(shape) != len(axes) or shape[axes.index("C")] not in (1, 3):
        raise UsageError(
            f"An array of shape {shape} does not fit {axes} with 1 or 3 channels as C."
        )
    if "B" not in axes:
        array, axes = array[None], f"B{axes}"
    before = (slice(None),) * axes.index("B")
    order = [axes.replace("B", "").index(axis) for axis in "THWC"]
    clips: list[NDArray[Any]] = []
    for index in range(array.shape[axes.index("B")]):
        values = _on_host(array[(*before, index)]).transpose(order)
        if not np.isfinite(values).all():
            clips.append(np.broadcast_to(np.float32("nan"), (*values.shape[:3], 3)))
            continue
        if not fits([values], (low, high)):
            raise UsageError(
                f"The values run from {values.min():g} to {values.max():g}, far outside "
                f"value_range=({low:g}, {high:g}). Give the range that the model emits."
            )
        clips.append(levels(values, (low, high)))
    return clips


def _on_host(video: Any) -> NDArray[np.float32]:
    """NumPy has no bfloat16, and torch hands over neither that nor gradients."""
    if hasattr(video, "detach"):
        video = video.detach().cpu().float()
    return np.asarray(video).astype(np.float32, copy=False)
