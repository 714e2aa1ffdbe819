"""From a video's flows to evidence, pair by pair. All backends share it."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from worldatlas_core import Frame, Motion, SampleError

from .._evidence import FlowEvidence, Flows
from .fields import Field, join
from .jumps import Jumps
from .morphing import Morphing
from .round_trip import ReducedPair, RoundTrips, reduce_pair

Estimator: TypeAlias = Callable[[Iterator[Frame]], Iterable[Flows | ReducedPair]]
"""Yields the flows of each pair of adjacent frames, at the size of those frames or reduced."""
Size: TypeAlias = tuple[int, int]


def sized(frames: Iterator[Frame], min_side: int) -> tuple[Size, Iterator[Frame]]:
    """The width and height of the frames, and the frames again."""
    first = next(frames)
    height, width = first.shape[:2]
    if min(width, height) < min_side:
        raise SampleError(
            f"The video is too small: its frames are measured at {width}x{height}, "
            f"and this backend needs at least {min_side} pixels on each side"
        )
    return (width, height), chain([first], frames)


def measure(
    frames: Iterator[Frame],
    estimator: Estimator,
    size: Size,
    fps: float | None,
    between: Callable[[Frame, Frame], Flows] | None = None,
) -> FlowEvidence:
    """Reduce each pair's flows to a few numbers as soon as they are made.

    The round trip is in pixels of `size`. Morphing and jumps are judged at the working size, from
    one frame that the sampler takes to the next. Where it leaves frames out, `between` finds the
    flows across them. Without that, the flows of the pairs are joined.
    """
    sampler = Motion.Sampler(fps)
    first = next(frames)
    start = sampler.shrink(first)
    working = start.shape[1], start.shape[0]
    grey = sampler.take(start)
    assert grey is not None
    trips = RoundTrips(max(size) / max(first.shape[:2]))
    morphing, jumps = Morphing(grey, sampler.rate), Jumps(start, sampler.rate)
    pictures: deque[Frame] = deque()

    def noted(frame: Frame) -> Frame:
        pictures.append(sampler.shrink(frame))
        return frame

    since: Flows | None = None
    for index, found in enumerate(estimator(chain([first], map(noted, frames))), 1):
        pair = found if isinstance(found, ReducedPair) else reduce_pair(found, trips.scale, working)
        trips.add(pair)
        picture = pictures.popleft()
        grey = sampler.take(picture)
        there, back = pair.flows
        if since is None:
            since = there, back
        elif between and grey is not None:
            since = between(start, picture)
        else:
            since = join(since[0], there), join(back, since[1])
        jumped = jumps.compare(index, picture, since[1], is_step=grey is not None)
        if grey is not None:
            morphing.step(index, grey, since, jumped)
            start, since = picture, None
    if since and index < sampler.stride:  # The video is shorter than a stride.
        morphing.step(index, sampler.grey(picture), since, jumped)
    morphing.finish()
    jumps.finish()

    return FlowEvidence(
        pair_errors=np.array(trips.errors),
        pair_motions=np.array(trips.motions),
        width=size[0],
        height=size[1],
        worst_error_map=_compact(trips.worst_map),
        morphed_shares=np.array(morphing.shares),
        spans=np.array(morphing.spans, np.int64).reshape(-1, 2),
        morphed_maps=np.array(morphing.maps, np.float16),
        jumped_shares=np.array(jumps.shares),
        jump_frames=np.array(jumps.frames, np.int64),
        jumped_map=_compact(jumps.worst_map),
    )


def _compact(field: Field | None) -> NDArray[Any] | None:
    return None if field is None else field.astype(np.float16)
