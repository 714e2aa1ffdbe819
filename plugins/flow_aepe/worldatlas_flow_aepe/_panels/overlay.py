"""Drawing a map of errors over its frame, with a colour scale."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from worldatlas_core import Frame

from .._evidence import BORDER

LONGER_SIDE = 832
TICKS = (0.25, 0.5, 1, 2, 4, 8, 16)
"""The errors that the colour scale spans, in pixels. It is fixed so that pictures compare."""
LEGEND_HEIGHT = 52
LEGEND_WIDTH = 400


def draw_errors(error_map: NDArray[Any], frame: Frame | None, width: int, height: int) -> Frame:
    """`width` and `height` are those at which the errors were measured."""
    backdrop = _backdrop(frame, width, height)
    border = max(round(BORDER * LONGER_SIDE / max(width, height)), 1)
    inside = np.s_[border:-border, border:-border]
    errors = cv2.resize(error_map.astype(np.float32), backdrop[inside].shape[1::-1])
    logs = np.log(errors.clip(TICKS[0], TICKS[-1]) / TICKS[0])
    picture = 0.3 * backdrop
    picture[inside] = _tint(0.8 * backdrop[inside], logs / np.log(TICKS[-1] / TICKS[0]))

    # A tall video is centred on white, so that the legend has room.
    margin = max(LEGEND_WIDTH + 80 - picture.shape[1], 0) // 2
    picture = np.pad(picture, ((0, 0), (margin, margin), (0, 0)), constant_values=255)
    return np.vstack([picture.astype(np.uint8), _legend(picture.shape[1])])


def draw_shares(shares: NDArray[Any], frame: Frame | None) -> Frame:
    """Colour a frame by a coarse map of values from 0 to 1."""
    backdrop = _backdrop(frame, *(shares if frame is None else frame).shape[1::-1])
    levels = cv2.resize(shares.astype(np.float32), backdrop.shape[1::-1])
    return _tint(0.8 * backdrop, levels.clip(0, 1)).astype(np.uint8)


def _backdrop(frame: Frame | None, width: int, height: int) -> NDArray[np.float32]:
    """The frame in grey, at the size of every picture."""
    scale = LONGER_SIDE / max(width, height)
    size = round(width * scale), round(height * scale)
    if frame is None:
        frame = np.full((1, 1, 3), 128, np.uint8)
    method = cv2.INTER_AREA if frame.shape[1] > size[0] else cv2.INTER_CUBIC
    grey = cv2.resize(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY), size, interpolation=method)
    return np.repeat(grey[..., None], 3, axis=2).astype(np.float32)


def _tint(backdrop: NDArray[Any], levels: NDArray[Any]) -> NDArray[Any]:
    """Colour by `levels`, from 0 to 1. Low ones are clear, and the scene shows through the rest."""
    colours = cv2.applyColorMap((255 * levels).astype(np.uint8), cv2.COLORMAP_PLASMA)[..., ::-1]
    opacity = 0.8 * np.minimum(4 * levels, 1)[..., None]
    tinted: NDArray[Any] = backdrop + opacity * (colours - backdrop)
    return tinted


def _legend(width: int) -> Frame:
    legend = np.full((LEGEND_HEIGHT, width, 3), 255, np.uint8)
    left = (width - LEGEND_WIDTH) // 2
    levels = np.tile(np.linspace(0, 1, LEGEND_WIDTH), (14, 1))
    legend[10:24, left : left + LEGEND_WIDTH] = _tint(np.full((1, 1, 3), 128.0), levels)
    ink, font = (40, 40, 40), cv2.FONT_HERSHEY_SIMPLEX
    for tick, x in zip(TICKS, np.linspace(left, left + LEGEND_WIDTH - 1, len(TICKS)), strict=True):
        label = f"{tick}+ px" if tick == TICKS[-1] else str(tick)
        (label_width, _), _ = cv2.getTextSize(label, font, 0.45, 1)
        cv2.line(legend, (round(x), 24), (round(x), 28), ink)
        cv2.putText(
            legend, label, (round(x - label_width / 2), 44), font, 0.45, ink, 1, cv2.LINE_AA
        )
    return legend
