"""How much of the picture's detail changes while the flow carries it for a second.

Lengths are in pixels of the working size.
"""

from collections import deque

import attrs
import cv2
import numpy as np

from .._evidence import Flow, Flows
from .fields import Field, blur, in_view, pull, slopes, total

SPAN = 1.0
"""Seconds. From one frame to the next, a slow morph is too small to see."""
SPANS = 4
"""Spans that overlap at any time."""
DETAIL_BLUR = 1.0
"""Pixels. Finer detail is left out, so that blurring a video hides nothing."""
SPOT = (9, 9)
"""Pixels in which detail is compared."""
FAINT = 1.0
"""Squared grey levels: the variance that compression adds to two spots."""
PLAIN = 25.0
"""Squared grey levels. Two spots with this much variance have half the weight of sharp ones."""
STRAIN_BLUR = 2.5
"""Pixels. It removes the detail that only a sharper flow has."""
STRETCH = 0.25
"""Where the flow steadily stretches or shears a spot by this share, half of its change is excused.
Water, fire and what passes a fast camera change in that way."""


@attrs.define(eq=False)
class _Span:
    """The pixels of one picture on their way."""

    frame: int
    grey: Field
    moved: Flow
    strain: Field | float = 0.0
    """The sum of the products of each step's strain with the last step's. Steady strain adds up,
    the flow's noise cancels, and a wobble subtracts."""
    steps: int = 0


class Morphing:
    """Judges the steps of one video in order, and keeps a number for each span."""

    def __init__(self, grey: Field, rate: float) -> None:
        self._length = max(round(SPAN * rate), 1)
        self._spacing = max(round(self._length / SPANS), 1)
        self._frame, self._grey, self._count = 0, _detail(grey), 0
        self._last_strain: Field | None = None
        self._open: deque[_Span] = deque()
        self.shares: list[float] = []
        self.spans: list[tuple[int, int]] = []
        self.worst_map: Field | None = None

    def step(self, frame: int, grey: Field, flows: Flows) -> None:
        forward, backward = flows
        if self._count % self._spacing == 0:
            self._open.append(_Span(self._frame, self._grey, np.zeros_like(forward)))
        strain = _strain(forward)
        # The first step has no last one. Its own strain would excuse a cut.
        last = np.zeros_like(strain) if self._last_strain is None else self._last_strain
        carried = np.dstack([forward, total(strain * last)])
        for span in self._open:
            found = pull(carried, span.moved)
            span.moved = span.moved + found[..., :2]
            span.strain = span.strain + found[..., 2]
            span.steps += 1
        self._frame, self._grey, self._count = frame, _detail(grey), self._count + 1
        self._last_strain = -_strain(backward)
        if self._open[0].steps == self._length:
            self._judge(self._open.popleft())

    def finish(self) -> None:
        """Judge the last steps, if no whole span ended with them."""
        if self._open and not (self.spans and self.spans[-1][1] == self._frame):
            self._judge(self._open[0])

    def _judge(self, span: _Span) -> None:
        before, after = span.grey, pull(self._grey, span.moved)
        detail = _variance(before) + _variance(after)
        changed = np.clip(_variance(after - before) / (detail + FAINT), 0, 1)
        changed /= 1 + np.maximum(span.strain * span.steps, 0) / STRETCH**2
        weights = in_view(span.moved) * detail / (detail + PLAIN)
        share = float((changed * weights).sum() / (weights.sum() + 1))
        share = min(share * (self._length / span.steps) ** 0.5, 1)  # A short span has less time.
        if share > max(self.shares, default=-1):
            self.worst_map = changed * weights
        self.shares.append(share)
        self.spans.append((span.frame, self._frame))


def _detail(grey: Field) -> Field:
    return blur(grey.astype(np.float32), DETAIL_BLUR)


def _strain(flow: Flow) -> Field:
    return np.dstack(slopes(blur(flow, STRAIN_BLUR)))


def _variance(grey: Field) -> Field:
    exact = grey.astype(np.float64)  # In float32, the squares of a bright, plain spot cancel badly.
    variance = cv2.blur(exact * exact, SPOT) - cv2.blur(exact, SPOT) ** 2
    return np.asarray(variance, np.float32).clip(0)
