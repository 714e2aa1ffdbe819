"""Which parts of a picture move as a solid scene does. The `strict` policy reads this.

Lengths are shares of the frame's diagonal, on a grid that is the same for every resolution and
backend. A vector is a complex number, right + down * 1j.
"""

import math
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from .._evidence import Flow

GRID_DIAGONAL = 48
"""Points. Even the flow of a small video resolves this much, so shrinking it hides nothing."""
SMOOTHING = 0.8
"""Points: the Gaussian's deviation. It removes the detail that only a sharper flow has."""
TOLERANCE = 0.001
"""Share of the diagonal, a pixel at 832x480. Flow is this uncertain on clean footage."""
TOLERANCE_PER_STEP = 0.15
"""Share of a point's own step that is added, since larger steps are measured less well. The same
share of the picture's mean step is added too: on plain road or sky, flow is guessed from afar."""
MOST_TOLERATED = 0.008
"""Share of the diagonal. Without this limit, a fast camera would excuse any warping."""
LIVELIEST = 0.05
"""The share of the picture whose steps are averaged, as in the core's `Motion`."""
REFITS = 2
"""How often the camera's part is fitted again, with less weight on the points that it missed."""
RIDGE = 1e-9
"""Keeps that fit solvable when nothing moves."""

Vectors = NDArray[np.complex64]


class Steadiness:
    """Judges the pairs of one video, in order. It keeps the last step for the next pair."""

    def __init__(self, width: int, height: int) -> None:
        self._diagonal = math.hypot(width, height)
        spacing = self._diagonal / GRID_DIAGONAL
        self._size = max(round(width / spacing), 1), max(round(height / spacing), 1)
        self._points_per_diagonal = np.divide(self._size, (width, height)) * self._diagonal
        self._y, self._x = np.indices(self._size[::-1], np.float32)
        x, y = ((axis.ravel() - axis.mean()) / GRID_DIAGONAL for axis in (self._x, self._y))
        # The flow of a turning or zooming camera is quadratic (Longuet-Higgins and Prazdny, 1980).
        self._camera_terms = np.array([np.ones_like(x), x, y, x * x, x * y, y * y], np.float64)
        self._last_step: Vectors | None = None

    def judge(self, forward: Flow, backward: Flow) -> tuple[float, float, NDArray[np.bool_]]:
        """The share of the picture that is steady, its liveliest step, and where it is not."""
        there, back = self._on_grid(forward), self._on_grid(backward)
        step = _vectors(there)
        across, down = self._points_per_diagonal.tolist()
        x, y = self._x + across * there[..., 0], self._y + down * there[..., 1]
        columns, rows = self._size
        in_view = ((x > -0.5) & (x < columns - 0.5) & (y > -0.5) & (y < rows - 0.5)).ravel()

        way_home = cv2.remap(back, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        fault = np.abs(step + _vectors(way_home))
        if self._last_step is not None:
            fault = np.maximum(fault, self._swerve(self._last_step, step, in_view))
            fault = np.maximum(fault, _rebound(self._last_step, step))
        self._last_step = -_vectors(back)

        lengths = np.abs(step)
        seen = max(int(np.count_nonzero(in_view)), 1)
        tolerance = TOLERANCE + TOLERANCE_PER_STEP * (lengths + lengths[in_view].sum() / seen)
        unsteady = in_view & (fault > np.minimum(tolerance, MOST_TOLERATED))
        steady = int(np.count_nonzero(in_view & ~unsteady)) / seen
        liveliest = np.sort(lengths)[-math.ceil(LIVELIEST * lengths.size) :].mean()
        return steady, float(liveliest), unsteady.reshape(rows, columns)

    def _on_grid(self, flow: Flow) -> NDArray[Any]:
        points: NDArray[Any] = cv2.resize(flow, self._size, interpolation=cv2.INTER_NEAREST_EXACT)
        return np.asarray(cv2.GaussianBlur(points / self._diagonal, (0, 0), SMOOTHING))

    def _swerve(self, last: Vectors, step: Vectors, in_view: NDArray[np.bool_]) -> NDArray[Any]:
        """How far each step is from the last, beyond what one change in the camera's course does.

        A camera that changes speed changes each point's parallax in proportion, so the last step
        is among the terms.
        """
        terms = np.vstack([self._camera_terms, last.real, last.imag])
        change = (step - last).astype(np.complex128).view(np.float64).reshape(-1, 2)
        weights = in_view.astype(np.float64)
        for _ in range(1 + REFITS):
            weighted = terms * weights
            normal = weighted @ terms.T + RIDGE * np.eye(len(terms))
            rest = change - terms.T @ np.linalg.solve(normal, weighted @ change)
            misses: NDArray[Any] = np.abs(rest.view(np.complex128)[:, 0])
            typical = np.partition(misses, misses.size // 2)[misses.size // 2] + TOLERANCE / 100
            weights = in_view / (1 + (misses / typical) ** 2)  # Cauchy's weights.
        return misses


def _rebound(last: Vectors, step: Vectors) -> NDArray[Any]:
    """How far the shorter of two steps runs against the longer."""
    longer = np.maximum(np.abs(last), np.abs(step))
    return np.asarray(-(step * last.conj()).real / np.maximum(longer, TOLERANCE))


def _vectors(flow: NDArray[Any]) -> Vectors:
    return flow.view(np.complex64).ravel()
