"""From frames to a pose for each, with the frames that should not be trusted."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain

import numpy as np
from threadpoolctl import threadpool_limits

from worldatlas_core import Frame, SampleError

from .._evidence import CameraPoses
from .arrays import Floats
from .images import working_size
from .lens import Lens
from .odometry import reconstruct
from .resection import resect
from .scene import Scene
from .tracking import track
from .tracks import View
from .unit import scale_to_unit


def estimate(
    frames: Iterator[Frame], intrinsics: Floats | None, progress: Callable[[float], None]
) -> CameraPoses:
    """Recover the camera's path."""
    first = next(frames)
    source_size = first.shape[1], first.shape[0]
    shots, count = track(chain([first], frames))
    return solve(shots, count, source_size, intrinsics, progress)


def solve(shots, count, source_size, intrinsics, progress):
    size = working_size(*source_size)
    if intrinsics is None:
        lens = Lens.unknown(size, source_size)
    else:
        lens = Lens.known(size, source_size, np.array(intrinsics))
    if not shots:
        raise SampleError("No features could be followed from any frame to the next")
    poses = np.tile(np.eye(4), (count, 1, 1))
    placed = np.zeros(count, bool)
    with threadpool_limits(1, user_api="blas"):
        for views in shots:
            scene = reconstruct([view for view in views if view.key], lens, progress)
            start = poses[views[0].frame].copy()
            for view, pose in zip(views, _place(scene, views)):
                poses[view.frame :] = start @ pose
                placed[view.frame] = True
            placed[views[0].frame] = views[0].frame == 0
    return CameraPoses(
        poses=poses,
        details={
            "intrinsics": scene.lens.intrinsics(source_size),
            "noise": scene.noise,
            "k": scene.lens.values[4],
            "unreliable_frames": np.flatnonzero(~placed).tolist(),
        },
        warnings=() if placed.all() else ("unreliable",),
    )


def _place(scene: Scene, views: Sequence[View]) -> Iterator[Floats]:
    scale = scale_to_unit(scene)
    keyframe = -1
    for view in views:
        if view.key:
            keyframe += 1
            rotation, centre = scene.rotations[keyframe], scene.centres[keyframe]
        else:
            rotation, centre, _ = resect(scene, *scene.seen_in(view, len(scene)), rotation, centre)
        pose = np.eye(4)
        pose[:3, :3], pose[:3, 3] = rotation, centre * scale
        yield pose
