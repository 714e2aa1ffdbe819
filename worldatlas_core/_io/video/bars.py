"""Finds the bars with which a picture was padded, and tells them from a dark or plain scene.

A bar has one level in every frame, and ends at a sharp, straight edge. It has a twin on the
opposite side, or else it is black and lies below or to the right, where padding goes by default.
"""

from collections.abc import Iterable
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ..._contract.samples import NO_BARS, Bars, Frame

_FLAT = 4
"""Grey levels by which compression changes a bar, away from its edge."""
_RINGING = 32
"""Pixels from the edge within which it changes the bar by more: one of a codec's largest blocks."""
_BLOCK, _RINGS = 8, 48
"""Beyond this many pixels from the edge, it does so by at most this many grey levels."""
_EDGE = 8
"""Grey levels. Most of the picture's first line differs from the bar by at least this much."""
_SHARP = 4
"""That is this many times what the bar's last line but one does. Scaling blurs the last."""
_LEVELS_OFF = 0.6
"""And it is this share of what a line four further in does, unlike in a fade into the dark."""
_SAMPLES = 48
"""Pixels of a line that say what most of it is like."""


def may_have_bars(frame: Frame) -> bool:
    """A quick look at one frame, which spares most videos the search."""
    lines = [_grey(line)[:, 0].astype(int) for line in (frame[-1][:, None], frame[:, -1:])]
    return any(np.abs(line - line[-1]).max() <= _FLAT for line in lines)


def find_bars(frames: Iterable[Frame]) -> Bars:
    """It stops reading as soon as there can be none."""
    peaks: list[NDArray[Any]] = []
    sums: list[NDArray[Any]] = []
    level = count = 0
    for count, frame in enumerate(frames, start=1):
        grey = _grey(frame)
        if count == 1:
            level = int(grey[-1, -1])
            peaks, sums = ([np.zeros(side) for side in grey.shape] for _ in range(2))
        off = cv2.absdiff(grey, np.full_like(grey, level))
        for lines, peak, total in zip((off, off.T), peaks, sums, strict=True):
            if len(lines) != len(peak):
                return NO_BARS  # The reader says that the size changes.
            np.maximum(peak, lines.max(axis=1), out=peak)
            some = np.sort(lines[:, :: max(lines.shape[1] // _SAMPLES, 1)], axis=1, kind="stable")
            total += some[:, some.shape[1] // 2]
        if min(peak[-1] for peak in peaks) > _FLAT:
            return NO_BARS
    if not count:
        return NO_BARS
    (top, bottom), (left, right) = (
        _opposite(peak, total / count, level) for peak, total in zip(peaks, sums, strict=True)
    )
    return left, top, right, bottom


def _opposite(peak: NDArray[Any], usual: NDArray[Any], level: int) -> tuple[int, int]:
    near, far = _thickness(peak, usual), _thickness(peak[::-1], usual[::-1])
    if near and far and near + far < len(peak):
        return near, far
    is_lone = peak[0] > _FLAT and level <= _FLAT
    return 0, far if is_lone else 0


def _thickness(peak: NDArray[Any], usual: NDArray[Any]) -> int:
    """Given each line's largest and usual difference from the bar's level, from the rim inwards."""
    flat = int(np.argmax(peak > _FLAT))
    if not flat:
        return 0
    for edge in range(flat, min(flat + _RINGING + 1, len(usual) - 1)):
        before, inside = usual[max(edge - 2, 0)], usual[edge + 1]
        is_step = inside >= max(_EDGE, _SHARP * before, _LEVELS_OFF * usual[edge : edge + 6][-1])
        if is_step and usual[edge] >= inside / 2:
            return edge if peak[: max(edge - _BLOCK, 0)].max(initial=0) <= _RINGS else 0
    return 0


def _grey(frame: Frame) -> NDArray[Any]:
    return cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY)
