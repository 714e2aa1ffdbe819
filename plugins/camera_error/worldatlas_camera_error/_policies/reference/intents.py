"""A request as the benchmark understands it: word by word, dropping what it does not know."""

import itertools
import re
from collections.abc import Mapping
from typing import Any

import attrs

from worldatlas_core import STILL_WORDS, NotApplicable, Sample, SampleError

from ..._requests.action_files import BENCHMARK_SUITES, NO_REQUEST, Payload, find_payload
from ..._requests.actions import (
    COUNT_KEYS,
    KEYS,
    OTHER_KEYS,
    clean,
    condition_runs,
    first_of,
    flag,
    listed_frame_counts,
    positive_integer,
    read_actions,
)
from ..._requests.dialects import OURS
from ..._requests.moves import CameraRequest, dialect_advice
from ..._requests.vocabulary import Axes, is_known


@attrs.frozen
class Intent:
    """One requested motion. Each axis is -1, 0 or 1."""

    label: str
    x: int = 0
    z: int = 0
    yaw: int = 0
    pitch: int = 0
    orbit: bool = False
    frame_count: int | None = None

    @property
    def translates(self) -> bool:
        return bool(self.x or self.z)

    @property
    def rotates(self) -> bool:
        return bool(self.yaw or self.pitch)

    @property
    def axes(self) -> tuple[Axes, Axes]:
        """Its translation and rotation, as a `Move` has them."""
        if self.orbit:
            return (self.yaw, 0, 0), (0, -self.yaw, 0)
        return (self.x, 0, self.z), (self.pitch, self.yaw, 0)


_IDLE_WORDS = STILL_WORDS - {"static", "still", "stationary", "stay", "hold"}
"""The benchmark does not know those five."""
_CAMERA_TOKENS = {
    intent.label: intent
    for intent in [
        Intent("push_in", z=1),
        Intent("pull_out", z=-1),
        Intent("move_right", x=1),
        Intent("move_left", x=-1),
        Intent("pan_right", yaw=1),
        Intent("pan_left", yaw=-1),
        Intent("tilt_up", pitch=1),
        Intent("tilt_down", pitch=-1),
        Intent("orbit_right", yaw=1, orbit=True),
        Intent("orbit_left", yaw=-1, orbit=True),
        *map(Intent, sorted(_IDLE_WORDS)),
    ]
}
_VIEWS = {"left": "camera_l", "right": "camera_r", "up": "camera_up", "down": "camera_down"}
_TURN_WORDS = {
    **{
        f"camera_{tilt}_{pan}": f"{_VIEWS[tilt]}+{_VIEWS[pan]}"
        for tilt in ("up", "down")
        for pan in ("left", "right")
    },
    **{f"camera_{way}": _VIEWS[way] for way in ("left", "right")},
    **{f"turn_{way}": token for way, token in _VIEWS.items()},
    **{f"look_{way}": _VIEWS[way] for way in ("up", "down")},
    **{f"{way}_rot": token for way, token in _VIEWS.items()},
    **{f"arrow_{way}": token for way, token in _VIEWS.items()},
}
"""Substrings that the benchmark takes for turns, in order. `look_left` is a step there."""
_AXES = [
    ({"right", "d"}, {"left", "a"}),
    ({"forward", "w"}, {"back", "backward", "s"}),
    ({"camera_r", "l"}, {"camera_l", "j"}),
    ({"camera_up", "i"}, {"camera_down", "k"}),
]
"""The words for and against x, z, yaw and pitch."""
_KNOWN_WORDS = _IDLE_WORDS.union(*(plus | minus for plus, minus in _AXES))
_COPIED = (
    "control_source",
    "action_source",
    "camera_tokens",
    "camera_path",
    "approximations",
    "unsupported_camera_tokens",
)


