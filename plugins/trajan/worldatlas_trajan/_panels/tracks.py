"""The report's figures: when, where and by how much the reconstruction missed."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from worldatlas_core import Figure, Panel, Picture, Scored, Table, Timeline

from .._protocol import METRIC

_TRAIL_FRAMES = 8
_SHARE = (0.0, 1.0)
_NOTABLE_DIP = 0.1
"""How far under the mean a frame must lie for the headline to name it."""


class TrackPanel(Panel):
    """How well each frame was reconstructed, and the tracks on the worst one. For both policies."""

    name = "tracks"
    metric = METRIC

    def headline(self, scored: Scored) -> str | None:
        details = scored.result.details
        if "moving_share" in details:
            verdict = _strict_verdict(details)
        elif by_threshold := details.get("jaccard_by_threshold"):
            shares = [f"{by_threshold[limit]:.0%} within {limit} px" for limit in by_threshold]
            verdict = (
                "Points were reconstructed: "
                f"{' and '.join(dict.fromkeys([shares[0], shares[-1]]))}."
            )
            if "barely_moves" in scored.result.warnings:
                verdict = f"Almost nothing moves, which makes this score easy. {verdict}"
        else:
            return None
        values = _per_frame(details)
        worst = _worst(values)
        if worst and worst[0] < np.mean([v for v in values if v is not None]) - _NOTABLE_DIP:
            verdict += f" The worst frame is {_in_source(scored, worst[1])}, at {worst[0]:.0%}."
        return verdict

    def figures(self, scored: Scored) -> Iterator[Figure]:
        details = scored.result.details
        if per_frame := details.get("jaccard_per_frame"):
            yield _timeline(
                "Jaccard per frame",
                per_frame,
                "The share of points that were reconstructed in place, averaged over "
                "five tolerances. The first frame is not counted.",
            )
        if per_frame := details.get("reconstructed_per_frame"):
            yield _timeline(
                "Points that moved as predicted",
                per_frame,
                "The share of points whose step into this frame was as predicted. Jitter, jumps "
                "and cuts lower it.",
            )
        if per_frame := details.get("moving_per_frame"):
            yield _timeline(
                "Frames that move",
                per_frame,
                "1 where the picture moves, 0 where it is still. Each frame counts by this much.",
            )
        yield from _worst_frame(scored)
        if by_threshold := details.get("jaccard_by_threshold"):
            yield Table(
                title="Jaccard by tolerance",
                columns=[f"{limit} px" for limit in by_threshold],
                rows=[list(by_threshold.values())],
                caption="Pixels of the video resized to 256 x 256. The score is the mean of these.",
            )


def _strict_verdict(details: Mapping[str, Any]) -> str:
    moving = details["moving_share"]
    predicted = f"{details['reconstructed_share']:.0%} of the points moved as predicted"
    if details.get("fixed_asked"):
        return f"A fixed camera was asked for, so still frames cost nothing, and {predicted}."
    if round(moving, 2) == 0:
        return "The picture is still, or nearly so, throughout, and still frames score 0."
    if round(moving, 2) < 1:
        return f"Only {moving:.0%} of the video moves, and only that counts. There, {predicted}."
    if (liveliness := round(details.get("liveliness", 1), 2)) < 1:
        return f"The picture moves gently, so it scores {liveliness:.0%} at most. {predicted}."
    return f"The picture moves throughout, and {predicted}."


def _timeline(title: str, shares: Sequence[float | None], caption: str) -> Timeline:
    return Timeline(
        title=title, values=shares, higher_is_better=True, value_range=_SHARE, caption=caption
    )


def _per_frame(details: Mapping[str, Any]) -> Sequence[float | None]:
    return details.get("jaccard_per_frame") or details.get("reconstructed_per_frame") or ()


def _worst(per_frame: Sequence[float | None]) -> tuple[float, int] | None:
    """The lowest value, and its frame inside the frame window."""
    counted = ((value, index) for index, value in enumerate(per_frame) if value is not None)
    return min(counted, default=None)


def _in_source(scored: Scored, index: int) -> int:
    return scored.video.frame_indices[index] if scored.video else index


def _worst_frame(scored: Scored) -> Iterator[Picture]:
    worst = _worst(_per_frame(scored.result.details))
    if worst is None or (tracks := scored.array("tracks")) is None:
        return
    value, index = worst
    frame = scored.frame(index)
    if frame is None:
        return
    from .drawing import draw_tracks

    trails = tracks[:, :, max(0, index - _TRAIL_FRAMES) : index + 1].astype(np.float32)
    yield Picture(
        title=f"Tracked against reconstructed, frame {_in_source(scored, index)}",
        image=draw_tracks(frame, trails[0], trails[1]),
        caption=f"The worst frame ({value:.0%} predicted), with a sample of the points "
        f"and their last {trails.shape[2] - 1} steps. Blue dots are tracked points, orange rings "
        "are their reconstructions, and a white line joins a pair that lies apart. A dot or ring "
        "alone is a point that only one of the two takes to be visible.",
    )
