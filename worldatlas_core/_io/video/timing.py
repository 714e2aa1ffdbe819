"""Puts frames that last unequal times on a steady clock, on which a long frame repeats."""

from collections.abc import Iterable, Iterator
from itertools import chain, repeat

import attrs
import numpy as np
from numpy.typing import NDArray

from ..._contract.samples import USUAL_FPS, Frame

_SHORT = 0.1
"""The quantile of the durations that is one frame long. Anything shorter is a glitch."""
_JITTER = 1.501
"""A duration up to this many times as long is one frame too: a GIF of 40 fps has 20 and 30 ms."""
_ROUNDED = 0.03
"""A header's rate is the exact one if the timestamps, which are rounded, come this close to it."""
_SLIDE = 1.0
"""Seconds. If no frame of an animated image is shorter, each is many equal frames in one."""


@attrs.frozen(eq=False)
class Times:
    """What a file says about when its frames are shown."""

    durations: NDArray[np.float64] = attrs.Factory(lambda: np.empty(0))
    """Seconds, for each stored frame. Empty if it does not say."""
    rates: tuple[float, ...] = ()
    """The frame rates in its header."""
    tick: float = 0.0
    """Seconds. An animated image rounds each duration to this, so that its rate is inexact."""

    def steady(self, stated: float | None) -> tuple[float | None, tuple[int, ...]]:
        """The frame rate, and the `holds` of a `VideoInfo`. A `stated` rate outranks the file's."""
        durations = self.durations
        if not durations.any():
            return stated or next(iter(self.rates), None), ()
        if self.tick and (len(durations) == 1 or durations.min() > _SLIDE):
            frames = durations * (stated or USUAL_FPS)
            return stated, _holds(frames) if frames.sum() >= 2 else ()
        inner = durations[:-1][durations[:-1] > 0]  # Many files misstate the last.
        if not inner.size:
            return stated or next(iter(self.rates), None), ()
        short = np.quantile(inner, _SHORT, method="lower")
        period = float(inner[(inner >= short / _JITTER) & (inner <= short * _JITTER)].mean())
        fps = min(self.rates, key=lambda rate: abs(rate * period - 1), default=0.0)
        if abs(fps * period - 1) > _ROUNDED:
            fps = round(1 / period, 6)
        if stated and abs(1 / stated - period) < self.tick:
            # A long frame was rounded once, and so tells more than the short ones do.
            return stated, _holds(np.rint(durations * stated))
        return stated or fps, _holds(durations * fps)


def _holds(lengths: NDArray[np.float64]) -> tuple[int, ...]:
    """Whole numbers of frames. Jitter repeats or drops none until it adds up to a frame."""
    holds, behind = [], 0.0
    for length in lengths.tolist():
        behind += length - round(length)
        holds.append(max(round(length) + int(behind), 0))
        behind -= holds[-1] - round(length)
    holds[0], holds[-1] = max(holds[0], 1), max(holds[-1], 1)
    return () if set(holds) == {1} else tuple(holds)


def shown(frames: Iterable[Frame], holds: Iterable[int]) -> Iterator[Frame]:
    """A file's frames on the steady clock."""
    for frame, hold in zip(frames, chain(holds, repeat(1)), strict=False):
        yield from repeat(frame, hold)
