"""Solves the keyframes of a shot one after another, and then all together."""

from collections.abc import Callable, Sequence

import numpy as np

from .bootstrap import bootstrap
from .bundle import Bundle
from .lens import Lens
from .resection import resect
from .scene import Scene, usual_disparity
from .tracks import View

_WINDOW = 5
_LENS_KEYFRAMES = 64


def reconstruct(keyframes: Sequence[View], lens: Lens, progress: Callable[[float], None]) -> Scene:
    """Find the poses, depths and lens of at least two keyframes."""
    scene = Scene(keyframes, lens)
    done, calibrated = 1, 1
    while done < len(scene):
        tracks = scene.sightings[done][0]
        if scene.measured(tracks).sum() > max(0.25 * len(tracks), 10):
            _extend(scene, done)
            done += 1
        else:
            done = _restart(scene, done - 1)
        if 2 * calibrated < done <= min(_LENS_KEYFRAMES, 0.8 * len(scene)):
            _refine(scene, done, rounds=1, iterations=4)
            calibrated = done
        progress(0.7 * done / len(scene))
    _refine(scene, done, rounds=3, iterations=6)
    return scene


def _extend(scene: Scene, keyframe: int) -> None:
    """Add one keyframe that sees enough measured depths."""
    scene.rotations[keyframe], scene.centres[keyframe], _ = resect(
        scene,
        *scene.sightings[keyframe],
        scene.rotations[keyframe - 1],
        scene.centres[keyframe - 1],
    )
    scene.triangulate(keyframe)
    window = Bundle(scene, max(keyframe + 1 - _WINDOW, 1), keyframe + 1, held=2)
    window.adjust(2, enough=0.02)
    window.reweigh()
    scene.update_usual(keyframe)


def _restart(scene: Scene, start: int) -> int:
    """Solve some keyframes after `start` on their own and attach them. Return how many are done."""
    part = bootstrap(scene.views[start:], scene.lens, free_lens=start == 0)
    stop = start + len(part)
    scene.lens = part.lens
    tracks = np.searchsorted(scene.ids, part.ids[part.anchors == 0])
    disparities = part.disparities[part.anchors == 0]
    scale = usual_disparity(disparities) / scene.usual[start] if len(tracks) else 1
    scene.rotations[start:stop] = scene.rotations[start] @ part.rotations
    scene.centres[start:stop] = (
        scene.centres[start] + scale * part.centres @ scene.rotations[start].T
    )
    scene.usual[start:stop] = scene.usual[start]
    for keyframe in range(start + 1, stop):
        scene.triangulate(keyframe)
    window = Bundle(scene, start + 1, stop, held=2)
    window.adjust(3, tolerance=1)
    window.reweigh()
    scene.update_usual(stop - 1)
    return stop


def _refine(scene: Scene, stop: int, rounds: int, iterations: int) -> None:
    """Adjust all keyframes before `stop`, and the lens."""
    bundle = Bundle(scene, 1, stop)
    for _ in range(rounds):
        bundle.reweigh()
        bundle.adjust(iterations, free_lens=True)
