"""The protocol's limit on the size of frames."""

from collections.abc import Iterator
from typing import TypeVar, cast

import attrs
import numpy as np
from numpy.typing import NDArray

from worldatlas_core import Frame, Preprocessor

from ._evidence import AEPE

PixelT = TypeVar("PixelT", np.uint8, np.float32)


@attrs.frozen
class LimitSize(Preprocessor):
    """Shrinks frames whose longer side exceeds `max_side`. Errors are not scaled back."""

    name = "limit_size"
    metric = AEPE

    max_side: int = attrs.field(default=1920, validator=attrs.validators.gt(0))

    def process(self, frames: Iterator[Frame]) -> Iterator[Frame]:
        return (shrink(frame, self.max_side) for frame in frames)


def shrink(image: NDArray[PixelT], max_side: int) -> NDArray[PixelT]:
    """Average `image` down until its longer side is at most `max_side`."""
    import cv2

    height, width = image.shape[:2]
    scale = max_side / max(width, height)
    if scale >= 1:
        return image
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    return cast("NDArray[PixelT]", cv2.resize(image, size, interpolation=cv2.INTER_AREA))
