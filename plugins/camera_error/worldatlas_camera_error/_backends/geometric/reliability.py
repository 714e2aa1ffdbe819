"""Which frames' poses should not be trusted."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .arrays import Floats, Mask, lengths
from .tracks import FEWEST_TRACKS, View

_FITS = 2.0  # Pixels of reprojection error.


def doubtful(views: Sequence[View], errors: Sequence[Floats]) -> Mask:
    """Judge each view of a shot but the first, from the reprojection errors of its tracks."""
    survival = np.array([view.survival for view in views[1:]])
    fitting = np.array([(error < _FITS).sum() for error in errors])
    support = survival * fitting / [max(len(error), 1) for error in errors]
    medians = [float(np.median(error)) if len(error) else np.inf for error in errors]
    misfit = _smooth(np.array(medians))
    # Fast motion loses tracks too, but then those that are left are fast and fit a rigid scene.
    usual = np.quantile(survival, 0.8)
    speeds = np.array([_speed(*pair) for pair in pairwise(views)])
    dissolving = np.zeros(len(survival), bool)
    for first, last in runs((survival < 0.5 * usual) & (speeds < 1.2 * np.median(speeds) + 1)):
        dissolving[first : last + 1] = last > first
    for first, last in runs(_smooth(survival) < 0.75 * usual):
        dissolving[first : last + 1] |= (misfit[first : last + 1] > 0.6 * _FITS).sum() >= 3
    # When a large part of the picture moves another way, either part might be the scene.
    rivals = [
        np.mean(error > max(_FITS, 5 * median)) if len(error) else 1
        for error, median in zip(errors, medians, strict=True)
    ]
    lost = (fitting < 2.5 * FEWEST_TRACKS) | (support < 0.15) | (misfit > 1.5 * _FITS)
    verdicts: Mask = lost | dissolving | (_smooth(np.array(rivals)) > 0.35)
    return verdicts


def runs(chosen: Mask) -> list[list[int]]:
    """The first and last index of each run of chosen frames."""
    edges = np.flatnonzero(np.diff(chosen, prepend=False, append=False)).reshape(-1, 2)
    return [[int(first), int(stop) - 1] for first, stop in edges]


def _speed(view: View, later: View) -> float:
    _, before, after = view.shared(later)
    return float(np.quantile(lengths(after - before), 0.75))


def _smooth(values: Floats) -> Floats:
    smooth: Floats = np.median(sliding_window_view(np.pad(values, 2, "edge"), 5), axis=1)
    return smooth
