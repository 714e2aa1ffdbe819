"""Says which true frame belongs to which predicted one: by time, or as the settings say."""

import itertools
import math
from collections.abc import Iterable, Iterator
from typing import Self, TypeVar

import attrs

from ..._contract.samples import FrameWindow

T = TypeVar("T")

_SAME_RATE = 0.01
"""The relative difference up to which two frame rates are one: 29.97 is 30, and 24 is not 25."""


@attrs.frozen
class Clock:
    fps: float | None
    tick: float = 0.0
    """Seconds, to which the file rounded each frame's duration, or cut it down."""


@attrs.frozen
class Schedule:
    """Pair n has the prediction's frame `start + n * stride`, and the true one nearest in time."""

    start: int
    stride: int
    true_start: float
    ratio: float
    """True frames for each frame of the prediction's file."""

    @classmethod
    def of(cls, window: FrameWindow, stride: int, own: Clock, true: Clock) -> Self:
        """A prediction of the higher rate is paired only as often as there are true frames."""
        ratio = window.gt_stride / window.stride if window.gt_stride else _ratio(own, true)
        origin = window.start * ratio if window.gt_start is None else window.gt_start
        step = ratio * stride
        every = max(round(1 / step), 1)
        late = min(range(every), key=lambda n: round(abs(math.remainder(origin + n * step, 1)), 6))
        return cls(window.start + late * stride, every * stride, origin + late * step, ratio)

    @property
    def true_stride(self) -> float:
        return self.stride * self.ratio

    def true_frame(self, frame: int) -> int:
        """The true frame that belongs to a frame of the prediction."""
        return math.floor(self.true_start + (frame - self.start) * self.ratio + 0.5)

    def true_frames(self, start: int, stride: int) -> Iterator[int]:
        return map(self.true_frame, itertools.count(start, stride))


def picked(items: Iterable[T], numbers: Iterable[int]) -> Iterator[T]:
    """The items with these numbers, which may repeat but never fall, until either runs out."""
    remaining, at = iter(items), -1
    item: list[T] = []
    for number in numbers:
        if number > at:
            item, at = [*itertools.islice(remaining, number - at - 1, number - at)], number
        if not item:
            return
        yield item[0]


def _ratio(own: Clock, true: Clock) -> float:
    """A whole number, or one over it, if the files' rounding allows: a GIF has no 16 fps."""
    if not (own.fps and true.fps):
        return 1.0
    ratio = true.fps / own.fps
    whole = round(ratio) if ratio >= 1 else 1 / round(1 / ratio)
    slack, gap = _SAME_RATE / own.fps, whole / true.fps - 1 / own.fps
    least, most = -own.tick / 2 - whole * true.tick, own.tick + whole * true.tick / 2
    return whole if least - slack <= gap <= most + slack else ratio
