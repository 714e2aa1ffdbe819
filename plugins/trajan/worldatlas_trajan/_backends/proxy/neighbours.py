"""Reconstruction of a track from the support tracks around it, as smooth motion.

A target moves as its neighbours do, less their jitter. Jitter that the whole frame shares is put
back where the camera moves fast enough to explain it. Where much jitter is left unexplained the
target is given up, as TRAJAN's decoder gives up a point that it is uncertain of.

Axes: q targets, s support tracks, k neighbours, t frames or steps between frames, c (x, y).
"""

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from ..._protocol import SIZE, Episode, Flags, Floats, Tracks

_BATCH = 32
"""Targets that are worked out together, so that their arrays stay in a CPU's cache."""
_NEIGHBOURS = 12
_NEARNESS = 3.0
"""Pixels. Neighbours that are nearer than this weigh about the same."""
_RIGIDITY = 1.0
"""Square pixels. Holds a local affine fit to a translation where neighbours are nearly in line."""
_SMOOTHING = 1.0
"""Frames: the standard deviation of the blur that separates motion from jitter."""
_BRISK_SPEED = 1.5
"""Pixels a frame. At this speed of the whole frame, half its shake is taken for the camera's."""
_JITTER_LIMITS = np.geomspace(0.3, 6.0, 32)
"""Pixels a frame. Targets take these in turn, so that a score falls gradually."""


def reconstruct(episode: Episode) -> Tracks:
    """Predict the episode's held-out tracks."""
    support = episode.support.until(episode.frame_count)
    support = Tracks(support.positions * SIZE, support.visible)
    frames = episode.queries[:, 0].astype(np.intp)
    anchors = episode.queries[:, 1:] * SIZE

    with ThreadPoolExecutor(1) as helper:
        shake = helper.submit(_shake, support)
        # Points that are out of view are infinitely far from every target.
        places = np.where(support.visible.T, support.positions.T, np.inf).copy()
        batches = (slice(start, start + _BATCH) for start in range(0, len(frames), _BATCH))
        parts = [_follow_neighbours(support, places, frames[b], anchors[b]) for b in batches]
        paths, visible = map(np.concatenate, zip(*parts, strict=True))
        steady, known = _steady_velocity(Tracks(paths, visible))
        terms = _camera_terms(paths, steady)

    velocity = steady + np.einsum("qti,tic->qtc", terms, shake.result())
    jitter = np.sqrt(_squared(np.diff(paths, axis=1) - velocity))[..., None]
    limits = np.resize(_JITTER_LIMITS, len(paths))[:, None, None]
    visible[:, 1:] &= (_local_mean(jitter, known) <= limits)[..., 0]
    travelled = np.pad(velocity.cumsum(axis=1), ((0, 0), (1, 0), (0, 0)))
    positions = travelled + (anchors - travelled[np.arange(len(frames)), frames])[:, None]
    return Tracks(positions / SIZE, visible)


def _follow_neighbours(
    support: Tracks, places: Floats, frames: NDArray[np.intp], anchors: Floats
) -> Tracks:
    """The paths of points at `anchors` on `frames`, if they move with the tracks around them."""
    nearest = _nearest(places[:, frames], anchors)
    positions, visible = support.take(nearest)
    then = nearest, frames[:, None]
    visible &= support.visible[then][..., None]  # Fewer than `_NEIGHBOURS` may have been in view.
    starts = support.positions[then]
    offsets = starts - anchors[:, None]
    weights = np.divide(visible, (_squared(offsets)[..., None] + _NEARNESS**2) ** 2)

    shares = _affine_weights(offsets, weights)
    moves = (positions[..., axis] - starts[..., axis, None] for axis in (0, 1))
    paths = anchors[:, None] + np.dstack([(shares * axis).sum(axis=1) for axis in moves])
    inside = (paths >= 0) & (paths <= SIZE)
    lost = ~(inside[..., 0] & inside[..., 1] & visible.any(axis=1))
    # As for the tracker, a point that has left does not come back.
    since = np.arange(lost.shape[1]) - frames[:, None]
    later = np.logical_or.accumulate(lost & (since >= 0), axis=1)
    earlier = np.logical_or.accumulate((lost & (since <= 0))[:, ::-1], axis=1)[:, ::-1]
    return Tracks(paths, ~(later | earlier))


