"""Tracks drawn over a frame."""

import cv2
import numpy as np

from worldatlas_core import Frame

from .._protocol import SIZE, Floats

_LONG_SIDE = 1280
_FRACTION_BITS = 4
_DIMMING = 0.6
# Okabe and Ito's sky blue and orange, which stay distinct in colour-blind vision.
_TRACKED = (86, 180, 233)
_RECONSTRUCTED = (230, 159, 0)
_GAP = (255, 255, 255)


def draw_tracks(frame: Frame, tracked: Floats, reconstructed: Floats) -> Frame:
    """Draw trails [points, frames, (x, y)] that end on this frame. NaN marks an unseen point."""
    height, width = frame.shape[:2]
    zoom = _LONG_SIDE / max(height, width)
    size = max(1, round(width * zoom)), max(1, round(height * zoom))
    method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    canvas = (cv2.resize(frame, size, interpolation=method) * _DIMMING).astype(np.uint8)

    def place(point: Floats) -> tuple[int, int]:
        x, y = (point.clip(-SIZE, 2 * SIZE) / SIZE * size - 0.5) * 2**_FRACTION_BITS
        return round(x), round(y)

    def join(starts: Floats, ends: Floats, colour: tuple[int, ...], thickness: int) -> None:
        seen = np.isfinite(starts + ends).all(axis=-1)
        for start, end in zip(starts[seen], ends[seen], strict=True):
            cv2.line(
                canvas, place(start), place(end), colour, thickness, cv2.LINE_AA, _FRACTION_BITS
            )

    def mark(points: Floats, colour: tuple[int, ...], radius: int, thickness: int) -> None:
        radius <<= _FRACTION_BITS
        for point in points[np.isfinite(points).all(axis=-1)]:
            cv2.circle(canvas, place(point), radius, colour, thickness, cv2.LINE_AA, _FRACTION_BITS)

    for trails, colour in ((reconstructed, _RECONSTRUCTED), (tracked, _TRACKED)):
        present = trails[np.isfinite(trails[:, -1, 0])]
        join(present[:, :-1], present[:, 1:], colour, 2)
    join(tracked[:, -1], reconstructed[:, -1], _GAP, 1)
    mark(reconstructed[:, -1], _RECONSTRUCTED, 8, 2)
    mark(tracked[:, -1], _TRACKED, 4, cv2.FILLED)
    return canvas
