"""One pass over the frames, which both backends make."""

from collections.abc import Callable, Iterator

import numpy as np

from worldatlas_core import Frame

from .._evidence import Appearance, Array
from .._images import frame_flow, grey, resized, with_diagonal

_FLOW_DIAGONAL = 300
"""Pixels: the working size."""
_GRID = (8, 6)
"""Columns and rows of `Appearance.shifts`."""
_THUMBNAIL_DIAGONAL = 144
"""Pixels: enough to tell one room from another, and 27 kB a view."""
_NEW_VIEW = 0.04
"""Diagonals that the picture travels between views. Any frame is then within 2% of one."""
_LONGEST_GAP = 16
"""Frames between views at most, since a scene can change while the camera rests."""


def describe(frames: Iterator[Frame], embed: Callable[[Frame], Array] | None = None) -> Appearance:
    """Hold two frames at a time. `embed` gives the features of a view."""
    shifts = []
    views: dict[int, tuple[Array, Array | None]] = {}

    def keep(index: int, image: Frame) -> None:
        views[index] = with_diagonal(image, _THUMBNAIL_DIAGONAL), embed(image) if embed else None

    previous = with_diagonal(next(frames), _FLOW_DIAGONAL)
    keep(0, previous)
    latest, travelled = 0, 0.0
    for index, frame in enumerate(frames, start=1):
        image = with_diagonal(frame, _FLOW_DIAGONAL)
        shifts.append(resized(frame_flow(grey(previous), grey(image)), *_GRID) / _FLOW_DIAGONAL)
        travelled += float(np.linalg.norm(shifts[-1], axis=-1).mean())
        if travelled >= _NEW_VIEW or index - latest >= _LONGEST_GAP:
            keep(index, image)
            latest, travelled = index, 0.0
        previous = image
    if latest < len(shifts):
        keep(len(shifts), previous)

    thumbnails, features = zip(*views.values(), strict=True)
    return Appearance(
        shifts=np.array(shifts, np.float32),
        view_frames=np.array(list(views), np.int64),
        thumbnails=np.array(thumbnails),
        features=np.array(features) if embed else None,
    )
