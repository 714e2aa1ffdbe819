"""Drift over time, and the first frame beside the worst."""

from collections.abc import Iterator

from worldatlas_core import Curve, Figure, MovingPolicy, Panel, Picture, Plot, Scored, Timeline

from .._evidence import DRIFT, QUALITIES
from .frames import side_by_side

_RANGE = (0.0, 1.0)


class DriftPanel(Panel):
    name = "drift"
    metric = DRIFT

    def headline(self, scored: Scored) -> str | None:
        details = scored.result.details
        if "steadiness" not in details:
            return None
        qualities, onset = details["qualities"], details["onset_frame"]
        weakest = min(qualities, key=qualities.get)
        more = f"{weakest.capitalize()} suffers most, and keeps {qualities[weakest]:.0%}."
        if onset is not None:
            more += f" Decay starts at frame {onset}."
        sound = "The picture keeps its quality"
        if "barely_moves" in scored.result.warnings:
            sound = "The picture barely moves, and a still picture cannot decay"
        return MovingPolicy.headline(scored, sound, "The picture decays", more)

    def figures(self, scored: Scored) -> Iterator[Figure]:
        holds, details = scored.array("holds"), scored.result.details
        if holds is None or scored.video is None:
            return
        frames = scored.video.frame_indices
        yield Timeline(
            title="Quality over time",
            values=holds.prod(axis=0).tolist(),
            higher_is_better=True,
            value_range=_RANGE,
            caption="1 is as good as the opening. The score is the mean of the lowest quarter.",
        )
        yield Plot(
            title="Each quality over time",
            curves=[
                Curve(
                    label=name,
                    points=list(zip(frames, values.tolist(), strict=True)),
                    frames=range(len(frames)),
                )
                for name, values in zip(QUALITIES, holds, strict=True)
            ],
            x_label="frame",
            y_label="share kept",
            y_range=_RANGE,
            caption="The four multiply to give the line above.",
        )
        worst = frames[int(holds.prod(axis=0).argmin())]
        image = side_by_side(scored, frames[0], worst) if details["onset_frame"] else None
        if image is not None:
            caption = f"Frame {frames[0]} on the left, and frame {worst} on the right."
            yield Picture(title="The start and the worst frame", image=image, caption=caption)