@attrs.frozen
class Intents:
    """A sample's intents, and the record of how they were read."""

    sequence: tuple[Intent, ...]
    source: str
    details: dict[str, Any]
    warnings: tuple[str, ...]
    as_benchmark: bool = True
    """False if the benchmark would not have found this request."""
    moves: CameraRequest | None = None
    """The same request as the strict policies read it, if they can."""


def read_intents(sample: Sample, dialect: str | None = None) -> Intents:
    """Read a request as the benchmark does, or in our own way where it would find none."""
    if dialect not in (None, OURS):
        return _from_moves(CameraRequest.from_sample(sample, dialect))
    try:
        intents = _as_benchmark(sample)
    except NotApplicable:
        return _from_moves(CameraRequest.from_sample(sample, dialect))
    try:
        # In its own suites, the benchmark's reading of a word is the stated one.
        stated = OURS if sample.suite in BENCHMARK_SUITES else dialect
        return attrs.evolve(intents, moves=CameraRequest.from_sample(sample, stated))
    except SampleError:
        return intents


def _from_moves(request: CameraRequest) -> Intents:
    """The benchmark has no rise and no roll. Equal neighbours are joined."""
    intents, dropped = [], []
    timed = zip(request.moves, request.durations, strict=True)
    for move, run in itertools.groupby(timed, key=lambda pair: pair[0]):
        (x, rise, z), (pitch, yaw, roll) = move.translation, move.rotation
        intent = _CAMERA_TOKENS.get(move.label) or Intent(move.label, x, z, yaw, pitch)
        if rise or roll:
            dropped.append(move.label)
        if intent.translates or intent.rotates or not (rise or roll):
            intents.append(attrs.evolve(intent, frame_count=round(sum(n for _, n in run))))
    if not intents:
        raise _none_understood(dropped, "")
    if len({intent.frame_count for intent in intents}) == 1:
        intents = [attrs.evolve(intent, frame_count=None) for intent in intents]
    notes = {"dropped_tokens": list(dict.fromkeys(dropped))} if dropped else {}
    details = {"native_camera_target_policy": "native_intended", **notes}
    return Intents(tuple(intents), request.source, details, tuple(notes), False, request)


def _none_understood(dropped: list[str], advice: str) -> SampleError:
    return SampleError(
        f"the policy native_intended understands none of the requested moves {dropped}. Its tokens"
        f" are {', '.join(_CAMERA_TOKENS)}; the policy strict knows more{advice}"
    )


def _as_benchmark(sample: Sample) -> Intents:
    """Take the actions beside the video or, if they give no intent, the sample's `camera_path`."""
    payload = find_payload(sample)
    if payload.game_log:  # The benchmark would see no mouse in it.
        raise NotApplicable(NO_REQUEST)
    intents, dropped, details = _from_payload(payload)
    source = "native_action"
    if not intents:
        path = sample.items("camera_path")
        tokens = list(filter(None, map(clean, path)))
        intents = [_CAMERA_TOKENS[token] for token in tokens if token in _CAMERA_TOKENS]
        dropped += [token for token in tokens if token not in _CAMERA_TOKENS]
        source = "camera_path"
        details = {"native_camera_target_type": "camera_path_intent", "native_camera_path": path}
    dropped = list(dict.fromkeys(dropped))
    if not intents and not OTHER_KEYS.issuperset(dropped):
        raise _none_understood(dropped, dialect_advice(sample, OURS))
    if not intents:
        payload.require_objects()
        raise NotApplicable(NO_REQUEST)

    ignored = list(filter(None, [*payload.passed_over, payload.broken_line]))
    actions = details.get("native_actions", ())
    unused = len(actions) > 1 and not listed_frame_counts(payload.values, len(actions))
    notes = {
        "dropped_tokens": dropped,
        "ignored_action_files": ignored,
        "frame_count_mismatch": [key for key in COUNT_KEYS if unused and payload.values.get(key)],
    }
    notes = {code: names for code, names in notes.items() if names}
    details = {"native_camera_target_policy": "native_intended", **details, **notes}
    found = source == "camera_path" or payload.as_benchmark
    return Intents(tuple(intents), source, details, tuple(notes), found)


