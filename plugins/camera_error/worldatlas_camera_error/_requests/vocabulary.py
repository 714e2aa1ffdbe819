"""Every way of naming a camera move that is understood, matched by whole words."""

import difflib
import functools
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeAlias

from worldatlas_core import STILL_WORDS, SampleError

from .actions import KEYS, OTHER_KEYS, clean, flag

Axes: TypeAlias = tuple[int, int, int]

_NONE = (0, 0, 0)
TOKENS: dict[str, tuple[Axes, Axes]] = {
    "fixed": (_NONE, _NONE),
    "push_in": ((0, 0, 1), _NONE),
    "pull_out": ((0, 0, -1), _NONE),
    "move_left": ((-1, 0, 0), _NONE),
    "move_right": ((1, 0, 0), _NONE),
    "pedestal_up": ((0, -1, 0), _NONE),
    "pedestal_down": ((0, 1, 0), _NONE),
    "pan_left": (_NONE, (0, -1, 0)),
    "pan_right": (_NONE, (0, 1, 0)),
    "tilt_up": (_NONE, (1, 0, 0)),
    "tilt_down": (_NONE, (-1, 0, 0)),
    "roll_cw": (_NONE, (0, 0, 1)),
    "roll_ccw": (_NONE, (0, 0, -1)),
    "orbit_left": ((-1, 0, 0), (0, 1, 0)),
    "orbit_right": ((1, 0, 0), (0, -1, 0)),
}
"""The translation along, and the rotation about, the camera's x, y and z axes."""

_MOVE = "move go walk run step fly dolly truck strafe slide track"
_TURN = "turn look rotate pan pans camera arrow"
_COUNTERCLOCKWISE = "ccw counterclockwise counter_clockwise anticlockwise anti_clockwise"


def _each(verbs: str, directions: str) -> list[str]:
    return [f"{verb}_{direction}" for verb in verbs.split() for direction in directions.split()]


_ALIASES = {
    "fixed": [*sorted(STILL_WORDS), "empty"],
    "push_in": [
        *("w", "forward", "forwards"),
        *_each(f"{_MOVE} push", "forward forwards"),
        *_each("dolly zoom zooms move", "in"),
    ],
    "pull_out": [
        *("s", "back", "backward", "backwards"),
        *_each(f"{_MOVE} pull", "back backward backwards"),
        *_each("dolly zoom zooms move", "out"),
    ],
    "move_left": ["a", "left", *_each(_MOVE, "left")],
    "move_right": ["d", "right", *_each(_MOVE, "right")],
    "pedestal_up": ["rise", "ascend", *_each(f"{_MOVE} crane boom", "up")],
    "pedestal_down": ["descend", *_each(f"{_MOVE} crane boom", "down")],
    "pan_left": ["j", "camera_l", "left_rot", *_each(f"{_TURN} yaw", "left")],
    "pan_right": ["l", "camera_r", "right_rot", *_each(f"{_TURN} yaw", "right")],
    "tilt_up": ["i", "up_rot", *_each(f"{_TURN} pitch tilts", "up")],
    "tilt_down": ["k", "down_rot", *_each(f"{_TURN} pitch tilts", "down")],
    "roll_cw": _each("roll", "clockwise right"),
    "roll_ccw": _each("roll", f"{_COUNTERCLOCKWISE} left"),
    "orbit_left": ["arc_left"],
    "orbit_right": ["arc_right"],
}
_SPELLINGS = {name: token for token, names in _ALIASES.items() for name in (token, *names)}
_RUN_TOGETHER = {name.replace("_", ""): token for name, token in _SPELLINGS.items()}
_DIAGONALS = {
    f"camera{spelling}": (f"tilt_{tilt}", f"pan_{pan}")
    for tilt in ("up", "down")
    for pan in ("left", "right")
    for spelling in (tilt + pan, tilt[0] + pan[0])
}
"""Matrix-Game's `camera_ul` and `camera_up_left`, run together."""
_LONGEST_PHRASE = max(name.count("_") for name in _SPELLINGS) + 1
_PHRASES = {*_RUN_TOGETHER, *_DIAGONALS}
_FILLERS = {"and", "camera"}


