"""From frames to a pose for each, with the frames that should not be trusted."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain

import numpy as np

from worldatlas_core import Frame, SampleError

from ..._evidence import CameraPoses
from ..._intrinsics import Intrinsics
from .ambiguity import ambiguities
from .arrays import Floats, Mask, runs
from .causes import Cause
from .dissolves import split_at_dissolves
from .distractors import subjects_in_turns, without_distractors
from .images import working_size
from .lens import Lens
from .long_lens import with_long_lens
from .odometry import reconstruct
from .other_paths import other_paths
from .reliability import doubtful
from .resection import reprojection_errors, resect
from .scene import Scene
from .tracking import track
from .tracks import FEWEST_TRACKS, View
from .unit import scale_to_unit

_LEAST_FOLLOWED = 0.2  # The share of a video's steps below which it has no path to speak of.
_POOR_FIT = 0.8  # Pixels of noise above which a given lens is checked. Right ones gave 0.3 to 0.7.
_BETTER_FIT = 0.9  # The share of that noise below which an estimated lens puts it in doubt.
_TRACKING_SHARE = 0.7  # Of the work.


def estimate(
    frames: Iterator[Frame], given: Intrinsics | None, progress: Callable[[float], None]
) -> CameraPoses:
    """Recover the camera's path. Where it is lost, the camera is held still and that is said."""
    first = next(frames)
    source_size = first.shape[1], first.shape[0]
    size = working_size(*source_size)
    intrinsics = given and given.at(*source_size)
    lens = (
        Lens.known(size, source_size, intrinsics) if intrinsics else Lens.unknown(size, source_size)
    )
    shots, count = track(chain([first], frames))
    followed = sum(len(views) - 1 for views in shots)
    if followed < _LEAST_FOLLOWED * (count - 1):
        raise SampleError(
            f"The camera could be followed through only {followed} of {count - 1} steps between "
            "frames: the picture has too little texture, or changes too much from frame to frame"
        )

    parts = [part for shot in shots for part in split_at_dissolves(shot)]
    solve = partial(_solve_shots, parts, count, source_size, partial(_report, progress, count))
    poses, doubts, scene = solve(lens)
    through_other_lens = []
    if lens.given and scene.noise > _POOR_FIT:
        freely, _, other = solve(Lens.unknown(size, source_size))
        if other.noise < _BETTER_FIT * scene.noise:
            doubts[Cause.LENS][1:] = True
            through_other_lens.append(freely)
    causes = [cause.value for cause, frames_in_doubt in doubts.items() if frames_in_doubt.any()]
    unknown = (doubts[Cause.LOST] | doubts[Cause.DISSOLVE] | doubts[Cause.TWO_SCENES])[1:]
    if np.mean(~unknown) < _LEAST_FOLLOWED:
        raise SampleError(
            f"the camera's path is in doubt in {unknown.sum()} of {count - 1} steps between"
            f" frames. {' '.join(causes)}"
        )
    details = {
        "intrinsics": scene.lens.intrinsics(source_size),
        "intrinsics_source": "given" if lens.given else "estimated",
        "reprojection_error_px": scene.noise * source_size[0] / size[0],
        "unreliable_frames": runs(np.any(list(doubts.values()), axis=0)),
        "unreliable_causes": causes,
    }
    others = other_paths(poses, doubts) + through_other_lens
    rivals = np.array(others, np.float32) if others else None
    return CameraPoses(poses=poses, details=details, rivals=rivals)


def _solve_shots(
    parts: Sequence[tuple[Sequence[View], bool]],
    count: int,
    source_size: tuple[int, int],
    reached: Callable[[int], None],
    lens: Lens,
) -> tuple[Floats, dict[Cause, Mask], Scene]:
    """The poses of `count` frames, the frames in doubt by cause, and the longest shot's scene."""
    poses = np.tile(np.eye(4), (count, 1, 1))
    doubts = {cause: np.zeros(count, bool) for cause in Cause}
    doubts[Cause.LOST][1:] = True
    # Enlarging a small video enlarges its errors.
    enlargement = max(lens.size[0] / source_size[0], 1)
    longest = max((views for views, _ in parts), key=len)
    for views, dissolves in parts:
        scene = _solve(views, lens, reached)
        path, errors = _place(scene, views)
        indices = [view.frame for view in views]
        latest = np.searchsorted(indices, range(indices[0], count), side="right") - 1
        poses[indices[0] :] = poses[indices[0]] @ path[latest]
        for cause, frames_in_doubt in doubtful(views, errors, enlargement).items():
            doubts[cause][indices[1:]] = frames_in_doubt
        keyframes = [view for view in views if view.key]
        for cause in [Cause.DISSOLVE] if dissolves else ambiguities(scene, keyframes):
            doubts[cause][indices[1:]] = True
        if views is longest:
            main = scene
    return poses, doubts, main


def _report(progress: Callable[[float], None], count: int, frame: int) -> None:
    progress(_TRACKING_SHARE + (1 - _TRACKING_SHARE) * frame / count)


def _solve(views: Sequence[View], lens: Lens, reached: Callable[[int], None]) -> Scene:
    """Reconstruct a shot's keyframes from the tracks that belong to the scene."""
    scene = reconstruct(without_distractors([view for view in views if view.key]), lens, reached)
    ignored = subjects_in_turns(scene)
    if len(ignored) >= FEWEST_TRACKS:
        kept = [view.only(ignored, invert=True) for view in scene.views]
        scene = reconstruct(kept, scene.lens, reached)
    return with_long_lens(scene, reached)


def _place(scene: Scene, views: Sequence[View]) -> tuple[Floats, list[Floats]]:
    """The pose of every view, in MegaSAM's unit, and the reprojection errors of its tracks."""
    poses = np.tile(np.eye(4), (len(views), 1, 1))
    errors = []
    keyframe = -1
    for view, pose in zip(views, poses, strict=True):
        keyframe += view.key
        sightings = scene.seen_in(view, keyframe + (not view.key))
        if view.key:
            rotation, centre = scene.rotations[keyframe], scene.centres[keyframe]
        else:
            rotation, centre = resect(scene, *sightings, rotation, centre)
        pose[:3, :3], pose[:3, 3] = rotation, centre
        errors.append(reprojection_errors(scene, *sightings, rotation, centre))
    poses[:, :3, 3] *= scale_to_unit(scene)
    return poses, errors
