"""Conventions: which way a pose maps, and where the camera's x, y and z axes point."""

import re

import numpy as np

from .._geometry import Array, invert, rotations

CAMERA_TO_WORLD, WORLD_TO_CAMERA = DIRECTIONS = "camera_to_world", "world_to_camera"
USUAL_AXES = ("", "_opengl", "_FRD", "_FLU", "_FRU", "_RUF", "_LUF")
"""Those of OpenCV, OpenGL, aircraft, ROS, Unreal, Unity and PyTorch3D."""

_NAMED_AXES = {"": "RDF", "_opencv": "RDF", "_opengl": "RUB"}
_LETTERS = dict(zip("RDFLUB", np.vstack([np.eye(3), -np.eye(3)]), strict=True))
_MIRROR = np.diag([1.0, -1, 1, 1])
_SAYS = {
    CAMERA_TO_WORLD: re.compile(r"c2w|cam(era)?s?_?(2|to)_?world"),
    WORLD_TO_CAMERA: re.compile(r"w2c|world_?(2|to)_?cam"),
}


def as_convention(text: str | None) -> str | None:
    """A setting's text in its one spelling, or `ValueError`."""
    if text is None:
        return None
    direction, axes = split(text.strip().lower())
    axes = axes if axes in _NAMED_AXES else axes.upper()
    well_formed = axes in _NAMED_AXES or re.fullmatch("_[RLUDFB]{3}", axes)
    if direction not in DIRECTIONS or not well_formed or not np.linalg.det(_axes(axes)):
        raise ValueError(
            "it must be camera_to_world or world_to_camera, optionally with three of the letters"
            " R L U D F B for the camera's x, y and z axes, as in world_to_camera_FRD"
        )
    return direction + axes


def split(convention: str) -> tuple[str, str]:
    """The direction, and the rest: `_FRD`, say."""
    return convention[: len(CAMERA_TO_WORLD)], convention[len(CAMERA_TO_WORLD) :]


def direction_in(key: str) -> str | None:
    """The direction that the name of an array states, such as `w2cs_all`."""
    return next((way for way, says in _SAYS.items() if says.search(key.lower())), None)


def from_convention(stored: Array, convention: str) -> Array:
    """Bring poses to camera-to-world, in OpenCV's axes. A left-handed world is mirrored."""
    direction, axes = split(convention)
    poses = (invert(stored) if direction == WORLD_TO_CAMERA else stored) @ _axes(axes)
    return _right_handed(poses)


def to_convention(poses: Array, convention: str) -> Array:
    """The reverse of `from_convention`, for a file whose matrices are rotations."""
    direction, axes = split(convention)
    stored = _right_handed(poses @ _axes(axes).T)
    return invert(stored) if direction == WORLD_TO_CAMERA else stored


def _axes(name: str) -> Array:
    """The 4 x 4 matrix from OpenCV's camera axes to these."""
    matrix = np.eye(4)
    matrix[:3, :3] = [_LETTERS[letter] for letter in _NAMED_AXES.get(name, name[1:])]
    return matrix


def _right_handed(poses: Array) -> Array:
    return _MIRROR @ poses if np.linalg.det(rotations(poses[0])) < 0 else poses
