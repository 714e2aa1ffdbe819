"""What is done to a clip: faults in three grades, and changes that should not matter.

A fault keeps the clip's size and length. So whatever a manifest says per frame or in pixels still
lines up, and a metric that depends on either is not credited with noticing the fault.
"""

import contextlib
import math
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeAlias

import attrs
import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ..._contract.samples import Frame
from ..._io.video import decode
from ..encoding import write_video
from ..rendered_clips import bend

VERSION = 1
"""Part of the cache key. Raise it whenever a change gives other pixels."""
GRADES = ("mild", "medium", "strong")
FEWEST_FRAMES = 4

_CREEP = 0.0008
"""Zoom a frame: enough to escape a test for identical frames, and too little to see."""
_LEAST_DIAGONAL = 400
"""Pixels. Smaller frames are blurred as if this large, or the mildest blur would do nothing."""
_DECAY_BLUR = 0.006
"""Share of the diagonal that the strongest decay's blur reaches: 6 px at 832x480."""

Clip: TypeAlias = Sequence[Frame]
Order: TypeAlias = NDArray[np.intp]
Apply: TypeAlias = Callable[[Clip, float, Generator], Iterator[Frame]]


@attrs.frozen
class Change:
    """`apply(clip, amount, random)` yields the changed frames, for each of `amounts`."""

    name: str
    apply: Apply
    amounts: tuple[float, ...]
    harmless: bool = False
    resizes: bool = False
    stride: int = 1
    """How many of the clip's frames each changed frame stands for."""


def _warp(clip: Clip, share_of_width: float, random: Generator) -> Iterator[Frame]:
    for frame in clip:
        yield bend(frame, share_of_width * frame.shape[1], random)


def _flicker(clip: Clip, deviation: float, random: Generator) -> Iterator[Frame]:
    for frame in clip:
        gain = np.exp(random.normal(0, deviation))
        yield np.asarray(cv2.convertScaleAbs(frame, alpha=gain), np.uint8)


def _creep(clip: Clip, share: float, random: Generator) -> Iterator[Frame]:
    """The last sound frame is held, and zoomed so slowly that it is not quite frozen."""
    last = _last_sound_frame(len(clip), share)
    held = clip[last]
    height, width = held.shape[:2]
    yield from (clip[index] for index in range(last))
    for step in range(len(clip) - last):
        zoom = cv2.getRotationMatrix2D((width / 2, height / 2), 0, (1 + _CREEP) ** step)
        yield np.asarray(cv2.warpAffine(held, zoom, (width, height)), np.uint8)


def _grain(clip: Clip, deviation: float, random: Generator) -> Iterator[Frame]:
    picture = clip[0]
    for _ in range(len(clip)):
        noise = random.standard_normal((*picture.shape[:2], 1), np.float32)
        yield np.clip(picture + deviation * noise + 0.5, 0, 255).astype(np.uint8)


def _blurred(frame: Frame, share_of_diagonal: float) -> Frame:
    sigma = share_of_diagonal * max(math.hypot(*frame.shape[:2]), _LEAST_DIAGONAL)
    return np.asarray(cv2.GaussianBlur(frame, (0, 0), max(sigma, 1e-3)), np.uint8)


def _blur(clip: Clip, share_of_diagonal: float, random: Generator) -> Iterator[Frame]:
    return (_blurred(frame, share_of_diagonal) for frame in clip)


