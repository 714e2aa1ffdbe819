"""Actions as games record them: one object a frame, with the keys and the mouse's movement.

MineWorld has a flag for each key and `camera: [pitch, yaw]`. VPT has `keyboard.keys`, `mouse.dx`
and `mouse.dy`. Both are in openai/Video-Pre-Training, run_inverse_dynamics_model.py.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from worldatlas_core import SampleError

from .actions import clean_keys, flag

_STEPS = {"forward": "w", "back": "s", "backward": "s", "left": "a", "right": "d"}
_STEPS |= {key: key for key in "wsad"}
_DEGREES_A_PIXEL = 360 / 2400
TWITCH = 1.054
"""Degrees a frame. Less asks for no turn: MineWorld's quantizer drops it, and VPT all under 1."""
_MINOR = math.tan(math.pi / 8)
"""A turn is named after the nearest of eight directions, so an axis under this share is dropped."""


def is_game_record(item: Any) -> bool:
    values = clean_keys(item) if isinstance(item, dict) else {}
    devices = (values.get("keyboard"), values.get("mouse"))
    return isinstance(values.get("camera"), list | tuple) or any(
        isinstance(device, dict) for device in devices
    )


def from_game_log(records: Sequence[Any]) -> tuple[list[str], list[tuple[float, float, float]]]:
    """Each frame's action, and its turn about x, y and z in degrees."""
    actions, turns = [], []
    for number, record in enumerate(records, 1):
        try:
            keys, down, right = _controls(record)
        except (TypeError, ValueError, LookupError, OverflowError):
            raise SampleError(
                f"record {number} must have key flags and `camera`: [pitch, yaw], or"
                " `keyboard.keys` and `mouse.dx` and `dy`"
            ) from None
        least = max(TWITCH, _MINOR * max(abs(down), abs(right)))
        sizes = {"tilt_down": down, "tilt_up": -down, "pan_right": right, "pan_left": -right}
        steps = sorted({_STEPS[key] for key in keys if key in _STEPS}, reverse=True)
        turning = [turn for turn, size in sizes.items() if size >= least]
        actions.append("+".join([*steps, *turning]) or "fixed")
        turns.append((-down, right, 0.0))
    return actions, turns


def _controls(record: Mapping[str, Any]) -> tuple[list[str], float, float]:
    """The keys that are held, and the degrees by which the view goes down and to the right."""
    if not is_game_record(record):
        raise ValueError
    values = clean_keys(record)
    if "camera" in values:
        keys = [key for key, value in values.items() if flag(value)]
        down, right = map(float, values["camera"])
    else:
        keys = [str(key).removeprefix("key.keyboard.") for key in values["keyboard"]["keys"]]
        down, right = (_DEGREES_A_PIXEL * float(values["mouse"][axis]) for axis in ("dy", "dx"))
    if not math.isfinite(down + right):
        raise ValueError
    # In an open inventory, the mouse moves a pointer.
    return ([], 0.0, 0.0) if flag(values.get("isguiopen")) else (keys, down, right)
