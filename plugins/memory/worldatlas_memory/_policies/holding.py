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
_SMEAR, _MOST_SMEAR = 12.0, 0.25
"""Sharpness that a real camera loses for each diagonal a frame by which it speeds up; the limit."""
_FOLLOWING_ERROR = 0.001
"""How much saturation a followed surface may gain in a frame through errors alone."""
_ONSETS = 200
"""Frames that are tried as the onset, at most."""


@attrs.frozen
class _Tolerance:
    quality: str
    free: float
    """The change that sound footage shows."""
    halving: float
    """Each further change of this size halves the hold."""


_TOLERANCES = {
    # Natural logarithms, unless another unit is named.
    "blur": _Tolerance("sharpness", 0.12, 0.3),  # Two pixels in 832 add about 0.5.
    "stronger colours": _Tolerance("colour", 0.12, 0.25),  # Twice as strong adds about 0.6.
    "fading colours": _Tolerance("colour", 0.3, 0.4),  # They also fade in other light.
    "red": _Tolerance("colour", 6.0, 15.0),  # Grey levels. A camera adjusts its white.
    "blue": _Tolerance("colour", 6.0, 15.0),
    "brightness": _Tolerance("contrast", 0.3, 0.7),  # A camera adjusts its exposure.
    "contrast": _Tolerance("contrast", 0.25, 0.35),
    "blank": _Tolerance("contrast", 0.0, 1e-3),  # 0 or 1, and nothing holds at 1.
    "churn": _Tolerance("structure", 0.08, 0.2),  # Shares of the picture. A quick turn adds 0.1.
    "grain": _Tolerance("structure", 1.0, 2.0),  # Grey levels. Noise of 30 adds about 3.5.
}


@attrs.frozen(eq=False)
class Symptom:
    """One way to decay."""

    tolerance: _Tolerance
    change: Array
    """For each frame, how far it has gone since the opening."""

    @property
    def hold(self) -> Array:
        """For each frame: 1 if it is as at the start, falling towards 0."""
        excess = np.maximum(self.change - self.tolerance.free, 0)
        return np.asarray(0.5 ** (excess / self.tolerance.halving))

    def onset(self, until: int) -> int:
        """The frame at which a flat line, and then a rising one, best fit the change so far.

        The hold itself falls later, once the change has passed what is tolerated.
        """
        change = self.change[: until + 1]
        knees = np.unique(np.linspace(-1, until - 1, _ONSETS).astype(int))
        ramps = np.maximum(np.arange(len(change)) - knees[:, None], 0)
        return int(knees[np.argmax(ramps @ change / np.linalg.norm(ramps, axis=1))]) + 1


def symptoms(appearance: Appearance) -> list[Symptom]:
    count, start = len(appearance.blank), int(appearance.blank.argmin())

    def change(values: Array) -> Array:
        values = np.append(values, values[-1])[:count]  # A step counts for its first frame.
        opening = values[start : start + _frames(_OPENING, count)]
        return np.asarray(_steady(values) - np.median(opening))

    followed = np.cumsum([np.zeros(len(TONES)), *np.nan_to_num(appearance.tone_steps)], axis=0)
    along = {name: change(values) for name, values in zip(TONES, followed.T, strict=True)}
    whole = {name: change(values) for name, values in zip(TONES, appearance.tones.T, strict=True)}

    def agreed(tone: str, symptom: str, sign: float | Array) -> Array:
        # A new place changes the whole frame but no surface. Errors of following add up on
        # surfaces but leave the whole frame alone. Decay changes both, in the same direction.
        slack = _TOLERANCES[symptom].free / 2
        return np.asarray(np.minimum(sign * along[tone], sign * whole[tone] + slack))

    smear = np.clip(_SMEAR * change(appearance.speeds), 0, _MOST_SMEAR)
    # A duller place can hide growing colours from the whole frame.
    beyond_error = along["saturation"] - _FOLLOWING_ERROR * np.arange(count)
    changes = {
        "blur": -change(appearance.sharpness) - smear,
        "stronger colours": np.maximum(agreed("saturation", "stronger colours", 1), beyond_error),
        "fading colours": agreed("saturation", "fading colours", -1),
        "blank": _steady(appearance.blank.astype(float)),
        "churn": change(appearance.churn),
        "grain": change(appearance.grain),
    }
    for tone in ("red", "blue", "brightness", "contrast"):
        changes[tone] = agreed(tone, tone, np.sign(along[tone]))
    return [Symptom(tolerance, changes[name]) for name, tolerance in _TOLERANCES.items()]


def _frames(share: float, count: int) -> int:
    """An odd number, and at least 3, so that no single frame decides."""
    return min(max(round(share * count), 3), _MOST_FRAMES) | 1


def _steady(values: Array) -> Array:
    from scipy.ndimage import median_filter

    return np.asarray(median_filter(values, min(_frames(_WINDOW, len(values)), len(values))))
