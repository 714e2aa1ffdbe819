"""The report's figures: when, where and by how much the reconstruction missed."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from worldatlas_core import Figure, MovingPolicy, Panel, Picture, Scored, Table, Timeline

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
        if "steadiness" in details:
            sound, fault = "Tracked points move smoothly", "Tracked points jitter or jump"
            return MovingPolicy.headline(scored, sound, fault)
        if not (by_threshold := details.get("jaccard_by_threshold")):
            return None
        shares = [f"{by_threshold[limit]:.0%} within {limit} px" for limit in by_threshold]
        verdict = (
            f"Points were reconstructed: {' and '.join(dict.fromkeys([shares[0], shares[-1]]))}."
        )
        if "barely_moves" in scored.result.warnings:
            verdict = f"Almost nothing moves, which makes this score easy. {verdict}"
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
                "The share of points whose step into this frame was as predicted. Jitter and "
                "jumps lower it. Cuts and flashes are left out.",
            )
        yield from _worst_frame(scored)
        if by_threshold := details.get("jaccard_by_threshold"):
            yield Table(
                title="Jaccard by tolerance",
                columns=[f"{limit} px" for limit in by_threshold],
                rows=[list(by_threshold.values())],
                caption="Pixels of the video resized to 256 x 256. The score is the mean of these.",
            )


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
