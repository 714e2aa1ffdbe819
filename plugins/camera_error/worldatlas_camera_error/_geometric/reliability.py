"""Which frames' poses should not be trusted."""

from collections.abc import Sequence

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
    misfit = _smooth(np.array([np.median(error) if len(error) else np.inf for error in errors]))
    # Fast motion loses tracks too, but those that it leaves fit a rigid scene.
    dissolving = (_smooth(survival) < 0.75 * np.quantile(survival, 0.8)) & (misfit > _FITS / 2)
    # What outlasts a cut is an overlay, and does not move.
    cut = [
        view.survival < 0.4 and (lengths(np.subtract(*before.shared(view)[1:])) < 1).mean() > 0.5
        for before, view in zip(views, views[1:], strict=False)
    ]
    verdicts: Mask = (fitting < FEWEST_TRACKS) | (support < 0.15) | (misfit > 1.5 * _FITS)
    return verdicts | dissolving | cut


def runs(chosen: Mask) -> list[list[int]]:
    """The first and last index of each run of chosen frames."""
    edges = np.flatnonzero(np.diff(chosen, prepend=False, append=False)).reshape(-1, 2)
    return [[int(first), int(stop) - 1] for first, stop in edges]


def _smooth(values: Floats) -> Floats:
    smooth: Floats = np.median(sliding_window_view(np.pad(values, 2, "edge"), 5), axis=1)
    return smooth
