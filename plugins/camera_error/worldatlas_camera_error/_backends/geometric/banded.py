"""Normal equations whose poses form a band, bordered by the lens."""

import numpy as np
from scipy.linalg.lapack import dpbsv

from .arrays import Floats


class BandedSystem:
    """A symmetric system of `count` banded unknowns, and `extra` that touch them all."""

    def __init__(self, count: int, width: int, extra: int) -> None:
        self._band = np.zeros((max(width, 1), count), order="F")
        # The last column of these two is the gradient.
        self._border = np.zeros((count, extra + 1))
        self._corner = np.zeros((extra, extra + 1))

    def add(self, start: int, block: Floats) -> None:
        """Add the matrix of some unknowns from `start` on and the extra ones, gradient last."""
        size = len(block) - len(self._corner)
        # Read with rows one longer, each row of a matrix begins at its diagonal.
        padded = np.zeros((size + 1, 2 * size))
        padded[:size, :size] = block[:size, :size]
        sheared = padded.ravel()[: size * (2 * size + 1)].reshape(size, 2 * size + 1)
        self._band[:size, start : start + size] += sheared[:, :size].T
        self._border[start : start + size] += block[:size, size:]
        self._corner += block[size:, size:]

    def add_springs(self, stiffness: Floats, stretch: Floats) -> None:
        """Add a quadratic cost on each of the extra unknowns."""
        self._corner += np.column_stack([np.diag(stiffness), stiffness * stretch])

    def add_diagonal(self, values: Floats) -> None:
        """Stiffen the banded unknowns."""
        self._band[0] += values

    def solve(self, damping: float) -> tuple[Floats, Floats]:
        """The damped step of the banded and of the extra unknowns. May raise `LinAlgError`."""
        band = self._band.copy(order="F")
        band[0] += damping * band[0] + 1e-3
        _, solved, failed = dpbsv(band, self._border, lower=1, overwrite_ab=1)
        if failed:
            raise np.linalg.LinAlgError
        if not len(self._corner):
            return -solved[:, -1], np.empty(0)
        corner = self._corner - self._border[:, :-1].T @ solved
        matrix = corner[:, :-1] + np.diag(damping * self._corner.diagonal())
        extra = -np.linalg.solve(matrix, corner[:, -1])
        return -(solved[:, -1] + solved[:, :-1] @ extra), extra
