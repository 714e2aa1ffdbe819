"""Other projects' words for camera moves, rewritten in ours.

Actions here are cleaned already, so WorldPlay's `w-3` arrives as `w_3`.
"""

import re
from typing import Literal, TypeAlias

from .actions import clean

Dialect: TypeAlias = Literal["worldatlas", "vbench", "gameworld", "gamecraft", "worldplay"]

_WORDS: dict[Dialect, dict[str, str]] = {
    # Vchitect/VBench, vbench2_beta_i2v/camera_motion.py. Its labels are among our aliases.
    "vbench": {"pans": "pan", "tilts": "tilt", "zooms": "zoom"},
    # SkyworkAI/Matrix-Game, GameWorldScore/GameWorld/utils.py.
    "gameworld": {
        "camera_ul": "tilt_up+pan_left",
        "camera_ur": "tilt_up+pan_right",
        "camera_dl": "tilt_down+pan_left",
        "camera_dr": "tilt_down+pan_right",
        "empty": "fixed",
    },
    # Tencent-Hunyuan/HY-WorldPlay, hyvideo/generate.py. `move_left` stays what it is.
    "worldplay": {
        "(?<![a-z]_)left(?!_rot)": "pan_left",
        "(?<![a-z]_)right(?!_rot)": "pan_right",
        "(?<![a-z]_)up(?!_rot)": "tilt_up",
        "(?<![a-z]_)down(?!_rot)": "tilt_down",
    },
}
"""All of Hunyuan-GameCraft's words are among our aliases."""

_VBENCH_SENTENCE = re.compile(
    r"camera_+(?:pans_+(?:left|right)|tilts_+(?:up|down)|zooms_+(?:in|out)|static)"
)
_WORLDPLAY_COMMAND = re.compile(r"_*(.*?)(?:_+(\d{1,9})(?:\.\d*)?)?_*")


def translated(actions: list[str], dialect: Dialect) -> tuple[list[str], list[int] | None]:
    """The actions in our words, with their durations if the dialect writes those."""
    durations = None
    if dialect == "vbench":
        # VBench appends its sentence to a prompt, whose other clauses ask nothing of the camera.
        actions = _VBENCH_SENTENCE.findall(clean(" ".join(actions))) or actions
    elif dialect == "worldplay":
        actions, durations = _timed(actions)
    for word, ours in _WORDS.get(dialect, {}).items():
        actions = [re.sub(f"(?<![a-z]){word}(?![a-z])", ours, action) for action in actions]
    return actions, durations


def _timed(actions: list[str]) -> tuple[list[str], list[int] | None]:
    """WorldPlay cuts a duration to whole latent frames, so `right-0.5` lasts for none."""
    commands = [part for action in actions for part in action.split(",") if part.strip("_")]
    found = [match.groups() for match in map(_WORLDPLAY_COMMAND.fullmatch, commands) if match]
    if len(found) != len(commands) or not any(count for _, count in found):
        return commands, None
    kept = [(action, int(count or 1)) for action, count in found if int(count or 1)]
    return [action for action, _ in kept], [count for _, count in kept]
