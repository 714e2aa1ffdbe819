"""The many ways in which models record actions, brought to one: strings such as `w+camera_l`."""

import ast
import itertools
import re
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import attrs
import numpy as np

from worldatlas_core import SampleError

KEYS = "wasdijkl"
OTHER_KEYS = frozenset({
    "jump", "attack", "use", "interact", "fire", "shoot", "reload", "click", "inventory",
    "sprint", "sneak", "crouch", "space", "shift", "ctrl", "esc", "drop",
})  # fmt: skip
"""Keys of a game that ask nothing of the camera."""
ACTION_KEYS = ("actions", "action_seq", "native_actions")
COUNT_KEYS = ("action_frame_counts", "segment_frame_counts", "native_action_frame_counts")

CONDITION_TABLES = ("keyboard_condition", "mouse_condition", "camera_condition")
_FLAG_WORDS = dict.fromkeys(["1", "true", "yes", "on"], True) | dict.fromkeys(
    ["0", "false", "no", "off"], False
)

ObjectReader: TypeAlias = Callable[[Mapping[Any, Any]], list[str]]
"""Names what an object such as `{"w": true}` or `{"move": "go back"}` asks for."""


def clean(word: object) -> str:
    """`Push In` and `push-in` are `push_in`."""
    return str(word or "").strip().lower().replace("-", "_").replace(" ", "_")


def clean_keys(values: Mapping[Any, Any]) -> dict[str, Any]:
    """Let `Actions` stand for `actions`, unless both are there."""
    return {**{clean(key): value for key, value in values.items()}, **values}


def flag(value: object) -> bool | None:
    """Whether a key is held down, or None if the value does not say."""
    if isinstance(value, bool | int | float):
        return bool(value)
    return _FLAG_WORDS.get(clean(value)) if isinstance(value, str) else None


def first_of(values: Mapping[str, Any], *keys: str) -> Any:
    """The first value under these keys that is not empty, or None."""
    return next(filter(None, map(values.get, keys)), None)


@attrs.frozen
class Actions:
    """A payload's actions, in order."""

    strings: list[str]
    key: str | None = None
    simultaneous: bool = False
    """Whether they are Matrix-Game's three channels of one action, and not a sequence."""


def read_actions(values: Mapping[str, Any], read_object: ObjectReader) -> Actions:
    """Take the actions from the first key that has any."""
    order = key_order(values) or list(KEYS)
    for key in ACTION_KEYS:
        spelt = (_spell(item, order, read_object) for item in _as_list(values.get(key)))
        if strings := list(filter(None, spelt)):
            space = first_of(values, "native_action_space", "variant", "mode", "control_source")
            channels = clean(space).startswith("matrix_game") or any(
                values.get(table) is not None for table in CONDITION_TABLES
            )
            return Actions(strings, key, channels and len(strings) == 3 and key != "native_actions")
    return Actions([])


def key_order(values: Mapping[str, Any]) -> list[str]:
    """The keys that a list of flags stands for, if the record names them."""
    return [key for key in map(clean, _as_list(values.get("key_order"))) if key]


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _spell(item: Any, order: list[str], read_object: ObjectReader) -> str:
    if isinstance(item, list):
        if len(item) != len(order) or None in map(flag, item):
            return "+".join(clean(part) for part in item if str(part).strip())
        item = dict(zip(order, item, strict=True))
    if isinstance(item, str) and (written := _object_in(item)) is not None:
        item = written
    if isinstance(item, dict):
        return "+".join(read_object(item)) or "idle"
    return "" if item is None else clean(str(item))


def _object_in(text: str) -> dict[Any, Any] | None:
    """Read an object that was written out as JSON or Python, and perhaps cleaned since."""
    text = text.strip()
    if not (text.startswith("{") and text.endswith("}")):
        return None
    for candidate in (text, text.replace("_", " ")):
        for word, constant in (("true", "True"), ("false", "False"), ("null", "None")):
            candidate = re.sub(rf"\b{word}\b", constant, candidate, flags=re.IGNORECASE)
        try:
            value = ast.literal_eval(candidate)
        except (SyntaxError, ValueError, TypeError, MemoryError, RecursionError):
            continue
        if isinstance(value, dict):
            return value
    return None


def positive_integer(value: Any) -> int | None:
    """2.9 is 2 and "7" is 7; anything that does not convert, or is below 1, is None."""
    try:
        return int(value) if int(value) > 0 else None
    except (TypeError, ValueError, OverflowError):
        return None


def listed_frame_counts(values: Mapping[str, Any], action_count: int) -> list[int] | None:
    """The first list of frame counts that has a positive one for each action."""
    for key in COUNT_KEYS:
        counts = [positive_integer(item) for item in _as_list(values.get(key))]
        if len(counts) == action_count and all(counts):
            return list(filter(None, counts))
    return None


def condition_runs(values: Mapping[str, Any]) -> list[int]:
    """The length of each run of equal rows in the tables of conditions, one row to a frame."""
    tables = [
        table
        for table in map(values.get, CONDITION_TABLES)
        if isinstance(table, list) and table and all(isinstance(row, list) for row in table)
    ]
    try:
        rows = [
            [round(x, 6) for part in parts for x in np.array(part, np.float32).ravel().tolist()]
            for parts in zip(*tables, strict=False)
        ]
    except (TypeError, ValueError, OverflowError) as error:
        raise SampleError(f"the tables of conditions must contain numbers: {error}") from None
    return [len(list(run)) for _, run in itertools.groupby(rows)]
