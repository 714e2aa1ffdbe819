"""How much of the picture's detail changes while the flow carries it for up to a second.

Lengths are in pixels of the working size.
"""

from collections import deque

import attrs
import cv2
import numpy as np

from .._evidence import Flow, Flows
from .fields import Field, blur, in_view, pull, slopes, total, vectors

SPAN = 1.0
"""Seconds. From one frame to the next, a slow morph is too small to see."""
MARKS = 4
"""Times in a span at which spans begin and are judged, so that a short shot has some too."""
DETAIL_BLUR = 1.0
"""Pixels. Finer detail is left out, since the flow cannot place it."""
SPOT = 9
"""Pixels in which detail is compared."""
PLAIN = 25.0
"""Squared grey levels. Two spots with this much variance have half the weight of sharp ones."""
CRISP = 3.5
"""Squared pixels: a usual spot's variance over its squared slope. Blur hides change, so a softer
picture's change counts for more. That of fine texture, such as ripples, counts for less."""
STRAIN_BLUR = 2.5
"""Pixels. It removes the detail that only a sharper flow has."""
STRETCH = 0.25
"""Where the flow steadily stretches or shears a spot by this share, half of its change is excused.
Water, fire and what passes a fast camera change in that way."""


@attrs.define(eq=False)
class _Picture:
    """The detail of one frame, and its pixels on their way from there."""

    frame: int
    grey: Field
    moved: Flow
    strain: Field | float = 0.0
    """The sum of the products of each step's strain with the last step's. Steady strain adds up,
    the flow's noise cancels, and a wobble subtracts."""
    jumped: Field | float = 0.0
    """Where the light has flashed. That costs `flicker`, and so is excused here."""
    steps: int = 0


class Morphing:
    """Judges the steps of one video in order, and keeps a number and a map for each span."""

    def __init__(self, grey: Field, rate: float) -> None:
        self._spacing = max(round(SPAN * rate / MARKS), 1)
        self._marks = max(round(SPAN * rate / self._spacing), 1)
        self._length = SPAN * rate
        self._frame, self._grey, self._count = 0, grey, 0
        self._last_strain: Field | None = None
        self._open: deque[_Picture] = deque(maxlen=self._marks)
        self.shares: list[float] = []
        self.spans: list[tuple[int, int]] = []
        self.maps: list[Field] = []
        self._mark()

    def step(self, frame: int, grey: Field, flows: Flows, jumped: Field) -> None:
        forward, backward = flows
        strain = _strain(forward)
        last = np.zeros_like(strain) if self._last_strain is None else self._last_strain
        carried = cv2.merge([forward, total(strain * last), pull(jumped, forward)])
        for start in self._open:
            found = pull(carried, start.moved)
            vectors(start.moved)[...] += found.view(np.complex64)[..., 0]
            start.strain = start.strain + found[..., 2]
            start.jumped = np.maximum(start.jumped, found[..., 3])
            start.steps += 1
        self._frame, self._grey, self._count = frame, grey, self._count + 1
        self._last_strain = -_strain(backward)
        if self._count % self._spacing == 0:
            self._mark()

    def finish(self) -> None:
        if self._count % self._spacing:
            self._mark()

    def _mark(self) -> None:
        detail = blur(
            self._grey.astype(np.float32) - self._grey.mean(dtype=np.float32), DETAIL_BLUR
        )
        for start in self._open:
            self._judge(start, pull(detail, start.moved))
        self._open.append(_Picture(self._frame, detail, np.zeros((*detail.shape, 2), np.float32)))

    def _judge(self, start: _Picture, after: Field) -> None:
        before = start.grey
        detail = _variance(before) + _variance(after)
        weights = in_view(start.moved) * detail / (detail + PLAIN)
        whole = weights.sum() + 1
        a, b = (CRISP * _mean(x * x + y * y) for x, y in map(slopes, (before, after)))
        softness = (weights * detail / (a + b + 1)).sum() / whole
        # The change over the gentler slope says how far the detail is out of place.
        changed = np.minimum(
            softness**2 * _variance(after - before) / (2 * np.minimum(a, b) + 1), 1
        )
        changed *= (1 - start.jumped) / (1 + np.maximum(start.strain * start.steps, 0) / STRETCH**2)
        share = float((changed * weights).sum() / whole)
        # A short span has less time to change.
        self.shares.append(min(share * (self._length / start.steps) ** 0.5, 1))
        self.spans.append((start.frame, self._frame))
        self.maps.append(cv2.pyrDown(cv2.pyrDown((changed * weights).astype(np.float32))))


def _strain(flow: Flow) -> Field:
    return cv2.merge(slopes(blur(flow, STRAIN_BLUR)))


def _mean(field: Field) -> Field:
    return cv2.blur(field, (SPOT, SPOT))


def _variance(grey: Field) -> Field:
    variance = _mean(grey * grey) - _mean(grey) ** 2
    return np.asarray(variance.clip(0))
