"""Actions from a row of keys and a row of mouse movement for each frame, as in Matrix-Game."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np

from worldatlas_core import SampleError

from .._geometry import Array
from .actions import KEYS, key_order

_USUAL_KEYS = {
    2: ["w", "s"],
    4: ["w", "s", "a", "d"],
    6: ["w", "s", "a", "d", "jump", "attack"],
    len(KEYS): list(KEYS),
}
"""What the columns are, by their number, unless `key_order` says."""
_MOUSE = ["tilt_up", "pan_right", "tilt_down", "pan_left"]
_LEAST_MOUSE = 0.1
"""Share of the mouse's largest step. Anything less is a hand's tremor."""


def from_conditions(values: Mapping[str, Any]) -> tuple[list[str], list[int]]:
    """The action of each run of equal frames, and how many frames it lasts."""
    columns: list[tuple[str, Any]] = []
    if (keys := _table(values, "keyboard_condition")) is not None:
        names = key_order(values) or _USUAL_KEYS.get(keys.shape[1], [])
        if len(names) != keys.shape[1]:
            raise SampleError(
                f"`keyboard_condition` has {keys.shape[1]} columns: name them in `key_order`"
            )
        columns += zip(names, keys.T > 0, strict=True)
    name = "camera_condition" if values.get("mouse_condition") is None else "mouse_condition"
    if (mouse := _table(values, name)) is not None:
        if mouse.shape[1] != 2 or (keys is not None and len(keys) != len(mouse)):
            raise SampleError(f"`{name}` must have a row of two numbers, up and right, a frame")
        least = _LEAST_MOUSE * np.abs(mouse).max()
        columns += zip(_MOUSE, least < np.hstack([mouse, -mouse]).T, strict=True)
    frames = (
        "+".join(name for (name, _), down in zip(columns, row, strict=True) if down) or "fixed"
        for row in zip(*(held for _, held in columns), strict=True)
    )
    runs = [(action, len(list(run))) for action, run in itertools.groupby(frames)]
    return [action for action, _ in runs], [count for _, count in runs]


def _table(values: Mapping[str, Any], name: str) -> Array | None:
    try:
        table = np.array(values.get(name) or [], float)
    except (TypeError, ValueError, OverflowError):
        table = np.array(np.nan)
    if not table.size:
        return None
    if table.ndim == 3 and len(table) == 1:
        table = table[0]  # A batch of one video.
    if table.ndim != 2 or not np.isfinite(table).all():
        raise SampleError(
            f"`{name}` must contain a row of numbers for each frame, all of one length"
        )
    return table
