"""The amount of motion, which stands beside every score that stillness flatters."""

import math
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._contract.evidence import Motion
from .._contract.samples import Frame
from .._contract.sampling import Sampler
from .._contract.stages import Backend, Context, Kind, WarningCode

_Array: TypeAlias = NDArray[Any]

_SPAN = 1.0
"""Seconds over which movement must add up."""
_FAR = 0.05
"""Share of the diagonal. A span ends once the mean pixel has gone this far, before it is lost."""
_HELD = 0.1
"""In a held frame, no pixel goes further than this share of its span's speed."""
_PAUSE = 0.25
"""Seconds. Frames that are held for longer are a pause, and not a lower frame rate."""
_FASTEST = 0.01
"""The share of the picture that is averaged: one person before a fixed camera."""
_CREEP = (0.013, 0.018)
"""Share of the diagonal a second. A slower zoom or pan of the whole picture is not motion, and a
faster one counts in full. A still that is zoomed by 0.08% in each of 30 frames reaches 0.012."""
_ADDS_UP = 2.0
"""A spot must change this many times as much in a span as in one step that is followed by the
flow. Grain changes as much in either."""
_VISIBLE = 2.0
"""Squared grey levels. Where a spot changes less, the flow is guessing."""
_RESAMPLING = 0.01
"""The share of a spot's own variance that shifting it by part of a pixel changes."""
_SPOT = 9
"""Pixels over which those variances are taken."""

BARELY_MOVES = WarningCode(
    "barely_moves",
    "The picture barely moves.",
    "Watch the video. If a still picture was wanted, set its camera_path to `fixed`.",
)


class CoarseFlow(Backend[Motion]):
    """Follows each pixel of a small copy for a second, and sees how far it gets."""

    name = "coarse_flow"
    version = "2"
    metric = Motion.KIND

    def measure(self, frames: Iterator[Frame], context: Context) -> Motion:
        import cv2

        flow: Any = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        flow.setFinestScale(0)  # Any coarser, and an object of 2% of the picture is missed.
        flow.setPatchStride(6)
        flow.setGradientDescentIterations(8)
        sampler = Sampler(context.fps)
        length = max(round(_SPAN * sampler.rate), 1)
        span = _Span(sampler.grey(next(frames)), sampler.rate)
        speeds: list[float] = []
        peaks: list[float] = []
        for pairs, frame in enumerate(frames, start=1):
            if pairs % sampler.stride:
                continue
            picture = sampler.grey(frame)
            peaks.append(span.extend(picture, flow.calc(span.end, picture, None)))
            if span.count == length or span.mean_distance() > _FAR:
                speeds += [span.speed()] * span.count
                span = _Span(picture, sampler.rate)
        if not peaks:  # The video is shorter than a stride.
            picture = sampler.grey(frame)
            span.extend(picture, flow.calc(span.end, picture, None))
            return Motion(np.full(pairs, span.speed() / pairs))
        if speeds and span.count < length / 2:  # The rest is too short for gentle motion to show.
            speeds += speeds[-1:] * span.count
        else:
            speeds += [span.speed()] * span.count
        stirs = np.array(peaks) > _HELD * np.array(speeds)
        near = round(_PAUSE / 2 * sampler.rate)
        stirs_near = np.convolve(np.pad(stirs, near), np.ones(2 * near + 1), "valid") > 0
        steps = stirs_near * np.array(speeds) / sampler.stride
        return Motion(steps[np.minimum(np.arange(pairs) // sampler.stride, len(steps) - 1)])


class _Span:
    """Where the pixels of one picture go. Distances are shares of the diagonal."""

    def __init__(self, start: _Array, rate: float) -> None:
        self.count, self._rate = 0, rate
        self._start = self._before_end = self.end = start
        self._diagonal = math.hypot(*start.shape)
        self._grid = self._places = np.dstack(list(np.indices(start.shape, np.float32))[::-1])
        self._last_flow = np.zeros_like(self._grid)

    def extend(self, picture: _Array, flow: _Array) -> float:
        """Go one step further, and return the longest distance in it."""
        self.count += 1
        self._places = self._places + _at(flow, self._places)
        self._before_end, self.end, self._last_flow = self.end, picture, flow
        return float(_lengths(flow).max()) / self._diagonal

    def mean_distance(self) -> float:
        return float(_lengths(self._places - self._grid).mean()) / self._diagonal

    def speed(self) -> float:
        """The mean step of the fastest pixels whose change is neither creep nor grain."""
        crept = self._grid + self._creep(self.count / self._rate)
        change = _change(self._start, self.end, crept)
        noise = _change(self._before_end, self.end, self._grid + self._last_flow)
        floor = _VISIBLE + _RESAMPLING * _variance(self._start.astype(np.float32))
        adds_up = change > _ADDS_UP * (noise + np.median(noise[::4, ::4])) + floor
        # What creeps in or out at the edge is a change too, so the edge is left out.
        moved = (self._places - self._grid) * adds_up[..., None]
        return self._fastest(moved[_SPOT:-_SPOT, _SPOT:-_SPOT]) / self.count

    def _creep(self, seconds: float) -> _Array | float:
        """The displacement of the picture as a whole, if it is too slow to count."""
        import cv2

        if self.mean_distance() > _CREEP[1] * seconds:
            return 0.0
        until = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 1e-5)
        affine: Any = np.eye(2, 3, dtype=np.float32)
        try:
            cv2.findTransformECC(self._start, self.end, affine, cv2.MOTION_AFFINE, until)
        except cv2.error:  # The pictures are flat, or have nothing in common.
            return 0.0
        whole: _Array = cv2.transform(self._grid, affine) - self._grid
        return whole * float(np.interp(self._fastest(whole) / seconds, _CREEP, (1, 0)))

    def _fastest(self, displacements: _Array) -> float:
        lengths = np.sort(_lengths(displacements), axis=None)
        return float(lengths[-round(_FASTEST * lengths.size) :].mean()) / self._diagonal


def _change(first: _Array, last: _Array, places: _Array) -> _Array:
    """The local variance of `last`, read at `places`, less `first`. Exposure does not count."""
    import cv2

    first, last = (cv2.blur(image.astype(np.float32), (3, 3)) for image in (first, last))
    last = _at(last, places)
    return _variance(last * (first.std() / (last.std() + 1e-3)) - first)


def _variance(image: _Array) -> _Array:
    import cv2

    spot = _SPOT, _SPOT
    return np.asarray(cv2.blur(image * image, spot) - cv2.blur(image, spot) ** 2)


def _at(image: _Array, places: _Array) -> _Array:
    import cv2

    return cv2.remap(image, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _lengths(vectors: _Array) -> _Array:
    return np.asarray(np.abs(vectors.view(np.complex64)[..., 0]))


MOTION = Kind(name=Motion.KIND, evidence=Motion, backends={"embedded": CoarseFlow.name})
