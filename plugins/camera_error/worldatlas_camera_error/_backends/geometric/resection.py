"""Places one more frame, by tracks whose depths are known."""

import numpy as np

from .arrays import TINY, Floats, Indices, lengths, turns
from .bundle import Bundle
from .lens import NEAREST_DEPTH
from .scene import Scene

_WINDOW = 5  # Keyframes.
_SMALL_GAIN = 0.02  # The share of the cost under which a window's adjustment stops.
_FEWEST = 4  # Tracks: one more than a pose needs.
_UNMEASURED = 0.05  # The weight of a track whose depth is only assumed.
_ITERATIONS = 12
_DAMPING = 1e-5  # Of the diagonal.
_SETTLED = 0.1  # Of the noise: a step that moves the tracks less ends the search.


def extend(scene: Scene, keyframe: int) -> None:
    """Add one keyframe that sees enough measured depths, and adjust the last few."""
    scene.rotations[keyframe], scene.centres[keyframe] = resect(
        scene,
        *scene.sightings[keyframe],
        scene.rotations[keyframe - 1],
        scene.centres[keyframe - 1],
    )
    scene.triangulate(keyframe)
    window = Bundle(scene, max(keyframe + 1 - _WINDOW, 1), keyframe + 1, held=2)
    window.adjust(2, enough=_SMALL_GAIN)
    window.reweigh()
    scene.update_usual(keyframe)


def resect(
    scene: Scene, tracks: Indices, points: Floats, rotation: Floats, centre: Floats
) -> tuple[Floats, Floats]:
    """Refine a pose by Gauss-Newton, with Cauchy's loss.

    The Jacobian is the image motion of Longuet-Higgins and Prazdny (1980), "The interpretation of
    a moving retinal image".

    The robust loss narrows with the median error, so the start may be tens of degrees off.
    """
    if len(tracks) < _FEWEST:
        return rotation, centre
    focal = scene.lens.focal
    seen = scene.lens.rays(points)[:, :2]
    directions, disparities = scene.directions(tracks, centre), scene.disparities[tracks]
    trust = scene.trust[tracks] * np.where(scene.measured(tracks), 1, _UNMEASURED)
    shift = np.zeros(3)
    for _ in range(_ITERATIONS):
        located = (directions - disparities[:, None] * shift) @ rotation
        depths = np.maximum(located[:, 2], NEAREST_DEPTH)
        x, y = located[:, 0] / depths, located[:, 1] / depths
        near, zero = disparities / depths, np.zeros_like(x)
        misses = np.stack([x, y]) - seen.T
        errors = lengths(misses.T * focal)
        tolerance = max(np.partition(errors, len(x) // 2)[len(x) // 2], scene.noise)
        weights = trust / (1 + (errors / tolerance) ** 2)
        jacobian = np.array(
            [
                [x * y, 1 + y * y],
                [-1 - x * x, -x * y],
                [y, -x],
                [-near, zero],
                [zero, -near],
                [near * x, near * y],
            ]
        )
        weighted = (jacobian * weights).reshape(6, -1)
        matrix = weighted @ jacobian.reshape(6, -1).T
        matrix += np.diag(_DAMPING * matrix.diagonal() + TINY + scene.locks)
        step = -np.linalg.solve(matrix, weighted @ misses.ravel())
        shift += rotation @ step[3:]
        rotation = rotation @ turns(step[None, :3])[0]
        moved = step @ jacobian[:, 0]
        if np.abs(moved).mean() * focal[0] < _SETTLED * scene.noise:
            break
    return rotation, centre + shift


def reprojection_errors(
    scene: Scene, tracks: Indices, points: Floats, rotation: Floats, centre: Floats
) -> Floats:
    """How many pixels each track is from where a camera with this pose would see it."""
    return scene.lens.errors(scene.directions(tracks, centre) @ rotation, points)