def _squared(vectors: Floats) -> Floats:
    """Squared lengths. This file takes x and y apart, since NumPy is slow along a short axis."""
    return np.asarray(vectors[..., 0] ** 2 + vectors[..., 1] ** 2)


def _nearest(points: Floats, anchors: Floats) -> NDArray[np.int64]:
    """Which points [c, q, s] are nearest to each anchor. Of equals, the first comes first."""
    (x, y), (anchor_x, anchor_y) = points, anchors.T[..., None]
    squared = (x - anchor_x) ** 2 + (y - anchor_y) ** 2
    # Positive float32 values sort as their bits do. NumPy's stable sort is several times as slow.
    keys = squared.view(np.int32).astype(np.int64) << 32 | np.arange(x.shape[1])
    keys.partition(min(_NEIGHBOURS, x.shape[1]) - 1)
    return np.asarray(np.sort(keys[:, :_NEIGHBOURS]) & 0xFFFFFFFF)


def _affine_weights(offsets: Floats, weights: Floats) -> Floats:
    """Weights [q, k, t] that evaluate, at offset zero, the affine least-squares fit to neighbours.

    Unlike a weighted mean, the fit follows zooms and rotations.
    """
    weights = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-30)

    def mean(values: Floats) -> Floats:
        return np.asarray((weights * values).sum(axis=1, keepdims=True))

    centre_x, centre_y = mean(offsets[..., :1]), mean(offsets[..., 1:])
    x, y = offsets[..., :1] - centre_x, offsets[..., 1:] - centre_y
    xx, xy, yy = mean(x * x) + _RIGIDITY, mean(x * y), mean(y * y) + _RIGIDITY
    lever = (centre_x * (yy * x - xy * y) + centre_y * (xx * y - xy * x)) / (xx * yy - xy * xy)
    return np.asarray(weights * (1 - lever))


def _steady_velocity(tracks: Tracks) -> tuple[Floats, Flags]:
    """Velocity without its jitter, and the steps on which the velocity is known."""
    known = tracks.visible[:, 1:] & tracks.visible[:, :-1]
    return _local_mean(np.diff(tracks.positions, axis=1), known), known


def _local_mean(values: Floats, known: Flags) -> Floats:
    """The mean of the known values around each step."""
    weights = known[..., None].astype(np.float32)
    return np.asarray(_blur(values * weights) / np.maximum(_blur(weights), 1e-12), np.float32)


def _blur(values: Floats) -> Floats:
    """A Gaussian sum along the second axis."""
    reach = int(3 * _SMOOTHING)
    padded = np.pad(values, ((0, 0), (reach, reach), (0, 0)))
    total = np.zeros_like(values)
    for start, lag in enumerate(range(-reach, reach + 1)):
        total += math.exp(-0.5 * (lag / _SMOOTHING) ** 2) * padded[:, start:][:, : values.shape[1]]
    return total


def _shake(support: Tracks) -> Floats:
    """The jitter to allow on each step, as coefficients [t, term, c] of `_camera_terms`."""
    steady, known = _steady_velocity(support)
    jitter = np.diff(support.positions, axis=1) - steady
    terms = _camera_terms(support.positions, steady)
    shared = np.empty((known.shape[1], terms.shape[2], 2))
    for step, points in enumerate(known.T):
        # einsum's own loops, unlike a BLAS, sum in one order whatever the thread count.
        design = terms[points, step].T.astype(np.float64, order="C")
        moments = np.einsum("is,js->ij", design, design) + np.eye(len(design))
        shared[step] = np.linalg.solve(
            moments, np.einsum("is,sc->ic", design, jitter[points, step])
        )
    speed = np.median(np.sqrt(_squared(steady)[known])) if known.any() else 0.0
    return np.asarray(shared * speed**2 / (speed**2 + _BRISK_SPEED**2), np.float32)


def _camera_terms(paths: Floats, steady: Floats) -> Floats:
    """What a camera's jolt does to a point depends on its place and, for depth, its speed."""
    place = paths[:, :-1] * (2 / SIZE) - 1
    x, y = place[..., :1], place[..., 1:]
    return np.concatenate([np.ones_like(x), place, place**2, x * y, steady], axis=2)
