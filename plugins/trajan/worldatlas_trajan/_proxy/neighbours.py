"""Reconstruction of a track from the support tracks around it, as smooth motion.

Axes: q targets, k neighbours, t frames.
"""

import numpy as np
from numpy.typing import NDArray

from .._protocol import SIZE, Episode, Flags, Floats, Tracks

_NEIGHBOURS = 12
_NEARNESS = 3.0
_SAME_MOTION = 0.25
_RIGIDITY = 4.0
_SMOOTHING = 1.5


def reconstruct(episode: Episode) -> Tracks:
    """Predict the episode's held-out tracks."""
    support = episode.support.until(episode.frame_count)
    support = Tracks(support.positions * SIZE, support.visible)
    frames = episode.queries[:, 0].astype(np.intp)
    anchors = episode.queries[:, 1:] * SIZE
    positions = np.empty((len(frames), episode.frame_count, 2), np.float32)
    visible = np.empty(positions.shape[:2], bool)
    for frame in np.unique(frames):
        targets = frames == frame
        moves, visible[targets] = _interpolate(support, frame, anchors[targets])
        moves = _smooth(moves, visible[targets])
        positions[targets] = anchors[targets, None] + moves - moves[:, frame, None]
    visible &= ((positions >= 0) & (positions <= SIZE)).all(axis=2)
    return Tracks(positions / SIZE, visible)


def _interpolate(support: Tracks, frame: int, anchors: Floats) -> tuple[Floats, Flags]:
    """How points at `anchors` on `frame` move, if they do as their neighbours do."""
    candidates = np.flatnonzero(support.visible[:, frame])
    shape = len(anchors), support.visible.shape[1]
    if not len(candidates):
        return np.zeros((*shape, 2), np.float32), np.ones(shape, bool)
    squared = np.square(support.positions[candidates, frame] - anchors[:, None]).sum(axis=2)
    nearest = np.argsort(squared, axis=1, kind="stable")[:, :_NEIGHBOURS]
    positions, visible = support.take(candidates[nearest])
    moves = positions - positions[:, :, frame, None]
    offsets = positions[:, :, frame] - anchors[:, None]

    weights = 1 / (np.square(offsets).sum(axis=2) + _NEARNESS**2) ** 2
    weights *= _moves_with_nearest(moves, visible)
    seen = weights[..., None] * visible
    inside = ((positions >= 0) & (positions <= SIZE)).all(axis=3)
    votes = (weights[..., None] * _stayed(visible, inside, frame)).sum(axis=1)
    predicted = (seen.sum(axis=1) > 0.5 * votes) & (seen.sum(axis=1) > 0)
    return _affine_fit(offsets, moves, seen), predicted


def _stayed(visible, inside, frame):
    left = ~inside
    left[..., frame:] = np.logical_or.accumulate(left[..., frame:], axis=-1)
    left[..., frame::-1] = np.logical_or.accumulate(left[..., frame::-1], axis=-1)
    return ~left


def _moves_with_nearest(moves: Floats, visible: Flags) -> Floats:
    """Near 1 for neighbours on the same object as the nearest one, near 0 for the others."""
    steps = np.diff(moves, axis=2)
    known = visible[..., 1:] & visible[..., :-1]
    shared = known & known[:, :1]
    gaps = np.linalg.norm(steps - steps[:, :1], axis=3)
    gap = (gaps * shared).sum(axis=2) / np.maximum(shared.sum(axis=2), 1)
    return (1 / (1 + (gap / _SAME_MOTION) ** 4)).astype(np.float32)


def _affine_fit(offsets: Floats, moves: Floats, weights: Floats) -> Floats:
    """The move at offset zero of the affine map that best fits the neighbours on each frame."""
    weights = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-30)
    x, y = offsets[..., 0, None], offsets[..., 1, None]
    mean_x, mean_y = ((weights * value).sum(axis=1, keepdims=True) for value in (x, y))
    x, y = x - mean_x, y - mean_y
    xx, xy, yy = ((weights * value).sum(axis=1, keepdims=True) for value in (x * x, x * y, y * y))
    xx, yy = xx + _RIGIDITY, yy + _RIGIDITY
    lever = (mean_x * (yy * x - xy * y) + mean_y * (xx * y - xy * x)) / (xx * yy - xy * xy)
    return ((weights * (1 - lever))[..., None] * moves).sum(axis=1)


def _smooth(moves: Floats, visible: Flags) -> Floats:
    """Blur the velocity over time, which keeps steady motion and removes jitter."""
    known = (visible[:, 1:] & visible[:, :-1])[..., None].astype(np.float32)
    velocity = _blur(np.diff(moves, axis=1) * known) / np.maximum(_blur(known), 1e-12)
    return np.pad(velocity.cumsum(axis=1), ((0, 0), (1, 0), (0, 0)))


def _blur(values):
    reach = int(3 * _SMOOTHING)
    padded = np.pad(values, ((0, 0), (reach, reach), (0, 0)))
    return sum(
        np.float32(np.exp(-0.5 * ((s - reach) / _SMOOTHING) ** 2))
        * padded[:, s : s + values.shape[1]]
        for s in range(2 * reach + 1)
    )
