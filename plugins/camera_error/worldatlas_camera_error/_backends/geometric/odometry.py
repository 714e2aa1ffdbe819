"""Solves the keyframes of a shot one after another, and then all together."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from .arrays import lengths
from .bootstrap import bootstrap, contradicted
from .bundle import Bundle
from .lens import Lens
from .resection import extend
from .scene import Scene, usual_disparity
from .tracks import FEWEST_TRACKS, View

_CHECK_EVERY = 4  # Keyframes.
_EXTRA_ROUNDS = 5
_SMALL_TURN = math.radians(2)
_SHORT_TRAVEL = 0.15  # In usual depths.


def reconstruct(keyframes: Sequence[View], lens: Lens, reached: Callable[[int], None]) -> Scene:
    """Find the poses, depths and lens of at least two keyframes, telling each frame `reached`."""
    scene = Scene(keyframes, lens)
    done, checked, calibrated = 1, 1, _SMALL_TURN

    def beat() -> None:
        reached(keyframes[done - 1].frame)

    while done < len(scene):
        tracks = scene.sightings[done][0]
        if scene.measured(tracks).sum() < max(0.1 * len(tracks), FEWEST_TRACKS):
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
        turn = _widest_turn(scene, done)
        if turn > 2 * calibrated and done < len(scene):
            _refine(scene, done, beat, rounds=1)
            calibrated = turn
        beat()
    return _without_travel(_refine(scene, done, beat, rounds=3), beat)


def _widest_turn(scene: Scene, stop: int) -> float:
    """The largest angle from the first keyframe, in radians while it is small."""
    return float(np.linalg.norm(scene.rotations[:stop] - np.eye(3), axis=(1, 2)).max() / np.sqrt(2))


def _without_travel(solved: Bundle, beat: Callable[[], None]) -> Scene:
    """The solution for a camera that only turns, if that fits about as well as this one.

    A small step and a small turn look much alike, so noise would otherwise pass for travel.
    """
    scene = solved.scene
    if lengths(scene.centres).max() * scene.usual.max() > _SHORT_TRAVEL:
        return scene
    turning = Scene(scene.views, scene.lens)
    turning.rotations[:], turning.noise = scene.rotations, scene.noise
    turning.usual[:] = turning.disparities[:] = 1e-9  # Everything is at infinity.
    rival = _refine(turning, len(scene), beat, rounds=2)
    turning.centres[:] = 0
    # The median alone would be content with a sky, and miss the parallax of the ground.
    far_off = 6 * turning.noise
    excess = rival.misfit(far_off) - solved.misfit(far_off)
    sightings = sum(len(tracks) for tracks, _ in scene.sightings)
    return turning if turning.noise < 1.6 * scene.noise and excess < 0.04 * sightings else scene


def _restart(scene: Scene, start: int) -> int:
    """Solve some keyframes after `start` on their own and attach them. Return how many are done."""
    # Until the camera has moved, nothing depends on the lens.
    at_rest = (
        _widest_turn(scene, start + 1) < _SMALL_TURN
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
    known = scene.measured(ours) & part.measured(theirs) & (here > 0.2 * scene.usual[start])
    if known.sum() >= 6 and (ratio := np.median(there[known] / here[known])) > 0:
        return float(ratio)
    return usual_disparity(there) / float(scene.usual[start]) if len(there) else 1.0


def _refine(scene: Scene, stop: int, beat: Callable[[], None], rounds: int) -> Bundle:
    """Adjust all keyframes before `stop`, and the lens, for longer while that keeps changing."""
    bundle = Bundle(scene, 1, stop)
    for done in range(1, rounds + _EXTRA_ROUNDS + 1):
        focal = scene.lens.focal[0]
        bundle.reweigh()
        bundle.adjust(8, free_lens=True, beat=beat)
        if done >= rounds and math.isclose(scene.lens.focal[0], focal, rel_tol=0.01):
            break
    bundle.reweigh()
    return bundle
