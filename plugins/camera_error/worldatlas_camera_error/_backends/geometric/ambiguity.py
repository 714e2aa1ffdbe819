"""Solved shots whose tracks would fit another camera path as well. The whole shot is in doubt.

Each limit lies between what sound clips and wrongly solved ones showed, on rendered scenes and on
the footage.
"""

from collections.abc import Sequence

import numpy as np

from .arrays import TINY, Floats, lengths
from .causes import Cause
from .scene import Scene
from .tracks import FEWEST_TRACKS, View

_FLAT = 0.15  # The spread of disparities, over their median. Zooms: up to 0.09. Pushes: from 0.38.
_CLEAR_TRAVEL = 0.06  # Usual depths: a picture that grows by 6%.
_FAR = 0.1  # Of the nearest disparity: ten times as far away.
_MOSTLY_FAR = 0.8  # The share of tracks. At 0.72 travel was right, and at 0.89 a quarter of it.
_SCALE_JUMP = 8.0  # Between the usual depths of two keyframes. Sound clips reached 4.
_LEAST_KEPT = 0.6  # The share of tracks taken for the scene. Beside subjects, it fell to 0.71.


def ambiguities(scene: Scene, keyframes: Sequence[View]) -> set[Cause]:
    """What else the shot could show. `keyframes` still have the tracks that were set aside."""
    depths = [seen for seen in _disparities(scene) if len(seen) >= 2 * FEWEST_TRACKS]
    spread, far = np.median([_layout(seen) for seen in depths], axis=0) if depths else (np.inf, 0)
    travel = (lengths(scene.centres) * scene.usual[0]).max()
    kept = np.mean([len(a.ids) / len(b.ids) for a, b in zip(scene.views, keyframes, strict=True)])
    found = {
        Cause.ZOOM: spread < _FLAT and travel > _CLEAR_TRAVEL and scene.moves_along_its_axis(),
        Cause.SKY: far > _MOSTLY_FAR,
        Cause.SCALE: scene.usual.max() > _SCALE_JUMP * scene.usual.min(),
        Cause.TWO_SCENES: kept < _LEAST_KEPT,
    }
    return scene.doubts | {cause for cause, applies in found.items() if applies}


def _disparities(scene: Scene) -> list[Floats]:
    """For each keyframe after the first, those of its sound tracks."""
    return [
        scene.seen_disparities(tracks[scene.sound(tracks)], keyframe)
        for keyframe, (tracks, _) in enumerate(scene.sightings)
    ][1:]


def _layout(disparities: Floats) -> tuple[float, float]:
    """How widely they spread, and the share that is far away."""
    low, median, high, nearest = np.quantile(disparities, [0.1, 0.5, 0.9, 0.98])
    far = _FAR * nearest
    return float((high - low) / max(median, far, TINY)), float(np.mean(disparities < far))
