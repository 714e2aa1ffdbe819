"""One size and one range of frame rates, so that a measurement depends on neither."""

import functools
import math
import threading
import weakref
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .samples import USUAL_FPS

_RATE_LIMIT = 20.0
"""Frames a second. A rate is halved until it is lower, so 15, 30 and 60 give the same frames."""
_MOST_HALVINGS = 3
"""Enough for 120 frames a second. A header that says far more is usually wrong."""
_LEAST_SIDE = 32
"""Pixels. Optical flow needs this much, so a very narrow picture is stretched."""
_BLUR = 0.6
"""Pixels of the working size: the standard deviation of the blur."""
_FLOW_DIAGONAL = 128
"""Pixels. Faults that anyone sees show at this size."""
_REPEAT_LEVELS = 5
"""A frame is a repeat if no pixel differs by more at that diagonal. Codecs change it this much."""

_shrunk: dict[tuple[int, int], NDArray[Any]] = {}
"""Small copies of the frames that are still in use."""


class Sampler:
    """Picks the frames of one video at which motion is measured, and shrinks them."""

    def __init__(self, fps: float | None, diagonal: int = _FLOW_DIAGONAL) -> None:
        fps = fps or USUAL_FPS
        halvings = math.floor(math.log2(fps / _RATE_LIMIT)) + 1
        self.stride: int = 2 ** min(max(halvings, 0), _MOST_HALVINGS)
        self.rate = fps / self.stride
        self._diagonal = diagonal
        self.count = 0
        """The frames that `take` has been given."""
        self._last: NDArray[Any] | None = None

    def shrink(self, image: NDArray[Any]) -> NDArray[Any]:
        """The image at the working size. Backends share that of a read-only frame."""
        if image.flags.writeable or math.hypot(*image.shape[:2]) < self._diagonal + 1:
            return _resized(image, self._diagonal)
        if (key := (id(image), self._diagonal)) not in _shrunk:
            _shrunk[key] = _resized(image, self._diagonal)
            weakref.finalize(image, _shrunk.pop, key, None)
        return _shrunk[key]

    def grey(self, frame: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """An RGB frame in grey, at the working size."""
        import cv2

        return self.shrink(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY))

    def take(self, frame: NDArray[np.uint8]) -> NDArray[np.uint8] | None:
        """Given each RGB frame in turn, return it in grey at the working size.

        Return None for a frame between two strides, or one that repeats the last that was taken.
        """
        import cv2

        self.count += 1
        if (self.count - 1) % self.stride:
            return None
        picture = self.grey(frame)
        coarse = _resized(picture, _FLOW_DIAGONAL)
        if self._last is not None and cv2.norm(coarse, self._last, cv2.NORM_INF) <= _REPEAT_LEVELS:
            return None
        self._last = coarse
        return picture

    def steps(self, frames: Iterable[NDArray[np.uint8]]) -> Iterator[tuple[int, NDArray[np.uint8]]]:
        """The frames that `take` picks, each with its number, in RGB at the working size.

        A video that is shorter than a stride gives its first frame and its last.
        """
        for number, frame in enumerate(frames):
            picture = frame if number % self.stride else self.shrink(frame)
            if self.take(picture) is not None:
                yield number, picture
        if 0 < number < self.stride:
            yield number, self.shrink(frame)

    @staticmethod
    def flow(first: NDArray[np.uint8], second: NDArray[np.uint8]) -> NDArray[np.float32]:
        """Height x width x (right, down): where the pixels of a small RGB picture go. Read-only.

        This is Dense Inverse Search (Kroeger et al., 2016). The latest flows are remembered, so
        backends that ask for the same one share the work.
        """
        return _flow(first.tobytes(), second.tobytes(), first.shape)


@functools.lru_cache(maxsize=256)
def _flow(first: bytes, second: bytes, shape: tuple[int, ...]) -> NDArray[np.float32]:
    import cv2

    pictures = (np.frombuffer(one, np.uint8).reshape(shape) for one in (first, second))
    greys = (cv2.cvtColor(one, cv2.COLOR_RGB2GRAY) for one in pictures)
    flow: NDArray[np.float32] = _search(threading.get_ident(), shape).calc(*greys, None)
    flow.flags.writeable = False
    return flow


@functools.lru_cache(maxsize=8)
def _search(thread: int, shape: tuple[int, ...]) -> Any:
    """OpenCV's `fast` preset with fewer iterations. Its buffers serve one thread and one size."""
    import cv2

    search: Any = cv2.DISOpticalFlow.create()
    search.setFinestScale(0)
    search.setPatchSize(8)
    search.setPatchStride(4)
    search.setGradientDescentIterations(8)
    search.setVariationalRefinementIterations(3)
    return search


def _resized(image: NDArray[Any], diagonal: int) -> NDArray[Any]:
    import cv2

    length = math.hypot(*image.shape[:2])
    if abs(length - diagonal) < 1 and min(image.shape[:2]) >= _LEAST_SIDE:
        return image
    height, width = (max(round(side * diagonal / length), _LEAST_SIDE) for side in image.shape[:2])
    # OpenCV averages by exactly two several times as fast as it shrinks in any other way.
    while image.shape[0] >= 3 * height and image.shape[1] >= 3 * width:
        even = image[: image.shape[0] // 2 * 2, : image.shape[1] // 2 * 2]
        image = cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    # A blur keeps thin lines from shimmering as they move, which averaging alone does not.
    down, across = image.shape[0] / height, image.shape[1] / width
    image = cv2.GaussianBlur(image, (0, 0), sigmaX=_BLUR * across, sigmaY=_BLUR * down)
    return cv2.resize(image, (width, height))
