"""Which frames' poses should not be trusted."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .arrays import Floats, Mask, runs
from .causes import Cause
from .tracks import View

_FITS = 2.0  # Pixels of reprojection error.
_LEAST_SUPPORT = 0.15  # The share of the last frame's tracks that arrive here, and fit.
_LOST_MISFIT = 1.5 * _FITS  # Pixels, the median.
_USUAL_SURVIVAL = 0.8  # The quantile of a shot's survivals that its untroubled frames reach.
_SUDDEN_LOSS = 0.5  # Of the usual survival, in two frames running.
_SLOW_LOSS = 0.75  # Of the usual survival,
_SLOW_MISFIT = (0.6 * _FITS, 3)  # with a median error of these pixels, in so many frames,
_ABOVE_USUAL = 1.2  # and this factor over the shot's own, since some videos never fit better.
_OTHER_WAY = 5  # Times the median error: a track that goes another way.
_RIVAL_SHARE = 0.35  # Of such tracks. With more, either part of the picture might be the scene.
_SMOOTHING = 5  # Frames in a running median, so that one bad frame starts no stretch.


def doubtful(views: Sequence[View], errors: Sequence[Floats], pixel: float) -> dict[Cause, Mask]:
    """Judge each view of a shot but the first, from the reprojection errors of its tracks.

    `pixel` is the size of a source pixel, where that is over one working pixel.
    """
    errors = [error / pixel for error in errors[1:]]
    survival = np.array([view.survival for view in views[1:]])
    fitting = np.array([(error < _FITS).sum() for error in errors])
    support = survival * fitting / [max(len(error), 1) for error in errors]
    medians = [float(np.median(error)) if len(error) else np.inf for error in errors]
    misfit = _smooth(np.array(medians))
    rivals = [
        np.mean(error > max(_FITS, _OTHER_WAY * median)) if len(error) else 0
        for error, median in zip(errors, medians, strict=True)
    ]
    lost = (support < _LEAST_SUPPORT) | (misfit > _LOST_MISFIT)
    return {
        Cause.LOST: lost | _melting(survival, misfit),
        Cause.TWO_SCENES: _smooth(np.array(rivals)) > _RIVAL_SHARE,
    }


def _melting(survival: Floats, misfit: Floats) -> Mask:
    """Where tracks end suddenly, or slowly while the rest cease to fit."""
    usual = np.quantile(survival, _USUAL_SURVIVAL)
    error, frames = _SLOW_MISFIT
    error = max(error, _ABOVE_USUAL * float(np.median(misfit)))
    melting = np.zeros(len(survival), bool)
    for first, last in runs(survival < _SUDDEN_LOSS * usual):
        melting[first : last + 1] = last > first
    for first, last in runs(_smooth(survival) < _SLOW_LOSS * usual):
        melting[first : last + 1] |= (misfit[first : last + 1] > error).sum() >= frames
    return melting


def _smooth(values: Floats) -> Floats:
    padded = np.pad(values, _SMOOTHING // 2, "edge")
    smooth: Floats = np.median(sliding_window_view(padded, _SMOOTHING), axis=1)
    return smooth
