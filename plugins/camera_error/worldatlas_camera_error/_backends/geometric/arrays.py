"""Names for array types, and the few array operations that several steps share."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Indices: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Image: TypeAlias = NDArray[Any]

TINY = 1e-9
"""Keeps a divisor, or a disparity, above zero."""
_GENERATORS = np.cross(np.eye(3), np.eye(3)[:, None]).reshape(3, 9)


def lengths(vectors: Floats) -> Floats:
    """Euclidean lengths along the last axis."""
    result: Floats = np.sqrt((vectors * vectors) @ np.ones(vectors.shape[-1], vectors.dtype))
    return result


def quantile(values: Floats, share: float) -> float:
    """`np.quantile` of a few hundred values, without the overhead that is most of its time."""
    ordered, place = np.sort(values), share * (len(values) - 1)
    low, high = ordered[math.floor(place)], ordered[math.ceil(place)]
    return float(low + (high - low) * (place % 1))


def runs(chosen: Mask) -> list[list[int]]:
    """The first and last index of each run of chosen frames."""
    edges = np.flatnonzero(np.diff(chosen, prepend=False, append=False)).reshape(-1, 2)
    return [[int(first), int(stop) - 1] for first, stop in edges]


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
    return np.reshape(vectors @ _GENERATORS, (-1, 3, 3))


def turns(vectors: Floats) -> Floats:
    """The rotation matrices of N x 3 rotation vectors, by Rodrigues' formula."""
    angles = lengths(vectors)[:, None, None] + 1e-12
    axes = skew(vectors) / angles
    matrices: Floats = np.eye(3) + np.sin(angles) * axes + (1 - np.cos(angles)) * axes @ axes
    return matrices
