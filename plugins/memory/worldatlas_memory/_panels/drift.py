"""Drift over time, and the first frame beside the worst."""

from collections.abc import Iterator

from worldatlas_core import Curve, Figure, Panel, Picture, Plot, Scored, Timeline

from .._evidence import DRIFT, QUALITIES
from .frames import side_by_side

_RANGE = (0.0, 1.0)
_MOSTLY = 0.9
"""Stillness is the headline when it leaves less than this share of the score."""


class DriftPanel(Panel):
    name = "drift"
    metric = DRIFT

    def headline(self, scored: Scored) -> str | None:
        details = scored.result.details
        if "qualities" not in details:
            return None
        qualities, onset = details["qualities"], details["onset_frame"]
        if scored.result.raw < _MOSTLY * details["held"]:
            if (stop := details.get("stop_frame")) is not None:
                return f"The picture stops moving at frame {stop}, and scores 0 after that."
            return f"Only {details['moving_share']:.0%} of the video moves, and only that counts."
        if onset is not None:
            weakest = min(qualities, key=qualities.get)
            return (
                f"Decay starts at frame {onset}. {weakest.capitalize()} suffers most, "
                f"and keeps {qualities[weakest]:.0%}."
            )
        if "barely_moves" in scored.result.warnings:
            return "The picture barely moves, and a still picture cannot decay."
        return f"The picture does not decay: its worst quarter keeps {details['held']:.0%}."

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
