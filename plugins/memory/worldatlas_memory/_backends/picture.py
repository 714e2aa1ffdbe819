"""For `drift`: statistics of a few frames a second, and of the steps between them."""

import math
from collections.abc import Iterator
from typing import Self

import attrs
import cv2
import numpy as np

from worldatlas_core import Frame, Motion

from .._evidence import Array, PictureStatistics
from .._images import at, grey, inside, pixel_grid, smooth, with_diagonal

_DIAGONAL = 300
"""Pixels: the working size, at which a sensor's grain averages out."""
_MOST_RATE = 8.5
"""Frames a second that are measured, at most. Surfaces are followed through more."""
_TILE = 10
"""Pixels. Edges and colour noise are measured tile by tile."""
_CRISPEST = 0.8
"""The quantile of tiles whose edge stands for the frame: a soft background is no fault."""
_SPECKLED = 0.12
"""A noisy tile's colours vary this share as much along their third axis as along their first."""
_BURNT = 5
"""Levels. A pixel with a channel this near to 0 or 255 is burnt out."""
_JUMP = 20.0
"""CIELAB units. A pixel whose colour changes by more in one step shows another surface."""
_GREY, _FLAT, _FAINT = 1.0, 0.2, 2.0
"""Added to chroma, to detail and to a tile's contrast, so that noise near zero does not count."""


def statistics(frames: Iterator[Frame], fps: float | None) -> PictureStatistics:
    """The stride is a power of two, so a copy at half the rate gives the same frames."""
    sampler = Motion.Sampler(fps)
    stride = sampler.stride * 2 ** max(0, math.ceil(math.log2(sampler.rate / _MOST_RATE)))
    surfaces, rows = _Surfaces(), []

    def measure(number: int, frame: Frame) -> None:
        picture = _Picture.of(frame)
        measures = picture.sharpness(), picture.detail(), picture.speckle()
        rows.append((number, *measures, surfaces.whole(), surfaces.followed, surfaces.travelled))

    for number, frame in enumerate(frames):
        if not number % sampler.stride:
            surfaces.follow(sampler.shrink(frame))
        if not number % stride:
            measure(number, frame)
    if number < stride:
        surfaces.follow(sampler.shrink(frame))
        measure(number, frame)
    numbers, *columns = zip(*rows, strict=True)
    sharpness, detail, speckle, tones, followed, travelled = (
        np.array(one, "f4") for one in columns
    )
    return PictureStatistics(
        frames=np.array(numbers, np.int64),
        sharpness=sharpness,
        detail=detail,
        speckle=speckle,
        tones=tones,
        tone_steps=np.diff(followed, axis=0),
        shifts=np.diff(travelled),
    )


class _Surfaces:
    """Adds up how the tone changes on what two pictures both show, and how far it moves."""

    def __init__(self) -> None:
        self.followed, self.travelled = np.zeros(6), 0.0
        self._last: tuple[Frame, Array, Array] | None = None
        self._sign = 1

    def follow(self, picture: Frame) -> None:
        lab = cv2.cvtColor(picture / np.float32(255), cv2.COLOR_RGB2Lab)
        chroma = np.sqrt(lab[..., 1] ** 2 + lab[..., 2] ** 2)
        burnt = cv2.bitwise_not(cv2.inRange(picture, (_BURNT,) * 3, (255 - _BURNT,) * 3))
        last, self._last = self._last, (picture, cv2.merge([lab, chroma]), burnt)
        if last is None:
            self._grid = pixel_grid(picture)
            return
        # The flow's errors bias a step alike in either direction, so they cancel in turn.
        self._sign *= -1
        (first, *before), (second, *after) = (last, self._last)[:: self._sign]
        flow = Motion.Sampler.flow(first, second)
        places = self._grid + flow
        # Interpolating would flatten the second picture a little.
        lab, burnt = (at(one, places, nearest=True) for one in after)
        change = cv2.transform((lab - before[0]) ** 2, np.array([[1, 1, 1, 0]]))
        same = (inside(flow, places) & (change < _JUMP**2)).astype(np.uint8)
        step = _tone(lab, burnt, same) - _tone(before[0], before[1], same)
        self.followed = self.followed + self._sign * step
        self.travelled += np.hypot(*flow[::4, ::4].T).mean() / math.hypot(*picture.shape[:2])

    def whole(self) -> Array:
        assert self._last is not None
        return _tone(*self._last[1:])


@attrs.frozen(eq=False)
class _Picture:
    luma: Array
    blurred: Array
    """By a Gaussian of one pixel."""
    rgb: Array
    """At half the size."""

    @classmethod
    def of(cls, frame: Frame) -> Self:
        image = with_diagonal(frame, _DIAGONAL)
        luma = grey(image)
        return cls(luma, smooth(luma, 1), cv2.pyrDown(image.astype(np.float32)))

    def sharpness(self) -> float:
        """From the ratio of slopes before and after a further blur (Zhuo and Sim 2011).

        It depends on how wide edges are, not on how many there are or how strong. The sharper of
        two directions counts, because a quick turn smears only one.
        """
        ratios = []
        for axis in (0, 1):
            before, after = _steepest(self.luma, axis), _steepest(self.blurred, axis)
            strong = after.argsort()[len(after) // 2 :]
            ratios.append(
                np.sort(before[strong] / (after[strong] + 0.1))[int(_CRISPEST * len(strong))]
            )
        return float(1 - 2 / (1 + max(1, *ratios) ** 2))

    def detail(self) -> float:
        return math.log((self.blurred - smooth(self.blurred, 2)).std() + _FLAT)

    def speckle(self) -> float:
        """A real tile's colours lie near a line or a plane in RGB. Noise fills all three axes."""
        rows, columns = (side // _TILE for side in self.rgb.shape[:2])
        detail = (self.rgb - smooth(self.rgb, 2))[: rows * _TILE, : columns * _TILE]
        tiles = detail.reshape(rows, _TILE, columns, _TILE, 3).swapaxes(1, 2)
        tiles = tiles.reshape(rows * columns, -1, 3) / _TILE
        least, _, most = np.sqrt(np.abs(np.linalg.eigvalsh(tiles.swapaxes(1, 2) @ tiles))).T
        return float((least > _SPECKLED * (most + _FAINT)).mean())


def _steepest(image: Array, axis: int) -> Array:
    slopes = np.abs(np.diff(image.astype(np.float32), axis=axis))
    peaks = cv2.dilate(slopes, np.ones((_TILE, _TILE), np.uint8))
    return peaks[_TILE // 2 :: _TILE, _TILE // 2 :: _TILE].ravel()


def _tone(lab: Array, burnt: Array, mask: Array | None = None) -> Array:
    """The columns of `PictureStatistics.tones`."""
    means, deviations = cv2.meanStdDev(lab, mask=mask)
    lightness, a, b, chroma = means.ravel()
    share = cv2.mean(burnt, mask)[0] / 255
    return np.array([lightness, deviations[0, 0], a, b, math.log(chroma + _GREY), share])
