"""For `drift`: statistics of a few frames a second, and of the steps between them."""

import math
from collections.abc import Iterator
from typing import Self

import attrs
import cv2
import numpy as np

from worldatlas_core import Frame

from .._evidence import Array, PictureStatistics
from .._images import at, frame_flow, grey, inside, pixel_grid, smooth, with_diagonal

_DIAGONAL = 300
"""Pixels: the working size, at which a sensor's grain averages out. Colours are at half of it."""
_MOST_RATE = 8.5
"""Frames a second that are measured, at most. The flow still follows a walking camera."""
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


def statistics(frames: Iterator[Frame], rate: float) -> PictureStatistics:
    """Keeps two frames at a time."""
    numbers, measures, tones, tone_steps, shifts = [], [], [], [], list[float]()
    previous = None
    for number, frame in _sampled(frames, rate):
        picture = _Picture.of(frame)
        numbers.append(number)
        measures.append((picture.sharpness(), picture.detail(), picture.speckle()))
        tones.append(_tone(picture.lab, picture.burnt))
        if previous:
            # The flow's errors bias a step alike in either direction, so they cancel in turn.
            sign = (-1) ** len(shifts)
            change, shift = _step(*[previous, picture][::sign])
            tone_steps.append(sign * change)
            shifts.append(shift)
        previous = picture
    sharpness, detail, speckle = np.array(measures, np.float32).T
    return PictureStatistics(
        frames=np.array(numbers, np.int64),
        sharpness=sharpness,
        detail=detail,
        speckle=speckle,
        tones=np.array(tones, np.float32),
        tone_steps=np.array(tone_steps, np.float32),
        shifts=np.array(shifts, np.float32),
    )


def _sampled(frames: Iterator[Frame], rate: float) -> Iterator[tuple[int, Frame]]:
    """The stride is a power of two, so a copy at half the rate gives the same frames."""
    stride = 2 ** max(0, math.ceil(math.log2(rate / _MOST_RATE)))
    for number, frame in enumerate(frames):
        if not number % stride:
            yield number, frame
    if 0 < number < stride:
        yield number, frame


@attrs.frozen(eq=False)
class _Picture:
    luma: Array
    blurred: Array
    """By a Gaussian of one pixel."""
    rgb: Array
    lab: Array
    """L*, a*, b* and chroma."""
    burnt: Array

    @classmethod
    def of(cls, frame: Frame) -> Self:
        image = with_diagonal(frame, _DIAGONAL)
        luma, rgb = grey(image), cv2.pyrDown(image.astype(np.float32))
        lab = cv2.cvtColor(rgb / 255, cv2.COLOR_RGB2Lab)
        chroma = np.sqrt(lab[..., 1] ** 2 + lab[..., 2] ** 2)
        burnt = ~cv2.inRange(rgb, (_BURNT,) * 3, (255 - _BURNT,) * 3)
        return cls(luma, smooth(luma, 1), rgb, cv2.merge([lab, chroma]), burnt)

    def sharpness(self) -> float:
        """From the ratio of slopes before and after a further blur (Zhuo and Sim 2011).

        It depends on how wide edges are, not on how many there are or how strong. The sharper of
        two directions counts, because a quick turn smears only one.
        """
        ratios = []
        for axis in (0, 1):
            before, after = _steepest(self.luma, axis), _steepest(self.blurred, axis)
            strong = after >= np.median(after)
            ratios.append(np.quantile(before[strong] / (after[strong] + 0.1), _CRISPEST))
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


def _step(first: _Picture, second: _Picture) -> tuple[Array, float]:
    """The change of tone on the surfaces that both show, and how far they move in diagonals."""
    moved = frame_flow(first.luma, second.luma)[::2, ::2] / 2
    places = pixel_grid(moved) + moved
    # Interpolating would flatten the second frame a little.
    found, burnt = (at(one, places, nearest=True) for one in (second.lab, second.burnt))
    change = (found - first.lab) ** 2 @ np.array([1, 1, 1, 0], np.float32)
    same = (inside(moved, places) & (change < _JUMP**2)).astype(np.uint8)
    shift = 2 * np.linalg.norm(moved[::4, ::4], axis=-1).mean() / _DIAGONAL
    return _tone(found, burnt, same) - _tone(first.lab, first.burnt, same), shift
