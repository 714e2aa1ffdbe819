"""Was a return asked for, and how much of that trip did the camera make?"""

import itertools
import math
from typing import TYPE_CHECKING

import attrs
import numpy as np

from worldatlas_core import VideoInfo

from ..._evidence import Array
from .geometry import extent, gaps, turns
from .returns import NEAR, comebacks

if TYPE_CHECKING:
    from worldatlas_camera_error import CameraRequest

_TURN, _STEP = math.radians(30), 0.5
"""What a move with no amount is taken to do, as in the benchmark. The step is in depths."""
_JITTER = 0.1
"""Of a path's extent. A long path whose usual step is larger only trembles on the spot."""
_FEW_POSES = 60
"""A path of fewer poses may take such steps on purpose."""
_WAY_BACK = (0.5, 0.75)
"""Shares of the way back, from no credit to full credit."""
_ENOUGH_TURN = 2 / 3
"""The share of a requested turn that earns full credit. An estimated angle can be a fifth off."""


@attrs.frozen
class Trip:
    """A return that was asked for."""

    home: int = 0
    """The frame whose view is to be seen again."""
    turn: float = 0.0
    """How far to turn away from it, in radians. 0 if the request has no amounts."""

    def completed(self, poses: Array, depth: float) -> float:
        """From 0 to 1. A smaller trip is an easier test of memory, so it must not score as well."""
        home, later = poses[self.home], poses[self.home :]
        gap = gaps(home, later, depth)
        farthest = np.maximum.accumulate(gap)
        left = farthest >= farthest[-1] / 2
        remaining = np.where(gap <= NEAR, 0, gap / np.maximum(farthest, NEAR))[left].min()
        back = float(np.interp(1 - remaining, _WAY_BACK, (0, 1)))
        if self.turn <= NEAR:
            return back
        return back * min(1.0, float(turns(home, later).max()) / self.turn / _ENOUGH_TURN)


def trip_of_poses(poses: Array, depth: float) -> Trip | None:
    """`poses` has one for each frame, and `depth` is what the video suggests in their unit.

    A video that stands still suggests nothing, so the path is also tried at its own scale.
    """
    reach = extent(poses)
    steps = np.linalg.norm(np.diff(poses[:, :3, 3], axis=0), axis=1)
    trembles = len(poses) >= _FEW_POSES and np.median(steps) > _JITTER * reach
    own = [] if trembles or np.isclose(reach, 0) else [reach / _STEP]
    for scale in [depth, *own]:
        for home, visits in comebacks(poses, scale):
            return Trip(home, float(turns(poses[home], poses[home : visits[-1]]).max()))
    return None


def trip_of_moves(request: "CameraRequest", video: VideoInfo) -> Trip | None:
    """Carry the moves out. Each word of `camera_path` is one move, as is a file's longest run."""
    from scipy.spatial.transform import Rotation

    runs = itertools.groupby(zip(request.moves, request.durations, strict=True), lambda m: m[0])
    lengths = [(move, sum(duration for _, duration in run)) for move, run in runs]
    moving = [length for move, length in lengths if any(move.translation + move.rotation)]
    one_move = 1 if request.source == "camera_path" else max(moving, default=1)
    per_frame = sum(request.durations) / one_move / (video.source_frame_count - 1)
    poses = [np.eye(4)]
    for segment in request.segments(video.source_frame_count):
        step = np.eye(4)
        turn = np.multiply(segment.move.rotation, _TURN * per_frame)
        step[:3, :3] = Rotation.from_rotvec(turn).as_matrix()
        step[:3, 3] = np.multiply(segment.move.translation, _STEP * per_frame)
        for _ in range(segment.end - segment.start - 1):
            poses.append(poses[-1] @ step)
    return next(
        (Trip(home) for home, _ in comebacks(np.array(poses)[video.frame_indices], 1)), None
    )
