"""Solves the keyframes of a shot one after another, and then all together.

This is windowed keyframe odometry, as in Mouragnon et al. (2006), "Real time localization and 3D
reconstruction".
"""

import math
from collections.abc import Callable, Sequence

from .bootstrap import bootstrap
from .bundle import Bundle
from .lens import Lens
from .refinement import refine
from .resection import extend
from .rivals import simplest
from .scene import Scene, usual_disparity
from .tracks import FEWEST_TRACKS, View

_SMALL_TURN = math.radians(2)  # A smaller one does not reveal the lens.
_ENOUGH_DEPTHS = 0.1  # The share of a keyframe's tracks that must be measured, to place it by them.


def reconstruct(keyframes: Sequence[View], lens: Lens, reached: Callable[[int], None]) -> Scene:
    """Find the poses, depths and lens of at least two keyframes, telling each frame `reached`."""
    scene = Scene(keyframes, lens)
    done, calibrated = 1, _SMALL_TURN

    def beat() -> None:
        reached(keyframes[done - 1].frame)

    while done < len(scene):
        tracks = scene.sightings[done][0]
        if scene.measured(tracks).sum() < max(_ENOUGH_DEPTHS * len(tracks), FEWEST_TRACKS):
            done = _restart(scene, done - 1)
        else:
            extend(scene, done)
            done += 1
        # The lens shows itself in turns, so look again whenever the widest one has doubled.
        turn = scene.widest_turn(done)
        if turn > 2 * calibrated and done < len(scene):
            refine(scene, done, beat, rounds=1)
            calibrated = turn
        beat()
    return simplest(refine(scene, done, beat, rounds=3), beat)


def _restart(scene: Scene, start: int) -> int:
    """Solve some keyframes after `start` on their own and attach them. Return how many are done."""
    part = bootstrap(scene.views[start:], scene.lens, free_lens=start == 0)
    stop = start + len(part)
    scene.lens = part.lens
    # The usual depth carries the scale across a restart.
    first = part.disparities[part.anchors == 0]
    scale = usual_disparity(first) / scene.usual[start] if len(first) else 1.0
    scene.rotations[start:stop] = scene.rotations[start] @ part.rotations
    scene.centres[start:stop] = (
        scene.centres[start] + scale * part.centres @ scene.rotations[start].T
    )
    scene.usual[start:stop] = scene.usual[start]
    for keyframe in range(start + 1, stop):
        scene.triangulate(keyframe)
    window = Bundle(scene, start + 1, stop, held=2)
    window.settle(rounds=1, iterations=3)
    scene.update_usual(stop - 1)
    return stop
