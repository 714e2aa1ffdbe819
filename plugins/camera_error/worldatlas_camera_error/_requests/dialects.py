"""Other projects' ways of writing a request, rewritten in ours.

Their words that can mean only one thing are in our vocabulary. What remains is VBench's sentence
at the end of a prompt, and HY-WorldPlay's durations and arrow keys.
Actions here are cleaned already, so WorldPlay's `w-3` arrives as `w_3`.
"""

import re

from .actions import clean

OURS, VBENCH, WORLDPLAY = "worldatlas", "vbench", "worldplay"
DIALECTS = (OURS, VBENCH, "gameworld", "gamecraft", WORLDPLAY)

# Vchitect/VBench, vbench2_beta_i2v/camera_motion.py
_VBENCH_SENTENCE = re.compile(
    r"camera_+(?:pans_+(?:left|right)|tilts_+(?:up|down)|zooms_+(?:in|out)|static)"
)
_FEWEST_PROMPT_WORDS = 3
# Tencent-Hunyuan/HY-WorldPlay, hyvideo/generate.py. `move_left` stays what it is.
_ARROW = re.compile(r"(?<![a-z])(?<![a-z]_)(left|right|up|down)(?![a-z]|_rot)")
_WORLDPLAY_COMMAND = re.compile(r"_*(.*?)(?:_+(\d{1,9})(?:\.\d*)?)?_*")


def evident_dialect(actions: list[str]) -> str | None:
    """The dialect that the form of these actions shows, where they are not in our own words."""
    if _timed(actions)[1]:
        return WORLDPLAY
    in_prose = len(actions[0].split("_")) >= _FEWEST_PROMPT_WORDS
    sentences = _VBENCH_SENTENCE.findall(" ".join(actions))
    ends_so = len(sentences) == 1 and actions[-1].rstrip(".").endswith(sentences[0])
    return VBENCH if in_prose and ends_so else None


def translated(actions: list[str], dialect: str) -> tuple[list[str], list[int] | None]:
    """The actions in our words, with their durations if the dialect writes those."""
    if dialect == VBENCH:
        # It appends its sentence to a prompt, whose other clauses ask nothing of the camera.
        return _VBENCH_SENTENCE.findall(clean(" ".join(actions))) or actions, None
    if dialect != WORLDPLAY:
        return actions, None
    actions, durations = _timed(actions)
    return [_ARROW.sub(_as_turn, action) for action in actions], durations


def _as_turn(arrow: re.Match[str]) -> str:
    return f"{'pan' if arrow[1] in ('left', 'right') else 'tilt'}_{arrow[1]}"


def _timed(actions: list[str]) -> tuple[list[str], list[int] | None]:
    """WorldPlay cuts a duration to whole latent frames, so `right-0.5` lasts for none."""
    commands = [part for action in actions for part in action.split(",") if part.strip("_")]
    found = [match.groups() for match in map(_WORLDPLAY_COMMAND.fullmatch, commands) if match]
    if len(found) != len(commands) or not any(action and count for action, count in found):
        return commands, None
    kept = [(action, int(count or 1)) for action, count in found if int(count or 1)]
    return [action for action, _ in kept], [count for _, count in kept]
