"""Guesses at the pose of a second view, from the points that it shares with a first."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats, lengths, turns
from .images import fit_homography
from .lens import Lens
from .pure_turn import fit_turn
from .tracks import FEWEST_TRACKS

Pose = tuple[Floats, Floats]
"""A camera's rotation and centre in the axes of the first."""
_TURN_FITS = 1.0  # Pixels, for this quantile of tracks or, to need no other guess, for the second.
_MOST, _NEARLY_ALL = 0.75, 0.9
_SIDESTEP, _STEP = 0.1, 0.5  # Usual depths: a first try aside, and one of a known direction.
_CONFIDENCE, _DRAWS = 0.95, 30  # Of the five-point method's random samples.
_ON_THE_PLANE = 3.0  # Pixels.
_NEAR = (2.0, 8)  # A near point misses the sky's turn by these pixels, and this times the median.
_REWEIGHINGS = 5
_LEAST_TOLERANCE = 1e-3  # Radians.


def first_guesses(
    before: Floats, after: Floats, lens: Lens, free_lens: bool
) -> Iterator[tuple[Floats, Floats, Lens]]:
    """Guesses at the second camera's rotation and centre, and the lens."""
    rotation, errors, fitted = fit_turn(before, after, lens)
    only_turns = np.quantile(errors, _MOST) < _TURN_FITS
    yield rotation, np.zeros(3), fitted if free_lens and only_turns else lens
    if only_turns and np.quantile(errors, _NEARLY_ALL) < _TURN_FITS:
        return
    yield np.eye(3), np.zeros(3), lens
    sidesteps = _SIDESTEP * np.array([[1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0]])
    for pose in (
        *essential(before, after, lens),
        *_planar(before, after, lens),
        *_under_a_sky(before, after, lens, rotation, errors),
        *(sidestep(rotation, step) for step in sidesteps),
    ):
        yield *pose, lens


def sidestep(turn: Floats, step: Floats) -> Pose:
    """A step, with the rotation that makes it look like `turn` at the usual depth."""
    return turns(np.cross(step, [0, 0, 1])[None])[0] @ turn, step


def essential(before: Floats, after: Floats, lens: Lens) -> Iterator[Pose]:
    """By Nister (2004), "An efficient solution to the five-point relative pose problem"."""
    first, second = (lens.rays(points)[:, :2].copy() for points in (before, after))
    try:
        matrix, agreeing = cv2.findEssentialMat(
            first, second, np.eye(3), cv2.LMEDS, _CONFIDENCE, 1, _DRAWS
        )
    except cv2.error:  # It drew five points that do not move at all, which allow any step.
        return
    if matrix is not None and matrix.shape == (3, 3) and np.isfinite(matrix).all():
        _, rotation, shift, _ = cv2.recoverPose(matrix, first, second, np.eye(3), mask=agreeing)
        yield _inverse(rotation, shift)


def _planar(before: Floats, after: Floats, lens: Lens) -> Iterator[Pose]:
    """The poses, two at most, that the dominant plane allows.

    See Malis and Vargas (2007), "Deeper understanding of the homography decomposition for
    vision-based control".
    """
    first, second = (lens.rays(points)[:, :2].copy() for points in (before, after))
    matrix = fit_homography(first, second, _ON_THE_PLANE / float(lens.focal[0]))
    if matrix is not None:
        _, rotations, shifts, normals = cv2.decomposeHomographyMat(matrix, np.eye(3))
        for rotation, shift, normal in zip(rotations, shifts, normals, strict=True):
            if normal[2, 0] > 0 and np.isfinite(rotation).all():
                yield _inverse(rotation, shift)


def _under_a_sky(
    before: Floats, after: Floats, lens: Lens, turn: Floats, errors: Floats
) -> Iterator[Pose]:
    """The step that explains what a turn leaves over, if that turn fits most points.

    Points at infinity agree with any step, so where they are many they outvote the rest.
    """
    pixels, factor = _NEAR
    near = errors > max(pixels, factor * float(np.median(errors)))
    if near.sum() < FEWEST_TRACKS:
        return
    first, second = lens.rays(before[near]), lens.rays(after[near]) @ turn.T
    # The step lies in the plane of each point's two rays.
    normals = np.cross(first, second)
    normals /= lengths(normals)[:, None]
    weights = np.ones(len(normals))
    for _ in range(_REWEIGHINGS):
        step = np.linalg.eigh(normals.T * weights @ normals)[1][:, 0]
        misses = np.abs(normals @ step)
        weights = (1 + (misses / (np.median(misses) + _LEAST_TOLERANCE)) ** 2) ** -2
    ahead = np.median((np.cross(step, second) * normals).sum(axis=1)) > 0
    yield turn, step * (_STEP if ahead else -_STEP)


def _inverse(rotation: ArrayLike, shift: ArrayLike) -> Pose:
    """The pose for one of OpenCV's motions, which take the world to the camera."""
    inverse = np.asarray(rotation, float).T
    return inverse, -_STEP * inverse @ np.ravel(shift)
