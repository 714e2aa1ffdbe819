"""The distances between two sets of features."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from worldatlas_core import Distance, KernelDistance

from ._evidence import FVD, VIDEO_MMD

Matrix: TypeAlias = NDArray[np.float64]


class Frechet(Distance):
    """The squared Fréchet distance of two Gaussians, with covariances divided by the count.

    The trace of the root of their product is a sum of singular values. That needs no matrix
    root, which is unstable with fewer videos than features.
    """

    name = "frechet"
    metric = FVD

    def between(self, videos: Matrix, real: Matrix) -> float:
        ours, theirs = _factor(videos), _factor(real)
        shift = np.square(videos.mean(axis=0) - real.mean(axis=0)).sum()
        shared = np.linalg.svd(ours @ theirs.T, compute_uv=False).sum()
        return max(float(shift + np.square(ours).sum() + np.square(theirs).sum() - 2 * shared), 0.0)


def _factor(points: Matrix) -> Matrix:
    """A matrix F, with no more rows than columns, for which F'F is the covariance."""
    centred: Matrix = (points - points.mean(axis=0)) / np.sqrt(len(points))
    if len(points) <= points.shape[1]:
        return centred
    variances, axes = np.linalg.eigh(centred.T @ centred)
    return np.asarray(np.sqrt(variances.clip(min=0))[:, None] * axes.T)


class Energy(KernelDistance):
    """The energy distance: the MMD whose kernel is minus the Euclidean distance.

    It has no bandwidth, which would have to be fitted to each reference.
    """

    name = "energy"
    metric = VIDEO_MMD

    def kernel(self, first: Matrix, second: Matrix) -> Matrix:
        lengths = np.square(first).sum(axis=1)[:, None] + np.square(second).sum(axis=1)
        return np.asarray(-np.sqrt((lengths - 2 * (first @ second.T)).clip(min=0)))
