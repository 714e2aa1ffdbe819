"""Finds where one picture fades into another. Tracks can outlast that, and join two scenes."""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import pairwise

import attrs
import numpy as np

from .arrays import runs
from .tracks import FEWEST_TRACKS, View

# Both are in standard deviations of the tracks' grey levels, so a change of exposure is none.
_FADING = 0.03
"""A frame. A dissolve of up to 30 frames is faster, and footage seldom is for long."""
_WHOLE_CHANGE = 0.4
"""Over the stretch. Another picture is about 1 away, and a headset's footage reached 0.2."""


def split_at_dissolves(views: Sequence[View]) -> Iterator[tuple[list[View], bool]]:
    """The parts of a shot, each with whether it is a dissolve. Neighbours share a frame."""
    rates = np.array([_fading(views[first : first + 3]) for first in range(len(views) - 2)])
    dissolves = [
        (first, last + 2)
        for first, last in runs(rates > _FADING)
        if rates[first : last + 1].sum() > _WHOLE_CHANGE
    ]
    ends = sorted({0, len(views) - 1}.union(*dissolves))
    for first, last in pairwise(ends):
        opening, closing = (attrs.evolve(views[end], key=True) for end in (first, last))
        yield [opening, *views[first + 1 : last], closing], (first, last) in dissolves


def _fading(three: Sequence[View]) -> float:
    """How fast grey levels change the same way twice running. Noise and flicker turn back."""
    ids = reduce(np.intersect1d, [view.ids for view in three])
    if len(ids) < FEWEST_TRACKS:
        return 0.0
    shades = np.array([v.shades[np.intersect1d(v.ids, ids, True, True)[1]] for v in three])
    shades -= shades.mean(axis=1, keepdims=True)
    shades /= shades.std(axis=1, keepdims=True) + 1  # One grey level keeps a blank frame finite.
    return float(np.sqrt(max(np.median(np.diff(shades, axis=0).prod(axis=0)), 0)))
