"""Says which part of a true frame is which part of a predicted one, or what the user must set."""

import math
from typing import TypeAlias

import attrs
import numpy as np

from ..._contract.errors import SampleError
from ..._contract.samples import Crop, Frame, FrameWindow

Size: TypeAlias = tuple[int, int]
"""Width and height."""

_BLOCK = 16
"""Pixels. imageio, and so diffusers, stretches each side of a video up to a multiple of this."""
_NEARLY = 0.75
"""A crop that has this share of another picture's sides may be that picture, trimmed."""


@attrs.frozen
class Picture:
    """A video's frames after the user's crop."""

    size: Size
    inside: Crop | None
    """What lies between their bars, if they have any."""


@attrs.frozen
class Fit:
    """A part of the true frame is resized to a part of the predicted one."""

    true: Crop
    own: Crop
    scored: Crop
    """The part of the predicted frame that is compared: `own`, less the true video's bars."""

    def apply(self, true: Frame) -> Frame:
        """Pillow's bicubic filter widens as it shrinks, so it does not alias."""
        frame = part(true, self.true)
        if self.true[2:] != self.own[2:]:
            from PIL import Image

            resized = Image.fromarray(frame).resize(self.own[2:], Image.Resampling.BICUBIC)
            frame = np.asarray(resized)
        return frame if self.scored == self.own else part(frame, self.scored)


def part(frame: Frame, crop: Crop) -> Frame:
    x, y, width, height = crop
    return np.ascontiguousarray(frame[y : y + height, x : x + width])


def fit(own: Picture, true: Picture, window: FrameWindow) -> Fit:
    """Videos of one shape lose the true one's bars, so that a model cannot hide behind its own."""
    wholes = (0, 0, *own.size), (0, 0, *true.size)
    pictures = own.inside or wholes[0], true.inside or wholes[1]
    is_padded = not _agree(own.size, true.size) and _skew(*pictures) < _skew(*wholes)
    ours, theirs = pictures if is_padded else wholes
    if window.gt_fit == "center_crop":
        theirs = _middle(theirs, ours[2:])
    elif window.gt_fit is None and not _agree(ours[2:], theirs[2:]):
        raise SampleError(
            f"the prediction is {_words(ours[2:])} and the ground truth is {_words(theirs[2:])}, "
            "which is another shape. Set frames.gt_fit to stretch or center_crop, as the model's "
            "input was fitted, or pick one panel with frames.crop or frames.gt_crop"
        )
    has_bars = true.inside and not is_padded
    return Fit(theirs, ours, _mapped(pictures[1], theirs, ours[2:]) if has_bars else ours)


def check_trim(file: Size, true: Size, window: FrameWindow) -> None:
    """A crop that only trims the prediction may be meant for the true video too."""
    crop = window.crop
    if not crop or window.gt_crop or window.gt_fit or crop[2:] in (true, file):
        return
    if _nearly(crop[2:], file) and _agree(file, true):
        same = ",".join(map(str, _mapped(crop, (0, 0, *file), true)))
    elif _nearly(crop[2:], true):
        same = "X,Y,WIDTH,HEIGHT"
    else:
        return
    raise SampleError(
        f"frames.crop leaves {_words(crop[2:])} of the prediction, and the ground truth is "
        f"{_words(true)}. Set frames.gt_crop={same} to trim it too, or frames.gt_fit=stretch to "
        "resize the whole of it"
    )


def _agree(one: Size, other: Size) -> bool:
    """One is the other at another scale, give or take a pixel, or stretched to whole blocks."""
    small, large = sorted([one, other])
    is_scaled = abs(small[0] * large[1] - small[1] * large[0]) <= max(large)
    return is_scaled or large == tuple(math.ceil(side / _BLOCK) * _BLOCK for side in small)


def _nearly(one: Size, other: Size) -> bool:
    return all(min(sides) >= _NEARLY * max(sides) for sides in zip(one, other, strict=True))


def _skew(one: Crop, other: Crop) -> float:
    return abs(math.log(one[2] * other[3] / (one[3] * other[2])))


def _middle(crop: Crop, like: Size) -> Crop:
    x, y, width, height = crop
    scale = min(width / like[0], height / like[1])
    wide, tall = (max(round(scale * side), 1) for side in like)
    return x + (width - wide) // 2, y + (height - tall) // 2, wide, tall


def _mapped(crop: Crop, view: Crop, size: Size) -> Crop:
    """Where `crop` lies once `view` is resized to `size`."""
    (left, right), (top, bottom) = (
        [
            min(max(round((edge - view[axis]) * size[axis] / view[axis + 2]), 0), size[axis])
            for edge in (crop[axis], crop[axis] + crop[axis + 2])
        ]
        for axis in (0, 1)
    )
    return left, top, right - left, bottom - top


def _words(size: Size) -> str:
    return f"{size[0]}x{size[1]}"
