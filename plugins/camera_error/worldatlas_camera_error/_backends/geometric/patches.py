"""Affine alignment of the patch that each track began with, which keeps tracks from drifting.

The method is the inverse compositional one of Baker and Matthews (2004), "Lucas-Kanade 20 years
on".
"""

from typing import Self

import attrs
import cv2
import numpy as np

from .arrays import Floats, Image, Indices, Mask

RADIUS = 6
_SIDE = 2 * RADIUS + 1
_ITERATIONS = 2
_SETTLED = 0.05  # Pixels. A patch whose last step was longer takes one more.
_SHAPE_DAMPING = np.diag([0.25, 0.25, 1e-4] * 2).astype(np.float32)


def _grid(radius: int) -> Floats:
    """Homogeneous offsets from a patch's centre: 3 x pixels."""
    down, across = np.mgrid[-radius : radius + 1, -radius : radius + 1].reshape(2, -1)
    return np.stack([across, down, np.ones_like(down)]).astype(np.float32)


_GRID = _grid(RADIUS)
_PADDED_GRID = _grid(RADIUS + 1)


def upright(points: Floats) -> Floats:
    """Warps (N x 2 x 3, from patch offsets to pixels) that only move a patch to each point."""
    warps = np.zeros((len(points), 2, 3), np.float32)
    warps[:, 0, 0] = warps[:, 1, 1] = 1
    warps[:, :, 2] = points
    return warps


def _sample(image: Image, warps: Floats, grid: Floats) -> Floats:
    if not len(warps):
        return np.empty((0, grid.shape[1]), np.float32)
    across, down = warps[:, 0] @ grid, warps[:, 1] @ grid
    values: Image = cv2.remap(image, across, down, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    return values


def _standardize(values: Floats) -> tuple[Floats, Floats]:
    """Rows with zero mean and unit length, and the lengths that they had."""
    centred = values - (np.einsum("ij->i", values) / values.shape[1])[:, None]
    norms = np.sqrt(np.einsum("...i,...i", centred, centred)) + np.float32(1e-3)
    centred /= norms[:, None]
    return centred, norms


@attrs.frozen(eq=False)
class Patches:
    """Reference patches, prepared for alignment."""

    values: Floats
    """N x pixels, standardized."""
    solvers: Floats
    """N x 6 x pixels: turns a difference from `values` into a correction of the warp."""

    @classmethod
    def cut(cls, image: Image, points: Floats) -> Self:
        """Take the patches around `points` from a float32 image."""
        padded = _sample(image, upright(points), _PADDED_GRID).reshape(-1, _SIDE + 2, _SIDE + 2)
        values, norms = _standardize(padded[:, 1:-1, 1:-1].reshape(-1, _SIDE**2))
        slopes = np.stack(
            [
                padded[:, 1:-1, 2:] - padded[:, 1:-1, :-2],
                padded[:, 2:, 1:-1] - padded[:, :-2, 1:-1],
            ],
            axis=1,
        ).reshape(-1, 2, 1, _SIDE**2) / (2 * norms[:, None, None, None])
        jacobians = (slopes * _GRID).reshape(-1, 6, _SIDE**2)
        # Brightness and contrast are free, so what they can explain must not move the patch.
        free = np.stack([np.full_like(values, 1 / _SIDE), values], axis=1)
        jacobians -= jacobians @ free.swapaxes(-1, -2) @ free
        hessians = jacobians @ jacobians.copy().swapaxes(-1, -2) + _SHAPE_DAMPING
        return cls(values, np.linalg.inv(hessians) @ jacobians)

    def __getitem__(self, chosen: Mask | Indices) -> "Patches":
        return Patches(self.values[chosen], self.solvers[chosen])

    def __add__(self, other: "Patches") -> "Patches":
        return Patches(
            np.concatenate([self.values, other.values]),
            np.concatenate([self.solvers, other.solvers]),
        )

    def align(self, image: Image, warps: Floats) -> tuple[Floats, Floats]:
        """Refine where each patch lies in `image`. Return the warps and the correlations."""
        warps = warps.astype(np.float32)
        for _ in range(_ITERATIONS):
            likeness, step = self._improve(image, warps)
        restless = np.flatnonzero(np.abs(step[:, :, 2]).max(axis=1) > _SETTLED)
        later = warps[restless]
        likeness[restless], _ = self[restless]._improve(image, later)
        warps[restless] = later
        return warps, likeness

    def _improve(self, image: Image, warps: Floats) -> tuple[Floats, Floats]:
        """Take one step, in place. Return the correlations before it, and the step."""
        seen, _ = _standardize(_sample(image, warps, _GRID))
        likeness = np.einsum("...i,...i", seen, self.values)
        seen -= self.values
        step = (self.solvers @ seen[:, :, None]).reshape(-1, 2, 3)
        warps -= warps[:, :, :2] @ step
        return likeness, step