@functools.lru_cache(maxsize=1024)
def read_tokens(action: str) -> tuple[str, ...]:
    """The tokens in a cleaned action, and the keys in it that move no camera."""
    tokens = [token for part in re.split("[+,/&]", action) for token in _tokens_in(part, action)]
    if not tokens:
        raise _unknown(action, action)
    return tuple(dict.fromkeys(tokens))


def read_move(action: str) -> tuple[Axes, Axes]:
    """The translation and rotation that a cleaned action asks for. Opposites cancel."""
    motions = [TOKENS.get(token, TOKENS["fixed"]) for token in read_tokens(action)]
    return _net([motion[0] for motion in motions]), _net([motion[1] for motion in motions])


def is_known(action: str) -> bool:
    """Whether every word of a cleaned action is understood."""
    try:
        return bool(read_tokens(action))
    except SampleError:
        return False


def ambiguous(actions: Iterable[str]) -> list[str]:
    """The actions with a bare `left` or `right`, if keys are used too: it may be an arrow key."""
    parts = {action: {p.strip("_") for p in re.split("[+,/&]", action)} for action in actions}
    if not any(part and _is_chord(part) for words in parts.values() for part in words):
        return []
    return [action for action, words in parts.items() if words & {"left", "right"}]


def _net(motions: list[Axes]) -> Axes:
    x, y, z = ((1 in axis) - (-1 in axis) for axis in zip(*motions, strict=True))
    return x, y, z


def _tokens_in(part: str, action: str) -> Iterator[str]:
    """Take the longest known phrase from the front, again and again."""
    words = [word for word in re.split(r"[_\s]", part) if word]
    turning = False
    while words:
        sizes = range(min(len(words), _LONGEST_PHRASE), 0, -1)
        size = next((n for n in sizes if "".join(words[:n]) in _PHRASES), 1)
        phrase, words = "".join(words[:size]), words[size:]
        if turning and phrase in ("left", "right"):
            raise SampleError(
                f"{action!r} is ambiguous: write look_{phrase} for a turn,"
                f" or move_{phrase} for a step to the side"
            )
        if phrase in _RUN_TOGETHER:
            turning = any(TOKENS[_RUN_TOGETHER[phrase]][1])
            yield _RUN_TOGETHER[phrase]
        elif phrase in _DIAGONALS:
            yield from _DIAGONALS[phrase]
        elif phrase in OTHER_KEYS:
            yield phrase
        elif _is_chord(phrase):
            yield from (_SPELLINGS[key] for key in phrase)
        elif phrase not in _FILLERS:
            raise _unknown(part, action)


def _is_chord(word: str) -> bool:
    """Keys held together, such as `wd`. Most words spelt with them hold two opposite keys."""
    keys = set(word)
    opposed = any(set(pair) <= keys for pair in ("ws", "ad", "ik", "jl"))
    return keys <= set(KEYS) and len(keys) == len(word) and not opposed and word != "walk"


def _unknown(part: str, action: str) -> SampleError:
    closest = difflib.get_close_matches(part[:100], _SPELLINGS, n=20, cutoff=0)
    nearest = list(dict.fromkeys(_SPELLINGS[name] for name in closest))[:3]
    within = "" if part == action else f" in {action!r}"
    return SampleError(
        f"unknown camera move {part!r}{within}; the nearest known ones: {', '.join(nearest)}"
    )


def read_object(item: Mapping[Any, Any]) -> list[str]:
    """Name what `{"w": true}` or `{"move": "go back", "view": "turn left"}` asks for."""
    parts = []
    described = not {"move", "view"}.isdisjoint(map(clean, item))
    flags = [clean(key) for key, value in item.items() if flag(value) is not None]
    if item and not described and not any(map(is_known, flags)):
        raise SampleError(
            f"the action {str(dict(item))[:200]} has no known key set to true or false"
        )
    for key, value in item.items():
        name, held = clean(key), flag(value)
        if name in ("move", "view"):
            verb = "move" if name == "move" else "look"
            skipped = {"", "and", *STILL_WORDS, *f"{_MOVE} {_TURN} tilt".split()}
            words = re.split(r"[_\s]", clean(value).replace("no_op", ""))
            parts += [f"{verb}_{word}" for word in words if word not in skipped]
        elif held is None and not described:
            raise SampleError(f"in the action {dict(item)}, {key!r} must be true or false")
        elif held:
            parts.append(name)
    return parts
