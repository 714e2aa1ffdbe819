"""PSNR, and SSIM as in Wang, Bovik, Sheikh and Simoncelli (2004)."""

import math
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from worldatlas_core import Frame, SampleError

from .._evidence import IDENTICAL_DB

_Images: TypeAlias = NDArray[Any]

_RANGE = 255
_C1, _C2 = (0.01 * _RANGE) ** 2, (0.03 * _RANGE) ** 2
_RADIUS = 5
_WINDOW = cv2.getGaussianKernel(2 * _RADIUS + 1, 1.5, cv2.CV_32F)
_GREY = 128
"""Subtracted from every level, so that float32 keeps the variance of bright, flat areas."""
_STRIP_PIXELS = 60_000
"""About how many are computed together, so that the arrays stay in the CPU's cache."""


def psnr(true: Frame, frame: Frame) -> float:
    """In dB, over all three channels."""
    error = cv2.norm(true, frame, cv2.NORM_L2SQR) / true.size
    return 10 * math.log10(_RANGE**2 / error) if error else IDENTICAL_DB


class Ssim:
    """Compares true frames with a prediction's, and with one frame that stays.

    For speed it works on strips of rows, in arrays that it uses again.
    """

    def __init__(self, still: Frame) -> None:
        height, width = (side - 2 * _RADIUS for side in still.shape[:2])
        if min(height, width) < 1:
            raise SampleError(f"frames need at least {len(_WINDOW)} px a side")
        self._count = 3 * height * width
        rows = min(height, _STRIP_PIXELS // width + 2 * _RADIUS) + 2 * _RADIUS
        self._strips = [slice(top, top + rows) for top in range(0, height, rows - 2 * _RADIUS)]
        self._true, self._frame, self._scratch = np.empty(
            (3, 3, rows, *still.shape[1:]), np.float32
        )
        self._still = [self._moments(still[one], self._frame).copy() for one in self._strips]

    def __call__(self, true: Frame, frame: Frame) -> tuple[float, float]:
        """Each is the mean over the channels and over every window inside the frame."""
        own = still = 0.0
        for strip, kept in zip(self._strips, self._still, strict=True):
            wanted = self._moments(true[strip], self._true)
            own += self._sum(wanted, self._moments(frame[strip], self._frame))
            still += self._sum(wanted, kept)
        return own / self._count, still / self._count

    def _moments(self, strip: Frame, out: _Images) -> _Images:
        """The values, and each window's mean and its variance plus half of C2."""
        values, mean, variance = out = out[:, : len(strip)]
        square = self._scratch[0, : len(strip)]
        np.subtract(strip, _GREY, out=values, dtype=np.float32)
        _blur(values, mean)
        _blur(np.square(values, out=square), variance, plus=_C2 / 2)
        variance -= np.square(mean, out=square)
        return out

    def _sum(self, x: _Images, y: _Images) -> float:
        """Equation 13 of the paper, summed over a strip."""
        scratch = self._scratch[:, : x.shape[1]]
        _blur(np.multiply(x[0], y[0], out=scratch[1]), scratch[0], plus=_C2 / 2)
        inside = np.s_[:, _RADIUS:-_RADIUS]
        (_, mean_x, variance_x), (_, mean_y, variance_y) = x[inside], y[inside]
        index, product, luminance = scratch[inside]
        index -= np.multiply(mean_x, mean_y, out=product)  # Half of 2 cov + C2.
        cv2.addWeighted(mean_x, 2 * _GREY, mean_y, 2 * _GREY, 2 * _GREY**2 + _C1, luminance)
        cv2.scaleAdd(product, 2, luminance, luminance)  # 2 mx my + C1, with the grey put back.
        index *= luminance
        cv2.accumulateSquare(np.subtract(mean_x, mean_y, out=product), luminance)
        luminance *= np.add(variance_x, variance_y, out=product)
        index /= luminance
        return 2 * float(np.sum(cv2.sumElems(index[inside])))


def _blur(image: _Images, out: _Images, plus: float = 0) -> None:
    cv2.sepFilter2D(image, -1, _WINDOW, _WINDOW, out, delta=plus)