def _decay(clip: Clip, strength: float, random: Generator) -> Iterator[Frame]:
    """Blur and saturation grow evenly from the first frame to the last."""
    for index, frame in enumerate(clip):
        reached = strength * index / (len(clip) - 1)
        soft = _blurred(frame, reached * _DECAY_BLUR)
        grey = cv2.cvtColor(cv2.cvtColor(soft, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
        yield np.asarray(cv2.addWeighted(soft, 1 + reached, grey, -reached, 0), np.uint8)


def _some(places: Order, count: float, random: Generator) -> Order:
    """At least one place. With the same seed, a larger count only adds to a smaller one's."""
    return random.permutation(places)[: max(1, round(count))]


def _drop(count: int, share: float, random: Generator) -> Order:
    """The picture holds while frames are lost, and then jumps to where it should be."""
    order = np.arange(count)
    order[_some(order[1:-1], share * count, random)] = 0
    return np.maximum.accumulate(order)


def _swap(count: int, share: float, random: Generator) -> Order:
    order = np.arange(count)
    firsts = _some(order[1:-1:2], share * count / 2, random)
    order[firsts], order[firsts + 1] = firsts + 1, firsts
    return order


def _repeat(count: int, share: float, random: Generator) -> Order:
    """The picture holds and then resumes from there, so it falls behind and never jumps."""
    advances = np.ones(count, np.intp)
    advances[_some(np.arange(1, count), share * count, random)] = 0
    return np.cumsum(advances) - 1


def _freeze(count: int, share: float, random: Generator) -> Order:
    return np.minimum(np.arange(count), _last_sound_frame(count, share))


def _reverse(count: int, share: float, random: Generator) -> Order:
    """The clip turns back without a jump. The whole of it can only start from its end."""
    if share == 1:
        return np.arange(count)[::-1]
    turn = max(_last_sound_frame(count, share), count // 2)
    return turn - np.abs(np.arange(count) - turn)


def _last_sound_frame(count: int, share: float) -> int:
    return max(0, count - 1 - round(share * count))


def _reordered(order: Callable[[int, float, Generator], Order]) -> Apply:
    return lambda clip, share, random: (clip[i] for i in order(len(clip), share, random).tolist())


def _encode(clip: Clip, crf: float, random: Generator) -> Iterator[Frame]:
    height, width = clip[0].shape[:2]
    even = (np.pad(frame, ((0, height % 2), (0, width % 2), (0, 0)), "edge") for frame in clip)
    with tempfile.TemporaryDirectory() as folder:
        path = write_video(Path(folder, "clip.mp4"), even, crf=round(crf))
        with contextlib.closing(iter(decode(path))) as frames:
            for frame in frames:
                yield np.ascontiguousarray(frame[:height, :width])


def _shrink(clip: Clip, scale: float, random: Generator) -> Iterator[Frame]:
    for frame in clip:
        height, width = (max(1, round(side * scale)) for side in frame.shape[:2])
        yield np.asarray(cv2.resize(frame, (width, height), interpolation=cv2.INTER_AREA), np.uint8)


def _thin(count: int, share: float, random: Generator) -> Order:
    return np.arange(0, count, round(1 / share))


_SHARES = (0.1, 0.25, 0.5)
_ENDS = (0.25, 0.5, 1.0)

CHANGES = {
    change.name: change
    for change in (
        Change("warping", _warp, (0.001, 0.003, 0.01)),
        Change("flicker", _flicker, (0.02, 0.06, 0.2)),
        Change("dropped_frames", _reordered(_drop), _SHARES),
        Change("swapped_frames", _reordered(_swap), _SHARES),
        Change("repeated_frames", _reordered(_repeat), _SHARES),
        Change("freezing", _reordered(_freeze), _ENDS),
        Change("reversal", _reordered(_reverse), _ENDS),
        Change("creeping", _creep, _ENDS),
        Change("grainy_still", _grain, (2, 5, 12)),
        Change("blur", _blur, (0.001, 0.002, 0.004)),
        Change("slow_decay", _decay, _ENDS),
        Change("reencoding", _encode, (23,), harmless=True),
        Change("half_size", _shrink, (0.5,), harmless=True, resizes=True),
        Change("half_frame_rate", _reordered(_thin), (0.5,), harmless=True, stride=2),
    )
}


@attrs.frozen
class Variant:
    """A change at one of its amounts."""

    change: str
    amount: float


VARIANTS = [Variant(name, amount) for name in CHANGES for amount in CHANGES[name].amounts]
