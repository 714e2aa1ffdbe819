"""How much a video moves, where it is cut, and where it stops dead."""

import contextlib
import math
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from .._contract.evidence import Motion
from .._contract.samples import Frame
from .._contract.sampling import Sampler
from .._contract.stages import Backend, Context, Kind, WarningCode

_Array: TypeAlias = NDArray[Any]

_LEG = 0.5
"""Seconds. Movement counts as far as it goes the same way in two legs, which jitter does not."""
_SPOT = 6
"""Pixels. Pictures are compared spot by spot."""
_REGION = 5
"""Spots over which movement is pooled, so that boiling cancels and a small thing stays inside."""
_NOISE = 0.1
"""Squared grey levels by which compression changes a spot from one frame to the next."""
_PLAIN = 100.0
"""Squared grey levels. A plainer spot is judged as if it had this much variance."""
_FEW = 2
"""Spots that show whether anything moves: a ball, or one person far from the camera."""
_CLIPPING = 0.1
"""The share of a change of light that passes for a change of shape, since highlights burn out."""
_CHANGE = (0.13, 0.42)
"""Their change of shape in two legs, beside their contrast, between a still and a moving video.
Compression and a slow zoom reach the first, and the ripples of a calm lake the second."""
_SPEED = (0.006, 0.03)
"""The same for a picture that only slides or zooms, in diagonals a second."""
_CUT = 4.0
"""Grey levels. At a cut the flow leaves this much unexplained, beyond twice what it does nearby."""
_STOPPED = 0.1
"""After a stop, the picture changes by less than this share of what it did before."""
_ABRUPT = (0.4, 0.8)
"""Shares of its usual pace that a picture has just before a stop: it comes to rest, it is dead."""

BARELY_MOVES = WarningCode(
    "barely_moves",
    "The picture barely moves.",
    "Watch the video. If a still picture was wanted, set its camera_path to `fixed`.",
)


class CoarseFlow(Backend[Motion]):
    """Takes the optical flow of a small copy, as far as it explains the picture and lasts."""

    name = "coarse_flow"
    version = "4"
    metric = Motion.KIND

    def measure(self, frames: Iterator[Frame], context: Context) -> Motion:
        sampler = Sampler(context.fps)
        fps = sampler.rate * sampler.stride
        steps = sampler.steps(frames)
        leg = _Leg(*next(steps))
        legs, changes, residuals, gap = [], [], [], 1
        for frame, picture in steps:
            gap = frame - leg.last
            change, residual = leg.extend(frame, picture)
            changes += [change / gap] * gap
            residuals += [0.0] * (gap - 1) + [residual]
            if frame - leg.first >= _LEG * fps:
                legs.append(leg.summary())
                leg = _Leg(frame, picture, leg.start)
        if leg.last > leg.first:
            legs.append(leg.summary())
        pairs = sampler.count - 1
        seen = slice(leg.last - 1, min(leg.last + gap - 1, pairs))  # The last frame is held too.
        pace, unexplained = (np.pad(one, (0, pairs - len(one))) for one in (changes, residuals))
        cuts = _cuts(unexplained, min(sampler.stride, pairs), sampler.rate)

        distances, within_shots, across_cuts = np.zeros(pairs), [], [0.0]
        for index, (within, moved, shape) in enumerate(legs):
            near = legs[max(index - 1, 0) : index + 2]
            distances[within] = _sustained(moved, [one[1] for one in near if one[1] is not moved])
            if not cuts[near[0][0].start : within.stop].any():
                within_shots.append(shape)
            elif np.count_nonzero(unexplained[within]) > 1:  # More than the next slide of a show.
                across_cuts.append(shape)
        for values in (pace, distances):
            values[seen] = values[seen.start]
        change, speed = max(within_shots or across_cuts), distances.mean() * fps
        credit = max(_ramp(change, _CHANGE), _ramp(speed, _SPEED))
        return Motion(
            credit * np.maximum(distances, Motion.SLIGHT / fps),
            credit=credit,
            cuts=cuts,
            frozen=credit * _frozen(pace, cuts, sampler.stride, fps),
        )


