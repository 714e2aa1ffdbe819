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


def first_guesses(
    before: Floats, after: Floats, lens: Lens, free_lens: bool
) -> Iterator[tuple[Floats, Floats, Lens]]:
    """Guesses at the second camera's rotation and centre, and the lens."""
    rotation, errors, fitted = fit_turn(before, after, lens)
    # Through a long enough lens, a step along a wall would pass for a turn.
    shifts = after - before
    slides = np.median(lengths(shifts - np.median(shifts, axis=0))) < 0.8 * np.median(errors) - 0.01
    only_turns = np.quantile(errors, 0.75) < 1 and not slides
    yield rotation, np.zeros(3), fitted if free_lens and only_turns else lens
    if only_turns and np.quantile(errors, 0.9) < 1:
        return
    yield np.eye(3), np.zeros(3), lens
    sidesteps = 0.1 * np.array([[1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0]])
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
    """The pose that the five-point method finds."""
    first, second = (lens.rays(points)[:, :2].copy() for points in (before, after))
    try:
        matrix, agreeing = cv2.findEssentialMat(first, second, np.eye(3), cv2.LMEDS, 0.95, 1, 100)
    except cv2.error:  # It drew five points that do not move at all, which allow any step.
        return
    if matrix is not None and matrix.shape == (3, 3) and np.isfinite(matrix).all():
        _, rotation, shift, _ = cv2.recoverPose(matrix, first, second, np.eye(3), mask=agreeing)
        yield _inverse(rotation, shift)


def _planar(before: Floats, after: Floats, lens: Lens) -> Iterator[Pose]:
    """The poses, two at most, that the dominant plane allows."""
    first, second = (lens.rays(points)[:, :2].copy() for points in (before, after))
    matrix = fit_homography(first, second, 3 / float(lens.focal[0]))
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
    near = errors > max(2.0, 8 * float(np.median(errors)))
    if near.sum() < FEWEST_TRACKS:
        return
    first, second = lens.rays(before[near]), lens.rays(after[near]) @ turn.T
    # The step lies in the plane of each point's two rays.
    normals = np.cross(first, second)
    normals /= lengths(normals)[:, None]
    weights = np.ones(len(normals))
    for _ in range(5):
        step = np.linalg.eigh(normals.T * weights @ normals)[1][:, 0]
        misses = np.abs(normals @ step)
        weights = (1 + (misses / (np.median(misses) + 1e-3)) ** 2) ** -2
    ahead = np.median((np.cross(step, second) * normals).sum(axis=1)) > 0
    yield turn, step * (0.5 if ahead else -0.5)


def _inverse(rotation: ArrayLike, shift: ArrayLike) -> Pose:
    """The pose for one of OpenCV's motions, which take the world to the camera."""
    inverse = np.asarray(rotation, float).T
    return inverse, -0.5 * inverse @ np.ravel(shift)
