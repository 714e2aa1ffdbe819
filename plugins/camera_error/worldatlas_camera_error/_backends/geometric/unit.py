"""MegaSAM's unit of length: the one in which the 98th percentile of disparity is 2."""

import numpy as np

from .arrays import nearest
from .scene import Scene

_GRID = 16  # Nodes a side.
_NEIGHBOURS = 3  # Tracks for each node of the grid.
_ENOUGH_SOUND = (0.2, 10)  # The share and the number of tracks that a keyframe needs to count.
_PERCENTILE, _ITS_DISPARITY = 0.98, 2  # Li et al. (2025), "MegaSaM".


def scale_to_unit(scene: Scene) -> float:
    """What to multiply the scene's lengths by.

    The percentile is over all pixels of all frames. Here a grid stands for the pixels, each node
    taking the median of its nearest tracks, and a keyframe for the frames up to it.
    """
    steps = (np.arange(_GRID) + 0.5) / _GRID
    nodes = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2) * scene.lens.size
    pooled, (share, count) = [], _ENOUGH_SOUND
    for keyframe in range(1, len(scene)):
        view = scene.views[keyframe]
        tracks, points = scene.seen_in(view, len(scene))
        sound = scene.sound(tracks)
        if sound.sum() > max(share * len(tracks), count):
            disparities = scene.seen_disparities(tracks[sound], keyframe)
            grid = np.median(disparities[nearest(nodes, points[sound], _NEIGHBOURS)], axis=1)
            pooled += [grid] * (view.frame - scene.views[keyframe - 1].frame)
    # Without parallax there are no depths, and hardly any path to scale.
    return float(np.quantile(pooled, _PERCENTILE) if pooled else scene.usual.max()) / _ITS_DISPARITY
