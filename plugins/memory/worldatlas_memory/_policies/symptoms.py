"""The ways in which a picture decays, each measured against the video's opening."""

import attrs
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from worldatlas_core import VideoInfo

from .._evidence import Array, PictureStatistics

_SPAN = 1.0
"""Seconds of the opening, and of the running median. What lasts under half as long is flicker."""
_OPENING = 1 / 3
"""The most of a video that is its opening, so that a short one has time to decay."""
_OTHER_SHOT = 3.0
"""A cut may change a symptom this many times as much as is free. A cut to a blank goes further."""
_FAST = 1.0
"""Diagonals a second. A camera this fast smears the picture and outruns the flow, so twice as much
change is free. The addition grows with the square of the mean speed."""
_STEEPNESS = 4
"""The power by which a change costs. The wavering of sound footage then costs almost nothing."""
_UNDERSTATED = 1.25
"""Followed surfaces show about four fifths of a change: the flow explains some of it as motion."""
_ONSETS = 200
"""Frames that are tried as the onset, at most."""


@attrs.frozen(eq=False)
class Symptom:
    """One way to decay."""

    quality: str
    change: Array
    """For each frame, how far it has gone since the opening."""
    free: float
    """The change that sound footage shows. It costs 4%, and twice as much costs half."""

    @property
    def kept(self) -> Array:
        """For each frame: 1 if it is as at the start, falling towards 0."""
        return np.asarray(0.5 ** (np.maximum(self.change / self.free, 0) / 2) ** _STEEPNESS)

    def onset(self, until: int) -> int:
        """The frame at which a flat line, and then a rising one, best fit the change so far.

        `kept` falls later, once the change nears what is free.
        """
        change = self.change[: until + 1]
        knees = np.unique(np.linspace(-1, until - 1, _ONSETS).astype(int))
        ramps = np.maximum(np.arange(len(change)) - knees[:, None], 0)
        return int(knees[np.argmax(ramps @ change / np.linalg.norm(ramps, axis=1))]) + 1


def symptoms(picture: PictureStatistics, video: VideoInfo, cuts: Array) -> list[Symptom]:
    """`cuts` says for each pair of frames whether it is one."""
    frames = picture.frames
    span = int((frames <= min(_SPAN * video.rate, _OPENING * frames[-1])).sum())
    at_cut = np.diff(np.cumsum([0, *cuts])[frames]) > 0
    speed = picture.shifts[~at_cut].sum() * video.rate / frames[-1]
    leeway = 1 + (speed / _FAST) ** 2

    def change(steps: Array, excused: float = np.inf) -> Array:
        """Leaving out cuts may only lessen it: a flash that dies away slowly has only one."""
        within_shots = steps - at_cut * steps.clip(-excused, excused)
        return _smaller(since_opening(steps), since_opening(within_shots))

    def since_opening(steps: Array) -> Array:
        values = np.cumsum([0, *steps])
        # SciPy's median filter takes as long to import as a short clip takes to score.
        windows = sliding_window_view(np.pad(values, span // 2, "edge"), span | 1)
        changes = np.median(windows, axis=1) - np.median(values[:span])
        changes[: (span + 1) // 2] = 0  # Up to the opening's middle, nothing has had time to decay.
        return np.asarray(np.interp(range(video.frame_count), frames, changes))

    def rise(quality: str, values: Array, free: float) -> Symptom:
        return Symptom(quality, change(np.diff(values), _OTHER_SHOT * free), free)

    # A new place changes the whole frame but no surface. Errors of the flow add up on surfaces but
    # leave the whole frame alone. Decay changes both alike, so the smaller change counts.
    followed, whole = _UNDERSTATED * picture.tone_steps, np.diff(picture.tones, axis=0)
    lightness, contrast, a, b, saturation, burnt = (
        _smaller(change(one), change(other)) for one, other in zip(followed.T, whole.T, strict=True)
    )
    found = [
        rise("sharpness", -picture.sharpness, 0.075),  # A blur of 2.5 px in 832 takes 0.2.
        Symptom("colour", np.hypot(a, b), 10.0),  # A camera adjusts its white, and the sun sets.
        Symptom("colour", saturation, 0.2),  # Twice as strong adds about 0.5.
        Symptom("colour", -saturation, 0.35),  # Colours also fade in weaker light.
        Symptom("contrast", np.abs(lightness), 10.0),  # A camera adjusts its exposure.
        Symptom("contrast", np.abs(contrast), 7.0),
        Symptom("contrast", burnt, 0.15),  # A brighter sky burns out as much.
        rise("structure", -picture.detail, 0.5),  # A plainer place may have 40% less.
        rise("structure", picture.speckle, 0.15),  # Shop signs or flowers add 0.1.
    ]
    return [attrs.evolve(one, free=one.free * leeway) for one in found]


def _smaller(one: Array, other: Array) -> Array:
    """Whichever is nearer to 0, or 0 where their signs differ."""
    return np.asarray(np.clip(one, np.minimum(other, 0), np.maximum(other, 0)))