def _from_payload(payload: Payload) -> tuple[list[Intent], list[str], dict[str, Any]]:
    values = payload.values
    listed = read_actions(values, _read_object)
    actions = ["+".join(listed.strings)] if listed.simultaneous else listed.strings
    counts = _frame_counts(values, len(actions)) if actions else None
    intents, dropped = [], []
    for index, action in enumerate(actions):
        if intent := _intent(action):
            intents.append(attrs.evolve(intent, frame_count=counts[index] if counts else None))
            dropped += _ignored_parts(action)
        else:
            dropped.append(action)
    details = {
        "camera_target_type": "discrete_action",
        "camera_source_path": payload.source,
        "action_space": first_of(values, "native_action_space", "variant", "mode"),
        "actions": actions,
        "source_actions": listed.strings if listed.simultaneous else None,
        "action_source_key": listed.key,
        "action_frame_counts": counts,
        "condition_frame_count": sum(counts) if counts else None,
        "action_speeds": values.get("action_speed_list"),
        **{key: values.get(key) for key in _COPIED},
    }
    return intents, dropped, {f"native_{k}": v for k, v in details.items() if v is not None}


def _read_object(item: Mapping[Any, Any]) -> list[str]:
    if "move" in item or "view" in item:
        move, view = clean(item.get("move")), clean(item.get("view"))
        return [word for word in ("forward", "back", "left", "right") if word in move] + [
            token for word, token in _VIEWS.items() if word in view
        ]
    flags = {clean(key): flag(value) for key, value in item.items() if flag(value) is not None}
    if item and not any(is_known(key) or _intent(key) for key in flags):
        # The benchmark takes it for standing still.
        raise SampleError(
            f"the action {str(dict(item))[:200]} has no known key set to true or false"
        )
    return [key for key, held in flags.items() if key and held]


def _frame_counts(values: Mapping[str, Any], action_count: int) -> list[int] | None:
    if counts := listed_frame_counts(values, action_count):
        return counts
    runs = condition_runs(values)
    if len(runs) == action_count:
        return runs
    totals = map(values.get, ("total_frames", "num_frames", "video_length", "save_num_frames"))
    each, left_over = divmod(
        next(filter(None, map(positive_integer, totals)), sum(runs)), action_count
    )
    return [each] * (action_count - 1) + [each + left_over] if each else None


def _words(action: str) -> set[str]:
    for spelling, token in _TURN_WORDS.items():
        action = action.replace(spelling, token)
    words = set()
    for token in _VIEWS.values():
        if token in action:
            words.add(token)
            action = action.replace(token, "")
    words.update(filter(None, re.split("[_+,/]", action)))
    if re.fullmatch(f"[{KEYS}]{{1,4}}", letters := action.replace("_", "")):
        words.update(letters)
    return words


def _intent(action: str) -> Intent | None:
    if action in _CAMERA_TOKENS:
        return _CAMERA_TOKENS[action]
    words = _words(action)
    x, z, yaw, pitch = (bool(words & plus) - bool(words & minus) for plus, minus in _AXES)
    if x or z or yaw or pitch or (words and words <= _IDLE_WORDS):
        return Intent(action, x, z, yaw, pitch)
    return None


def _ignored_parts(action: str) -> list[str]:
    """What is misspelt or adds nothing in an action that is kept: `foward_left`, or `w+jump`."""
    used = _words(action) & _KNOWN_WORDS
    parts = [] if action in _CAMERA_TOKENS else filter(None, re.split("[+,/]", action))
    return [
        part
        for part in parts
        if not (_words(part) <= _KNOWN_WORDS or is_known(part))
        or not (part in _IDLE_WORDS or _words(part) & used)
    ]
