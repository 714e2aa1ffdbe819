"""The formats of pose files, and what each says about its numbers."""

from typing import Literal, TypeAlias

import attrs

Convention: TypeAlias = Literal[
    "camera_to_world", "world_to_camera", "camera_to_world_opengl", "world_to_camera_opengl"
]
"""Which way the matrices map, and the camera's axes: OpenCV's unless OpenGL's are named."""

Format: TypeAlias = Literal[
    "4x4", "kitti", "nx7", "nx7_wxyz", "tum", "monst3r", "euroc", "realestate10k", "colmap",
    "transforms", "megasam", "droid_slam", "vipe", "vggt", "llff", "spatialvid", "worldscore",
]  # fmt: skip

MAX_POSES = 200_000
"""Twice the frames of the longest video, and 16 minutes of motion capture at 200 Hz."""


@attrs.frozen
class Traits:
    widths: tuple[int, ...]
    """How many numbers a pose may have."""
    convention: Convention | None
    """None if the format does not say. Camera-to-world is then assumed."""
    w_first: bool = False
    """Whether a quaternion is w x y z, and not x y z w."""
    keyframes: bool = False
    """Whether it numbers the video's own frames, of which it may hold only some."""


_MATRIX = (16, 12)
FORMATS: dict[Format, Traits] = {
    # Of the formats that have a width, the first is taken if nothing else tells them apart.
    "4x4": Traits((16,), None),
    "kitti": Traits(_MATRIX, None),
    "nx7": Traits((7,), None),
    "nx7_wxyz": Traits((7,), None, w_first=True),
    "tum": Traits((8,), "camera_to_world"),
    "monst3r": Traits((8,), "camera_to_world", w_first=True),
    "euroc": Traits((17, 8), "camera_to_world", w_first=True),
    "realestate10k": Traits((19,), "world_to_camera"),
    "colmap": Traits((), "world_to_camera", w_first=True),
    "transforms": Traits(_MATRIX, "camera_to_world_opengl"),
    "megasam": Traits((7, *_MATRIX), "world_to_camera"),
    "droid_slam": Traits((7,), "world_to_camera", keyframes=True),
    "vipe": Traits(_MATRIX, "camera_to_world", keyframes=True),
    "vggt": Traits(_MATRIX, "world_to_camera"),
    "llff": Traits((17,), "camera_to_world"),
    "spatialvid": Traits((7,), "world_to_camera", keyframes=True),
    "worldscore": Traits(_MATRIX, "camera_to_world_opengl"),
}
