"""Which returns a video was asked to make."""

import itertools
import math
from typing import Any

import attrs
import numpy as np

from worldatlas_camera_error import CameraPoses, CameraRequest, TruePoses
from worldatlas_core import VideoInfo

from ..._evidence import Appearance, Array
from .geometry import distances, extent, fitted_depth, turn_away
from .trips import Trip, trips

_TURN, _STEP = math.radians(30), 0.5
"""What a move with no amount is taken to do, as in the benchmark. The step is in depths."""
_JITTER = 0.1
"""Of a path's extent. A long path whose usual step is larger only trembles on the spot."""
_FEW_POSES = 60
"""A path of fewer poses may take such steps on purpose."""
_LEAST_SHIFT = 0.45
"""Diagonals that a turn of one radian moves the picture, through the widest lens."""
_LAST_PART = 1 / 3
"""The share of a closed path, at its end, in which the return is looked for."""


@attrs.frozen(eq=False)
class Asked:
    """What the manifest says of a sample's camera."""

    poses: TruePoses | None
    moves: CameraRequest | None
    loop: bool
    """Whether its suite promises a closed path."""

    def trips(self, appearance: Appearance, video: VideoInfo) -> list[Trip]:
        if self.poses:
            return _trips_of_poses(self.poses, appearance, video)
        if self.moves and (found := _trips_of_moves(self.moves, video)):
            return found
        # The suite's paths are closed, whatever amounts we would guess for their moves.
        one_way = self.moves is not None and len(self.moves.moves) == 1
        return [closed_path(video)] if self.loop and not one_way else []

    def canonical(self) -> Any:
        """The request, whatever its notation, unit and frame rate."""
        if self.poses:
            return {"half_radians": round(2 * turn_away(self.poses.poses))}
        if self.moves:
            runs = itertools.groupby(self.moves.moves)
            return [[move.translation, move.rotation] for move, _ in runs]
        return "closed path"


def closed_path(video: VideoInfo) -> Trip:
    return Trip(0, 0, range(int((1 - _LAST_PART) * video.frame_count), video.frame_count))


def _trips_of_poses(true: TruePoses, appearance: Appearance, video: VideoInfo) -> list[Trip]:
    """A still video suggests no depth, so the path is also tried at its own scale."""
    every_frame = CameraPoses(poses=np.tile(np.eye(4), (video.frame_count, 1, 1)))
    pairs = true.pairs(every_frame, video, resampled=True)
    assert pairs.frames is not None
    nearest = np.interp(range(video.frame_count), pairs.frames, range(len(pairs.frames)))
    poses = pairs.truth[nearest.round().astype(int)]
    reach = extent(poses)
    steps = np.linalg.norm(np.diff(poses[:, :3, 3], axis=0), axis=1)
    trembles = len(poses) >= _FEW_POSES and np.median(steps) > _JITTER * reach
    found = _trips(poses, fitted_depth(poses, appearance.shifts, video))
    if not (found or trembles or np.isclose(reach, 0)):
        found = _trips(poses, reach / _STEP)
    return [
        attrs.evolve(one, reach=_LEAST_SHIFT * turn_away(poses[one.start : one.window.start + 1]))
        for one in found
    ]


def _trips_of_moves(request: CameraRequest, video: VideoInfo) -> list[Trip]:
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
    return _trips(np.array(poses)[video.frame_indices], 1)


def _trips(poses: Array, depth: float) -> list[Trip]:
    return trips(lambda home: distances(poses[home], poses, depth), len(poses))
