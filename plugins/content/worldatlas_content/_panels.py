"""Shows when the subject changed, and into what."""

from collections.abc import Iterator

import numpy as np

from worldatlas_core import Curve, Figure, Panel, Picture, Plot, Scored

from ._evidence import CONSISTENCY

_CURVES = {"to_first": "to the first frame", "to_previous": "to the previous one"}


class ConsistencyPanel(Panel):
    """The likeness along the video, and the first frame beside the worst."""

    name = "likeness"
    metric = CONSISTENCY

    def headline(self, scored: Scored) -> str:
        details, worst = scored.result.details, _worst(scored)
        return (
            f"At its worst, the picture's likeness is {details['to_first'][worst]:.2f} to the "
            f"first frame and {details['to_previous'][worst]:.2f} to the previous one. "
            "1 is the same."
        )

    def figures(self, scored: Scored) -> Iterator[Figure]:
        details, video = scored.result.details, scored.video
        frames = details["frames"]
        shown = [video.frame_indices[frame] for frame in frames] if video else frames
        yield Plot(
            title="Likeness along the video",
            curves=[
                Curve(label=label, points=np.column_stack([shown, details[key]]), frames=frames)
                for key, label in _CURVES.items()
            ],
            x_label="frame",
            y_label="cosine",
            y_range=(0.5, 1),
            caption="A slow fall is a subject that drifts, or a view that moves on. "
            "A dip of both lines is a sudden change.",
        )
        for title, frame in (("First frame", 0), ("Worst moment", frames[_worst(scored)])):
            if (image := scored.frame(frame)) is not None:
                yield Picture(title=title, image=image)


def _worst(scored: Scored) -> int:
    cosines = [scored.result.details[key] for key in _CURVES]
    return int(np.clip(cosines, 0, 1).sum(axis=0).argmin())