class _Leg:
    """Adds up the steps of half a second, spot by spot."""

    def __init__(self, frame: int, picture: Frame, earlier: _Array | None = None) -> None:
        """`earlier` is the start of the last leg."""
        self.first = self.last = frame
        self._picture = picture
        self.start = self._end = picture.astype(np.float32)
        self._origin = self.start if earlier is None else earlier
        self._grid = np.dstack(list(np.indices(picture.shape[:2], np.float32))[::-1])
        self._steps: list[_Array] = []

    def extend(self, frame: int, picture: Frame) -> tuple[float, float]:
        """Take a step. Return how much changed in it, and how much the flow left unexplained."""
        import cv2

        flow = Sampler.flow(self._picture, picture)
        before, after = self._end, picture.astype(np.float32)
        followed = _at(after, self._grid + flow, cv2.INTER_LINEAR)
        changed, left = (_compare(before, one)[0] for one in (after, followed))
        self._steps.append(np.dstack([_spots(flow), changed, left]))
        self.last, self._picture, self._end = frame, picture, after
        return float(np.sqrt(changed).mean()), float(np.abs(followed - before).mean())

    def summary(self) -> tuple[slice, _Array, float]:
        """Its pairs of frames, each region's step in diagonals, and its change of shape."""
        import cv2

        x, y, changed, left = np.moveaxis(np.mean(self._steps, axis=0), -1, 0)
        explained = np.clip(2 * (changed - left) / (changed + _NOISE), 0, 1)
        x, y = (cv2.blur(one * explained, (_REGION, _REGION)) for one in (x, y))
        scale = len(self._steps) / (self.last - self.first) / math.hypot(*self._grid.shape[:2])
        return slice(self.first, self.last), (x + 1j * y) * scale, self._shape_change(2 * left)

    def _shape_change(self, grain: _Array) -> float:
        """How much the liveliest spots differ, unless by light, grain, or a slide or zoom."""
        import cv2

        greys = (cv2.cvtColor(one, cv2.COLOR_RGB2GRAY) for one in (self._origin, self._end))
        until = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 1e-5)
        whole: Any = np.eye(2, 3, dtype=np.float32)
        with contextlib.suppress(cv2.error):  # The pictures are flat, or have nothing in common.
            cv2.findTransformECC(next(greys), next(greys), whole, cv2.MOTION_AFFINE, until)
        places = cv2.transform(self._grid, whole)
        aligned = _at(self._end, places, cv2.INTER_CUBIC)
        soft = (cv2.GaussianBlur(one, (3, 3), 0) for one in (self._origin, aligned))
        changed, variance, light = _compare(*soft)
        contrast = changed + variance + _PLAIN
        shares = (changed - grain - _CLIPPING * (light + light.mean())) / contrast
        return math.sqrt(
            np.sort(shares[1:-1, 1:-1].clip(0), axis=None)[-_FEW:].mean()
        )  # At the edge, things slide in and out.


def _ramp(value: float, ends: tuple[float, float]) -> float:
    """From 0 to 1 between the ends, by equal steps for equal ratios."""
    return min(math.log(max(value / ends[0], 1), ends[1] / ends[0]), 1)


def _sustained(moved: _Array, beside: list[_Array]) -> float:
    """The mean length of each region's step, as far as the last or the next leg shares it."""
    lengths = np.abs(moved)
    if beside:
        shared = (np.array(beside) * moved.conj()).real.max(axis=0) / (lengths + 1e-12)
        lengths = shared.clip(0, lengths)
    return float(lengths.mean())


def _cuts(unexplained: _Array, stride: int, rate: float) -> _Array:
    """The pairs of frames in a step that stands out. A flash is two such steps."""
    steps = unexplained[stride - 1 :: stride]
    near = max(round(_LEG * rate), 4)
    around = np.sort(sliding_window_view(np.pad(steps, near), 2 * near + 1))
    cuts = (steps > 2 * around[:, -4] + _CUT).repeat(stride)
    return np.pad(cuts & ~cuts.all(), (0, len(unexplained) - len(cuts)))


def _frozen(pace: _Array, cuts: _Array, stride: int, fps: float) -> _Array:
    """For each pair of frames, from 0 to 1: whether it follows a stop without slowing down."""
    near = 2 * stride  # A jolt or a hold that lasts no longer is neither motion nor a stop.
    pace = np.median(sliding_window_view(np.pad(pace, near, "reflect"), 2 * near + 1), axis=1)
    frozen, before = np.zeros_like(pace), np.pad(pace, (near, 0))[: len(pace)]
    for stop in np.flatnonzero(pace < _STOPPED * before):
        usual = pace[max(stop - round(2 * _LEG * fps), 0) : stop].mean()
        limit = 0 if cuts[stop - near : stop + 1].any() else _STOPPED * before[stop]
        stays = np.logical_and.accumulate(pace[stop:] <= limit)
        abrupt = np.interp(before[stop] / usual, _ABRUPT, (0, 1))
        frozen[stop:] = np.maximum(frozen[stop:], abrupt * stays)
    return frozen


def _compare(first: _Array, second: _Array) -> tuple[_Array, _Array, _Array]:
    """For each spot, in squared grey levels: how its shape differs, its variance, and how its
    light differs. Another exposure leaves the shape as it is."""
    a, b = _spots(first), _spots(second)
    aa, bb = ((_spots(one * one) - mean**2).clip(0) for one, mean in ((first, a), (second, b)))
    shape = 2 * (np.sqrt(aa * bb) - _spots(first * second) + a * b)
    return shape.clip(0).mean(axis=2), aa.mean(axis=2), ((a - b) ** 2).mean(axis=2)


def _spots(image: _Array) -> _Array:
    import cv2

    rows, columns = (side // _SPOT for side in image.shape[:2])
    whole = image[: rows * _SPOT, : columns * _SPOT]
    return cv2.resize(whole, (columns, rows), interpolation=cv2.INTER_AREA)


def _at(image: _Array, places: _Array, method: int) -> _Array:
    import cv2

    return cv2.remap(image, places, None, method, borderMode=cv2.BORDER_REPLICATE)


MOTION = Kind(name=Motion.KIND, evidence=Motion, backends={"embedded": CoarseFlow.name})
