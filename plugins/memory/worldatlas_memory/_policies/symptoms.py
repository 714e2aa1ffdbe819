"""The ways in which a picture decays, each measured against the video's opening."""

import attrs
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from worldatlas_core import VideoInfo

from .._evidence import Array, PictureStatistics

_SPAN = 1.0
"""Seconds of the opening, and of the running median. What lasts under half as long is flicker."""
_FAST = 1.0
"""Diagonals a second. A camera this fast smears the picture and outruns the flow, so twice as much
change is free. The addition grows with the square of the mean speed."""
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
    """The change that sound footage shows."""
    halving: float
    """Each further change of this size halves the share that is kept."""

    @property
    def kept(self) -> Array:
        """For each frame: 1 if it is as at the start, falling towards 0."""
        return np.asarray(0.5 ** (np.maximum(self.change - self.free, 0) / self.halving))

    def onset(self, until: int) -> int:
        """The frame at which a flat line, and then a rising one, best fit the change so far.

        `kept` falls later, once the change has passed what is free.
        """
        change = self.change[: until + 1]
        knees = np.unique(np.linspace(-1, until - 1, _ONSETS).astype(int))
        ramps = np.maximum(np.arange(len(change)) - knees[:, None], 0)
        return int(knees[np.argmax(ramps @ change / np.linalg.norm(ramps, axis=1))]) + 1


def symptoms(picture: PictureStatistics, video: VideoInfo) -> list[Symptom]:
    frames = picture.frames
    span = int((frames <= min(_SPAN * video.rate, frames[-1] / 2)).sum())

    def change(values: Array) -> Array:
        # SciPy's median filter takes as long to import as a short clip takes to score.
        windows = sliding_window_view(np.pad(values, span // 2, "edge"), span | 1)
        changes = np.median(windows, axis=1) - np.median(values[:span])
        changes[: (span + 1) // 2] = 0  # Up to the opening's middle, nothing has had time to decay.
        return np.asarray(np.interp(range(video.frame_count), frames, changes))

    # A new place changes the whole frame but no surface. Errors of the flow add up on surfaces but
    # leave the whole frame alone. Decay changes both alike, so the smaller change counts.
    followed = _UNDERSTATED * np.cumsum(
        [np.zeros_like(picture.tones[0]), *picture.tone_steps], axis=0
    )
    both = np.array([[change(tone) for tone in tones.T] for tones in (followed, picture.tones)])
    lightness, contrast, a, b, saturation = np.median([*both, np.zeros_like(both[0])], axis=0)
    speed = picture.shifts.sum() * video.rate / frames[-1]
    found = [
        Symptom("sharpness", change(picture.blur), 0.05, 0.12),  # 2.5 px in 832 add 0.25.
        Symptom("colour", np.hypot(a, b), 8.0, 8.0),  # A camera adjusts its white.
        Symptom("colour", saturation, 0.18, 0.25),  # Twice as strong adds about 0.5.
        Symptom("colour", -saturation, 0.3, 0.4),  # Colours also fade in weaker light.
        Symptom("contrast", np.abs(lightness), 8.0, 15.0),  # A camera adjusts its exposure.
        Symptom("contrast", np.abs(contrast), 7.0, 7.0),
        Symptom("structure", -change(picture.detail), 0.6, 0.4),  # A plainer place may have half.
        Symptom("structure", change(picture.speckle), 0.1, 0.2),  # Shop signs or flowers add 0.1.
    ]
    return [attrs.evolve(one, free=one.free * (1 + (speed / _FAST) ** 2)) for one in found]
