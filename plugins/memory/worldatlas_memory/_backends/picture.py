"""Measures of one frame's quality, and of how it changes into the next."""

import math
from typing import Self

import attrs
import cv2
import numpy as np

from worldatlas_core import Frame

from .._evidence import TONES, Array
from .._images import at, flow, grey, inside, pixel_grid, resized, smooth, with_diagonal

_EDGE_DIAGONAL = 720
"""Pixels. Larger frames are shrunk to it, so that sharpness means the same at any size."""
_FINE, _COARSE = 0.6, 2.0
"""Pixels. An edge is sharp if it is much steeper at the first blur than at the second."""
_TILE = 16
"""Pixels. Each tile gives its steepest edge."""
_CRISPEST = 0.8
"""The quantile of tiles that stands for the frame: a soft background is no fault."""
_DETAIL_DIAGONAL = 360
"""Pixels. At this size a sensor's grain averages out, and a model's noise does not."""
_DETAIL = 2.0
"""Pixels. Detail is what a blur of this size removes."""
_SPOT = (11, 11)
"""Pixels over which detail is compared."""
_FAINT = 12.0
"""Squared grey levels. Detail with less energy than this is neither kept nor lost."""
_LOST = 0.35
"""The share of a spot's energy that differs, above which it was not found again."""
_LEAST_FOUND = 0.25
"""The share of the detail that must be found again for two frames to show the same surfaces."""
_CALMEST = 0.15
"""The quantile of spots that shows grain. Movement leaves some spots calm, and noise does not."""
_BLANK = 1.5
"""Grey levels of standard deviation, under which a frame shows nothing."""
_DARK, _FLAT, _GREY = 8.0, 2.0, 1.0
"""Grey levels added before a logarithm is taken, so that noise near zero does not count."""
_EXPOSURE = 0.5
"""Colours fade as a camera's exposure falls. This power of the brightness is taken out of them."""
_GRID = (8, 6)
"""Columns and rows of `Appearance.shifts`."""


@attrs.frozen(eq=False)
class Picture:
    """A frame, made ready to be compared with its neighbours."""

    image: Frame
    """Shrunk, if it was large."""
    luma: Array
    detail: Array
    colours: Array
    """Luma, red difference and blue difference, at half the size of `luma`."""

    @classmethod
    def of(cls, frame: Frame) -> Self:
        diagonal = min(math.hypot(*frame.shape[:2]), _EDGE_DIAGONAL)
        image = with_diagonal(frame, diagonal)
        small = with_diagonal(image, _DETAIL_DIAGONAL)
        luma = grey(small)
        colours: Array = cv2.cvtColor(cv2.pyrDown(small.astype(np.float32)), cv2.COLOR_RGB2YCrCb)
        colours[..., 1:] -= 0.5  # OpenCV's offset for floats.
        return cls(image, luma, smooth(luma, _FINE) - smooth(luma, _DETAIL), colours)

    def blank(self) -> bool:
        return bool(self.luma.std() < _BLANK)

    def tone(self) -> Array:
        return _tone(self.colours.reshape(-1, 3))

    def sharpness(self) -> float:
        """The ratio of gradients before and after a further blur (Zhuo and Sim 2011).

        It depends on how wide edges are, not on how many there are or how strong. The sharper of
        two directions counts, because a quick turn smears only one.
        """
        luma = grey(self.image).astype(np.float32)
        fine, coarse = smooth(luma, _FINE), smooth(luma, _COARSE)
        ratios = [1.0]
        for axis in (0, 1):
            before, after = _steepest(fine, axis), _steepest(coarse, axis)
            strong = after >= np.median(after)
            ratios.append(np.quantile(before[strong] / (after[strong] + 0.1), _CRISPEST))
        return math.log(max(ratios))


@attrs.frozen(eq=False)
class Step:
    """From one frame to the next. The fields are those of `Appearance`."""

    tone: Array
    churn: float
    grain: float
    shifts: Array

    @classmethod
    def between(cls, first: Picture, second: Picture) -> Self:
        moved = flow(first.luma, second.luma, finest_scale=1)
        places = pixel_grid(moved) + moved
        seen = inside(moved, places)
        before, after = first.detail, at(second.detail, places)
        energy = cv2.blur(before**2 + after**2, _SPOT)
        differs = cv2.blur((before - after) ** 2, _SPOT)
        lost = seen & (differs > _LOST * energy + _FAINT)
        detailed = seen & (energy > _FAINT)
        tone = np.full(len(TONES), np.nan)
        same = (seen & ~lost)[::2, ::2]
        if same.any() and (detailed & ~lost).sum() >= _LEAST_FOUND * detailed.sum():
            # Interpolating would flatten the second frame a little, and that would add up.
            found = at(second.colours, places[::2, ::2] / 2, nearest=True)
            tone = _tone(found[same]) - _tone(first.colours[same])
        shifts = resized(moved, *_GRID) / math.hypot(*first.luma.shape)
        grain = math.sqrt(max(np.quantile(differs[::4, ::4], _CALMEST), 0))
        return cls(tone, lost.sum() / max(seen.sum(), 1), grain, shifts)


def _tone(colours: Array) -> Array:
    luma, red, blue = np.ascontiguousarray(colours.T)
    brightness = math.log(luma.mean() + _DARK)
    contrast = math.log(luma.std() + _FLAT)
    saturation = math.log(np.hypot(red, blue).mean() + _GREY) - _EXPOSURE * brightness
    return np.array([brightness, contrast, saturation, red.mean(), blue.mean()])


def _steepest(image: Array, axis: int) -> Array:
    slopes = np.abs(np.diff(image, axis=axis))
    peaks = cv2.dilate(slopes, np.ones((_TILE, _TILE), np.uint8))
    return peaks[_TILE // 2 :: _TILE, _TILE // 2 :: _TILE].ravel()
