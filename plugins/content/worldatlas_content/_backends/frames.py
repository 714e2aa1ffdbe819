"""Chooses frames from a stream, without holding the video."""

from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

from worldatlas_core import Context, Frame

T = TypeVar("T")


def evenly(length: int, count: int) -> list[int]:
    """`count` places from the first frame to the last. A shorter video's come more than once."""
    return [round(place) for place in np.linspace(0, length - 1, count)]


def pick(
    frames: Iterator[Frame], context: Context, count: int, keep: Callable[[Frame], T]
) -> list[tuple[int, T]]:
    """Evenly spaced frames, each as its place and what `keep` makes of it.

    The video is decoded a second time only if its header is wrong about its length.
    """

    def read(frames: Iterator[Frame], length: int) -> tuple[dict[int, T], int]:
        wanted, kept, index = evenly(length, count), {}, -1
        for index, frame in enumerate(frames):
            if index in wanted:
                kept[index] = keep(frame)
        return kept, index + 1

    kept, length = read(frames, context.frame_count)
    if length != context.frame_count:
        kept, _ = read(context.again(), length)
    return [(place, kept[place]) for place in evenly(length, count)]


def at_rate(frames: Iterator[Frame], step: float) -> Iterator[tuple[int, Frame]]:
    """The frame nearest to each multiple of `step`. If only one is, then the last frame too."""
    step, taken = max(step, 1), 0
    for index, frame in enumerate(frames):
        if index == int(taken * step + 0.5):
            taken += 1
            yield index, frame
    if taken == 1:
        yield index, frame
