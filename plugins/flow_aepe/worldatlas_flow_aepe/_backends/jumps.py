"""How much of the picture jumps in brightness or colour, once its motion is undone.

Lengths are in pixels of the working size, and colour differences are CIE76's Delta E.
"""

import cv2
import numpy as np

from worldatlas_core import Frame

from .._evidence import Flow
from .fields import Field, blur, in_view, pull, slopes, total, vectors

BLUR = 2.5
"""Pixels. Grain, glitter and moving texture average out over this distance."""
GRADUAL = 15.0
"""Delta E a second. Light and exposure change this fast without being seen to jump."""
FLOW_ERROR = 0.7
"""The share of its length by which a flow may be wrong, as it is in fire and at moving edges.
What that explains is not a jump."""
FULL_JUMP = 8.0
"""Delta E beyond those two, at which a pixel counts in full."""
BROAD = 41
"""Pixels. A flash moves the lightness of so wide an area one way, and redrawn texture does not."""

_TO_DELTA_E = np.diag([100 / 255, 1, 1])


class Jumps:
    """Compares frames with the picture of the last step, and keeps the worst of each step."""

    def __init__(self, picture: Frame, rate: float) -> None:
        self._gradual = GRADUAL / rate
        self._colours = _lab(picture)
        self._last_lengths: Field | None = None
        self._worst: tuple[float, int] | None = None
        self.shares: list[float] = []
        self.frames: list[int] = []
        self.worst_map: Field | None = None
        self._most = -1.0

    def compare(self, frame: int, picture: Frame, backward: Flow, *, is_step: bool) -> Field:
        """Return where it flashed. `backward` leads from it to the picture of the last step."""
        colours, lengths = _lab(picture), blur(np.abs(vectors(backward)), BLUR)
        change = blur(
            (colours - pull(self._colours, backward)) * in_view(backward)[..., None], BLUR
        )
        # Only motion that was under way can excuse a change: across a cut, the flow is wild.
        speed = lengths if self._last_lengths is None else np.minimum(lengths, self._last_lengths)
        across, down = slopes(colours)
        contrast = blur(np.sqrt(total(across**2 + down**2)), BLUR)
        excess = np.sqrt(total(change**2)) - self._gradual - FLOW_ERROR * speed * contrast
        jumped = np.clip(excess / FULL_JUMP, 0, 1)
        share = float(jumped.mean())
        if self._worst is None or share > self._worst[0]:
            self._worst = share, frame
        if share > self._most:
            self._most, self.worst_map = share, jumped
        if is_step:
            self._colours, self._last_lengths = colours, lengths
            self.finish()
        light = np.abs(cv2.blur(change[..., 0], (BROAD, BROAD))) - self._gradual
        flashed = np.minimum(jumped, 2 * light / FULL_JUMP)  # The mean dilutes a smaller flash.
        return np.asarray(flashed.clip(0))

    def finish(self) -> None:
        """End the step, if it has any frames."""
        if self._worst is not None:
            self.shares.append(self._worst[0])
            self.frames.append(self._worst[1])
            self._worst = None


def _lab(picture: Frame) -> Field:
    return cv2.transform(cv2.cvtColor(picture, cv2.COLOR_RGB2Lab).astype(np.float32), _TO_DELTA_E)
