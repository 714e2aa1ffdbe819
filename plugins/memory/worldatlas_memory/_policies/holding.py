"""How well each quality of the picture holds, frame by frame, against the video's opening."""

import attrs
import numpy as np

from .._evidence import TONES, Appearance, Array

_OPENING = 0.05
"""The share of the frames that the rest are compared with."""
_WINDOW = 0.15
"""The share of the frames over which a median is taken, so that a passer-by does not count."""
_MOST_FRAMES = 31
"""The longest that either may be: one or two seconds."""


@attrs.frozen
class _Tolerance:
    free: float
    """The change that sound footage shows."""
    halving: float
    """Each further change of this size halves the hold."""

    def hold(self, change: Array) -> Array:
        return np.asarray(0.5 ** (np.maximum(change - self.free, 0) / self.halving))


_SHARPNESS = _Tolerance(0.12, 0.3)
"""Natural logarithms. A blur of two pixels in 832 takes off about 0.5."""
_CHURN = _Tolerance(0.08, 0.2)
"""Shares of the picture. A quick turn or a large moving subject adds about 0.1."""
_TONES = {
    "brightness": _Tolerance(0.3, 0.7),  # Natural logarithms. A camera adjusts its exposure.
    "contrast": _Tolerance(0.2, 0.35),
    "saturation": _Tolerance(0.15, 0.3),  # Colours that are twice as strong add about 0.6.
    "red": _Tolerance(6.0, 15.0),  # Grey levels. A camera adjusts its white.
    "blue": _Tolerance(6.0, 15.0),
}


def holds(appearance: Appearance) -> dict[str, Array]:
    """For each quality, a value for each frame: 1 if it is as at the start, falling towards 0."""
    blank = appearance.blank
    start = int(blank.argmin())

    def change(values: Array) -> Array:
        opening = values[start : start + _frames(_OPENING, len(values))]
        return np.asarray(_steady(values) - np.median(opening))

    followed = np.cumsum([np.zeros(len(TONES)), *np.nan_to_num(appearance.tone_steps)], axis=0)
    tones = {}
    for name, surfaces, whole in zip(TONES, followed.T, appearance.tones.T, strict=True):
        # A new place changes the whole frame but no surface. Errors of following add up on
        # surfaces but leave the whole frame alone. Decay changes both, in the same direction.
        tolerance, along = _TONES[name], change(surfaces)
        confirmed = np.sign(along) * change(whole) + tolerance.free
        tones[name] = tolerance.hold(np.minimum(np.abs(along), confirmed))
    shown = 1 - _steady(blank.astype(float))
    return {
        "sharpness": _SHARPNESS.hold(-change(appearance.sharpness)),
        "colour": np.min([tones["saturation"], tones["red"], tones["blue"]], axis=0),
        "contrast": np.minimum(tones["brightness"], tones["contrast"]) * shown,
        "structure": _CHURN.hold(change(np.append(appearance.churn, appearance.churn[-1]))),
    }


def _frames(share: float, count: int) -> int:
    """An odd number, and at least 3, so that no single frame decides."""
    return min(max(round(share * count), 3), _MOST_FRAMES) | 1


def _steady(values: Array) -> Array:
    from scipy.ndimage import median_filter

    return np.asarray(median_filter(values, min(_frames(_WINDOW, len(values)), len(values))))
