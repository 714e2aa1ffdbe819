"""Which frame of the video does each pose of a file belong to?

Frames are counted in the source video, from 0. A pose may lie between two of them.
"""

import re
from collections.abc import Iterator

import attrs
import numpy as np

from worldatlas_core import VideoInfo

from ._geometry import Array

PAIRINGS = ("span", "per_frame", "stamps", "span_scored", "per_scored_frame")
"""Beside these, `every_4` puts pose i at frame 4i."""

_EVERY = re.compile(r"every_([1-9]\d{0,3})")
_ON_A_FRAME = 0.1
"""Frames. A time that was rounded to the millisecond is nearer than this to its frame."""
_EXACT = 0.01
"""Of a tick. Gaps that are whole multiples of one to within this are so by design."""
_FINEST_TICK = 6
"""The shortest gap between keyframes is taken to be at most this many frames."""
_CLOCK_JITTER = 0.25
"""Of a frame: how unevenly a camera's own clock stamps them."""


def as_pairing(text: str | None) -> str | None:
    """A setting's text in its one spelling, or `ValueError`."""
    if text is None or (text := text.strip().lower()) in PAIRINGS or _EVERY.fullmatch(text):
        return text
    raise ValueError(f"it must be one of {', '.join(PAIRINGS)}, or every_N, as in every_4")


def stride_of(pairing: str | None) -> int:
    """Frames from one pose's number to the next."""
    every = _EVERY.fullmatch(pairing or "")
    return int(every[1]) if every else 1


def whole(values: Array, within: float = 0.0) -> bool:
    return bool((np.abs(values - values.round()) <= within).all())


@attrs.frozen(eq=False)
class Stamps:
    """What a file says about the moments of its poses."""

    found: int
    """How many poses there are."""
    times: Array | None = None
    frames: Array | None = None
    lost: Array | None = None
    """The numbers of frames that are listed beside `frames`, but have no pose."""

    @property
    def count(self) -> int:
        """How many frames are listed."""
        return self.found + (0 if self.lost is None else len(self.lost))

    def evident_pairing(self, video: VideoInfo) -> str | None:
        """The pairing under which the file fits the video's frames, if there is one."""
        if self.count == video.source_frame_count or video.stored_at(self.count) is not None:
            return "span"
        ticks = _ticks(self._values())
        evenly_spaced = ticks is None or ticks[-1] == self.count - 1
        covered = any(_covers(frames, video) for frames in self._readings(video))
        if self.count == video.frame_count and (evenly_spaced or not covered):
            return "per_scored_frame"
        return "stamps" if covered else None

    def placed(self, pairing: str, video: VideoInfo) -> tuple[Array, Array]:
        """The frame of each pose, and the frames that were lost."""
        frames = self._place(pairing, video)
        frames = np.where(np.abs(frames - frames.round()) < 1e-9, frames.round(), frames)
        missing = np.isin(self._values(), [] if self.lost is None else self.lost)
        return frames[~missing], frames[missing]

    def frames_spanned(self, *, keyframes: bool) -> int:
        """The length of the video, where there is none to look at."""
        numbers = self._values() if keyframes else _ticks(self._values())
        return self.count if numbers is None else max(round(numbers[-1]) + 1, self.count)

    def _values(self) -> Array:
        if self.frames is not None:
            return self.frames if self.lost is None else np.union1d(self.frames, self.lost)
        return np.arange(self.found, dtype=float) if self.times is None else self.times

    def _place(self, pairing: str, video: VideoInfo) -> Array:
        values, window = self._values(), video.frame_indices
        index = np.arange(self.count, dtype=float)
        if pairing == "span" and self.count == video.source_frame_count:
            return index
        if pairing == "span" and (stored := video.stored_at(self.count)) is not None:
            return stored
        if pairing in ("span", "span_scored"):
            ends = (
                (0, video.source_frame_count - 1) if pairing == "span" else (window[0], window[-1])
            )
            return np.interp(values, values[[0, -1]], ends)
        if pairing == "stamps":
            readings = list(self._readings(video)) or [index]
            return next((frames for frames in readings if _covers(frames, video)), readings[0])
        if pairing == "per_scored_frame":
            return window.start + window.step * index
        return stride_of(pairing) * (index if self.frames is None else _from_zero(values, video))

    def _readings(self, video: VideoInfo) -> Iterator[Array]:
        """The frames that the stamps may stand for, the likeliest reading first."""
        if self.frames is None and self.times is None:
            return
        values = self._values()
        numbers = _from_zero(values, video) if whole(values) else None
        by_clock = None
        if self.frames is None and video.fps:
            by_clock = _from_zero(values * video.fps, video)
        on_frames = by_clock is not None and whole(by_clock, _ON_A_FRAME)
        # An estimator that was given images stamps them at a rate of its own.
        for frames in (
            numbers,
            by_clock.round() if by_clock is not None and on_frames else None,
            _ticks(values),
            by_clock,
        ):
            if frames is not None:
                yield frames
                if video.first_frame:
                    yield frames + video.first_frame


def _from_zero(frames: Array, video: VideoInfo) -> Array:
    """Numbers that start at 1, or that continue those of a longer recording, start at frame 0."""
    first = frames[0]
    return frames if 1 < first < frames[-1] < video.source_frame_count else frames - first


def _covers(frames: Array, video: VideoInfo) -> bool:
    """Whether poses at these frames reach across the scored ones, give or take their own gaps."""
    gap, window = np.diff(frames).max(initial=0), video.frame_indices
    inside = frames[-1] < video.source_frame_count - 0.5
    return bool(inside and frames[0] - gap <= window[0] and frames[-1] + gap >= window[-1])


def _ticks(stamps: Array) -> Array | None:
    """The stamps counted in the longest period that divides every gap, if there is one."""
    gaps = np.diff(stamps)
    if not len(gaps) or gaps.min() <= 0:
        return None
    exact = (gaps / gaps.min() * parts for parts in range(1, _FINEST_TICK + 1))
    steps = next((steps for steps in exact if whole(steps, _EXACT)), None)
    if steps is None:
        steps = gaps / np.median(gaps[gaps < 1.5 * gaps.min()])
    return np.cumsum([0, *steps.round()]) if whole(steps, _CLOCK_JITTER) else None
