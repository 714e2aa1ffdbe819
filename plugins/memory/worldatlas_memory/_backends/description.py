"""One pass over the frames, which both backends make."""

from collections.abc import Callable, Iterator

import numpy as np

from worldatlas_core import Frame

from .._evidence import Appearance, Array
from .._images import with_diagonal
from .picture import Picture, Step

_THUMBNAIL_DIAGONAL = 144
"""Pixels: enough to tell one room from another, and 27 kB a view."""
_NEW_VIEW = 0.06
"""Diagonals that the picture travels between views. Any frame then shares nine tenths with one."""
_LONGEST_GAP = 16
"""Frames between views at most, since a scene can change while the camera rests."""


def describe(frames: Iterator[Frame], embed: Callable[[Frame], Array] | None = None) -> Appearance:
    """Hold two frames at a time. `embed` gives the features of a view."""
    measures, steps = [], list[Step]()
    views: dict[int, tuple[Array, Array | None]] = {}

    def keep(index: int, image: Frame) -> None:
        views[index] = with_diagonal(image, _THUMBNAIL_DIAGONAL), embed(image) if embed else None

    previous, latest, travelled = None, 0, 0.0
    for index, picture in enumerate(map(Picture.of, frames)):
        measures.append((picture.sharpness(), picture.blank(), picture.tone()))
        if previous:
            steps.append(Step.between(previous, picture))
            travelled += float(np.linalg.norm(steps[-1].shifts, axis=-1).mean())
        if not previous or travelled >= _NEW_VIEW or index - latest >= _LONGEST_GAP:
            keep(index, picture.image)
            latest, travelled = index, 0.0
        previous = picture
    if previous and latest < len(steps):
        keep(len(steps), previous.image)

    sharpness, blank, tones = zip(*measures, strict=True)
    thumbnails, features = zip(*views.values(), strict=True)
    return Appearance(
        sharpness=np.array(sharpness, np.float32),
        blank=np.array(blank),
        tones=np.array(tones, np.float32),
        tone_steps=np.array([step.tone for step in steps], np.float32),
        churn=np.array([step.churn for step in steps], np.float32),
        grain=np.array([step.grain for step in steps], np.float32),
        shifts=np.array([step.shifts for step in steps], np.float32),
        view_frames=np.array(list(views), np.int64),
        thumbnails=np.array(thumbnails),
        features=np.array(features) if embed else None,
    )
