"""Solves the keyframes of a shot one after another, and then all together.

This is windowed keyframe odometry, as in Mouragnon et al. (2006), "Real time localization and 3D
reconstruction".
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from .bootstrap import bootstrap, contradicted
from .bundle import Bundle
from .lens import Lens
from .refinement import refine
from .resection import extend
from .rivals import simplest
from .scene import Scene, usual_disparity
from .tracks import FEWEST_TRACKS, View

_CHECK_EVERY = 4  # Keyframes between two checks for exchanged depths.
_SMALL_TURN = math.radians(2)  # A smaller one does not reveal the lens.
_ENOUGH_DEPTHS = 0.1  # The share of a keyframe's tracks that must be measured, to place it by them.
_NOT_SKY = 0.2  # Of the usual disparity. Farther tracks say little about scale.
_FEWEST_SHARED = 6  # Tracks whose depths carry the scale across a restart.


def reconstruct(keyframes: Sequence[View], lens: Lens, reached: Callable[[int], None]) -> Scene:
    """Find the poses, depths and lens of at least two keyframes, telling each frame `reached`."""
    scene = Scene(keyframes, lens)
    done, checked, calibrated = 1, 1, _SMALL_TURN

    def beat() -> None:
        reached(keyframes[done - 1].frame)

    while done < len(scene):
        tracks = scene.sightings[done][0]
        if scene.measured(tracks).sum() < max(_ENOUGH_DEPTHS * len(tracks), FEWEST_TRACKS):
            checked = done = _restart(scene, done - 1)
        else:
            extend(scene, done)
            done += 1
            if done - checked >= _CHECK_EVERY:
                if contradicted(scene, checked - 1, done - 1):
                    scene.forget(checked, done)
                    done = _restart(scene, checked - 1)
                checked = done
        # The lens shows itself in turns, so look again whenever the widest one has doubled.
        turn = scene.widest_turn(done)
        if turn > 2 * calibrated and done < len(scene):
            refine(scene, done, beat, rounds=1)
            calibrated = turn
        beat()
    return simplest(refine(scene, done, beat, rounds=3), beat)


def _restart(scene: Scene, start: int) -> int:
    """Solve some keyframes after `start` on their own and attach them. Return how many are done."""
    # Until the camera has moved, nothing depends on the lens.
    at_rest = (
        scene.widest_turn(start + 1) < _SMALL_TURN
        and not scene.measured(scene.sightings[start][0]).any()
    )
    part = bootstrap(scene.views[start:], scene.lens, free_lens=at_rest)
    stop = start + len(part)
    scene.lens = part.lens
    scale = _relative_scale(scene, part, start)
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


def _relative_scale(scene: Scene, part: Scene, start: int) -> float:
    """The scene's length for one of the part's: by depths that both know, or by the usual ones."""
    theirs = np.flatnonzero(part.anchors == 0)
    ours = np.searchsorted(scene.ids, part.ids[theirs])
    here, there = scene.seen_disparities(ours, start), part.disparities[theirs]
    known = scene.measured(ours) & part.measured(theirs) & (here > _NOT_SKY * scene.usual[start])
    if known.sum() >= _FEWEST_SHARED and (ratio := np.median(there[known] / here[known])) > 0:
        return float(ratio)
    return usual_disparity(there) / float(scene.usual[start]) if len(there) else 1.0
