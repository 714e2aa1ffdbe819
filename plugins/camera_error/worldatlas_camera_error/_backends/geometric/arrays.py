"""Names for array types, and the few array operations that several steps share."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Indices: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Image: TypeAlias = NDArray[Any]


def lengths(vectors: Floats) -> Floats:
    """Euclidean lengths along the last axis."""
    result: Floats = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))
    return result


def squared_distances(queries: Floats, points: Floats) -> Floats:
    """Between every query, in rows, and every point, in columns."""
    across = queries[:, None, 0] - points[:, 0].copy()
    down = queries[:, None, 1] - points[:, 1].copy()
    return across * across + down * down


def nearest(queries: Floats, points: Floats, count: int) -> Indices:
    """For each query, the indices of the `count` points closest to it."""
    distances = squared_distances(queries, points)
    found = np.empty((len(queries), count), np.intp)
    for column in found.T:  # For so few, this is several times as fast as partitioning.
        column[:] = distances.argmin(axis=1)
        distances[np.arange(len(queries)), column] = np.inf
    return found


def skew(vectors: Floats) -> Floats:
    """The matrices of the cross products with N x 3 vectors."""
    matrices = np.zeros((len(vectors), 3, 3))
    matrices[:, (2, 0, 1), (1, 2, 0)] = vectors
    return matrices - matrices.mT


def turns(vectors: Floats) -> Floats:
    """The rotation matrices of N x 3 rotation vectors, by Rodrigues' formula."""
    angles = lengths(vectors)[:, None, None] + 1e-12
    axes = skew(vectors) / angles
    matrices: Floats = np.eye(3) + np.sin(angles) * axes + (1 - np.cos(angles)) * axes @ axes
    return matrices
