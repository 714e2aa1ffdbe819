"""What else the camera may have done where its path is in doubt.

A policy scores these paths too, and gives no score if they disagree with the estimate.
"""

import itertools
from collections.abc import Iterator, Mapping

import numpy as np
from scipy.spatial.transform import Rotation

from .arrays import Floats, Mask, runs
from .causes import Cause

_MISSED = 4.0  # Under a wide sky, a quarter of the rendered translation was found.
# What the lengths of the first and the last doubted step may be multiplied by.
_LENGTHS: dict[Cause, list[tuple[float, float]]] = {
    Cause.ZOOM: [(0, 0)],
    Cause.SUBJECT: [(0, 0)],
    Cause.SKY: [(_MISSED, _MISSED)],
    Cause.SCALE: [(1, 1 / _MISSED), (1 / _MISSED, 1)],
}
_NEIGHBOURS = 4  # Steps whose mean is carried across a gap. Generated motion pulses every four.
_ANY_MOVE = np.vstack([np.eye(6), -np.eye(6)]) / 2  # A clear move, in radians and MegaSAM's unit.


def other_paths(poses: Floats, doubts: Mapping[Cause, Mask]) -> list[Floats]:
    """Each N x 4 x 4, and none if nothing is in doubt. `doubts` marks the frames of each cause."""
    if not any(frames.any() for frames in doubts.values()):
        return []
    relative = np.linalg.inv(poses[:-1]) @ poses[1:]
    steps = np.hstack([Rotation.from_matrix(relative[:, :3, :3]).as_rotvec(), relative[:, :3, 3]])
    untracked = (doubts[Cause.LOST] | doubts[Cause.DISSOLVE])[1:]
    # If the wrong part of the picture was followed, the steps around say nothing either.
    unknown = doubts[Cause.TWO_SCENES][1:]
    others: list[Floats] = []
    if untracked.any():
        others += _across_gaps(steps, untracked)
    if unknown.any():
        others += [np.where(unknown[:, None], move / len(steps), steps) for move in _ANY_MOVE]
    for cause, factors in _LENGTHS.items():
        chosen = doubts[cause][1:]
        for first, last in factors if chosen.any() else ():
            others.append(steps.copy())
            others[-1][chosen, 3:] *= np.linspace(first, last, chosen.sum())[:, None]
    return [_path(other) for other in others]


def _across_gaps(steps: Floats, untracked: Mask) -> Iterator[Floats]:
    """The camera goes on as it did before each gap, or as it does after it."""
    trusted = np.flatnonzero(~untracked)
    for side in (0, 1):
        other = steps.copy()
        for first, last in runs(untracked):
            around = trusted[trusted < first][-_NEIGHBOURS:], trusted[trusted > last][:_NEIGHBOURS]
            beside = around[side] if len(around[side]) else around[1 - side]
            other[first : last + 1] = steps[beside].mean(axis=0)
        yield other


def _path(steps: Floats) -> Floats:
    relative = np.tile(np.eye(4), (len(steps), 1, 1))
    relative[:, :3, :3] = Rotation.from_rotvec(steps[:, :3]).as_matrix()
    relative[:, :3, 3] = steps[:, 3:]
    return np.array(list(itertools.accumulate(relative, np.matmul, initial=np.eye(4))))
