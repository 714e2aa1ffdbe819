"""How much motion is more than an estimator's noise. The benchmark chose these values."""

import attrs

from worldatlas_core import VideoInfo


@attrs.frozen
class Threshold:
    """Motion up to `noise` counts as none, and from `certain` on it counts fully."""

    noise: float
    certain: float

    def confidence(self, motion: float) -> float:
        """Rise smoothly from 0 at `noise` to 1 at `certain`."""
        share = min(max((motion - self.noise) / (self.certain - self.noise), 0.0), 1.0)
        return share * share * (3 - 2 * share)


DISTANCE = Threshold(0.03, 0.15)
"""In MegaSAM's unit."""
ANGLE = Threshold(1.5, 8.0)
"""In degrees."""
FEWEST_TO_TELL_JITTER = 8
"""Poses. With fewer, the steps of a real path are as long as its spread."""


_BRIEF = 1.0
"""Seconds. A shorter clip has no time for a full move, and is judged by its speed."""
_MOST_GAIN = 4.0
"""Beyond this, an estimator's noise would count as motion."""
_FEWEST_TO_TELL_A_PACE = 5
"""Frames. With fewer, jitter can look like a steady move."""


def gain(video: VideoInfo) -> float:
    """By how much the motion in a very short clip is multiplied before it meets a threshold."""
    if video.frame_count < _FEWEST_TO_TELL_A_PACE:
        return 1.0
    return min(max(_BRIEF * video.rate / (video.frame_count - 1), 1.0), _MOST_GAIN)


def stillness(distance: float, angle: float) -> float:
    """Score a camera that should stand still, and drifted this far."""
    return 1 - max(DISTANCE.confidence(distance), ANGLE.confidence(angle))
