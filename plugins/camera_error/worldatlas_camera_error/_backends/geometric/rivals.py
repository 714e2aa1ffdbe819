"""Simpler explanations of a solved shot: a camera that only turns, and one that never does.

With more freedom a solution always fits a little better, so the simpler one stands unless it is
clearly worse. Torr (1998), "Geometric motion segmentation and model selection", has the idea.
"""

import math
from collections.abc import Callable

import attrs
import numpy as np

from .arrays import TINY, lengths
from .bundle import Bundle
from .causes import Cause
from .refinement import refine
from .resection import extend
from .scene import TRUSTED, Scene
from .tracks import FEWEST_TRACKS

_SHORT_TRAVEL = 0.15  # Usual depths. A longer path is not noise.
_TURNS_IN_QUESTION = (math.radians(2), math.radians(40))  # Less is harmless, more is no zoom.
# How many times the solved scene's noise a rival may have.
_NOISE_WITHOUT_TRAVEL = 1.6  # It gives up every depth too.
_NOISE_WITHOUT_TURN = 1.3  # Generated zooms reached 1.2, and cameras that turn began at 2.4.
_FAR_OFF = 6  # Times the noise.
_MORE_FAR_OFF = 0.04  # The share of all sightings by which a rival may have more that are far off.
_NOISE_BESIDE_AN_OBJECT = 3.0  # The object bends the turn that is fitted to the rest.
_OBJECT_WIDTH = 0.4  # Of the frame. Parallax on the ground goes from side to side.


def simplest(solved: Bundle, beat: Callable[[], None]) -> Scene:
    """The solved scene, or a simpler one that fits about as well."""
    scene = solved.scene
    if lengths(scene.centres).max() * scene.usual.max() <= _SHORT_TRAVEL:
        rival = _without_travel(scene, beat)
        if _about_as_good(rival, solved, _NOISE_WITHOUT_TRAVEL):
            rival.scene.centres[:] = 0
            return rival.scene
        if _all_but_one_object_fits(rival.scene, scene):
            scene.doubts.add(Cause.SUBJECT)
    least, most = _TURNS_IN_QUESTION
    if least < scene.widest_turn() < most and scene.moves_along_its_axis():
        rival = _without_turn(scene, beat)
        if _about_as_good(rival, solved, _NOISE_WITHOUT_TURN):
            rival.scene.doubts.add(Cause.ZOOM)
            return rival.scene
    return scene


def _without_travel(scene: Scene, beat: Callable[[], None]) -> Bundle:
    """A small step and a small turn look much alike, so noise would otherwise pass for travel."""
    turning = Scene(scene.views, scene.lens)
    turning.rotations[:], turning.noise = scene.rotations, scene.noise
    turning.usual[:] = turning.disparities[:] = TINY  # Everything is at infinity.
    return refine(turning, len(scene), beat, rounds=2)


def _without_turn(scene: Scene, beat: Callable[[], None]) -> Bundle:
    """A zoom about a point off the centre is a slanting push, or a straight one with a turn."""
    sliding = Scene(scene.views, attrs.evolve(scene.lens, values=scene.lens.usual), may_turn=False)
    for keyframe in range(1, len(sliding)):
        extend(sliding, keyframe)
        beat()
    return refine(sliding, len(scene), beat, rounds=2)


def _all_but_one_object_fits(turning: Scene, solved: Scene) -> bool:
    """Whether a turn on the spot explains all but a narrow part of the picture."""
    if turning.noise > _NOISE_BESIDE_AN_OBJECT * solved.noise:
        return False
    objecting = (turning.trust < TRUSTED) & (solved.trust > TRUSTED)
    widths = [
        np.ptp(np.quantile(points[objecting[tracks], 0], [0.1, 0.9]))
        for tracks, points in turning.sightings
        if objecting[tracks].sum() >= FEWEST_TRACKS
    ]
    return bool(widths and np.median(widths) < _OBJECT_WIDTH * solved.lens.size[0])


def _about_as_good(rival: Bundle, solved: Bundle, noise_ratio: float) -> bool:
    # The median alone would be content with a sky, and miss the parallax of the ground.
    far_off = _FAR_OFF * rival.scene.noise
    sightings = np.sum([len(tracks) for tracks, _ in solved.scene.sightings])
    return bool(
        rival.scene.noise < noise_ratio * solved.scene.noise
        and rival.misfit(far_off) - solved.misfit(far_off) < _MORE_FAR_OFF * sightings
    )
