"""The first view beside the return, and how far the camera went in between."""

from collections.abc import Iterator

import numpy as np

from worldatlas_core import Figure, Frame, Panel, Picture, Scored, Table, Timeline

from .._evidence import REVISIT, Array
from .._policies.revisit import WHOLE_TRIP
from .frames import side_by_side, source_frame

_COLUMNS = ("first_frame", "return_frame", "compared_share", "likeness")
_CHANGED = (230, 40, 40)
_TINT, _DIMMED = 0.6, 0.3
"""How strongly a changed spot is painted, and how bright a spot that was not compared stays."""


class RevisitPanel(Panel):
    name = "revisit"
    metric = REVISIT

    def headline(self, scored: Scored) -> str | None:
        details = scored.result.details
        if "returns" not in details:
            return None
        if not details["returns"]:
            return "A return was requested, but the video does not leave a view and come back."
        shown = details["returns"][0]
        words = (
            f"At frame {shown['return_frame']} the camera is back at the view of frame "
            f"{shown['first_frame']}, and {shown['likeness']:.0%} of what was out of sight "
            "is the same."
        )
        if details["completed"] < WHOLE_TRIP:
            words += f" It makes only {details['completed']:.0%} of the requested trip."
        return words

    def figures(self, scored: Scored) -> Iterator[Figure]:
        returns = scored.result.details.get("returns") or []
        yield from _pictures(scored, returns)
        if (distance := scored.array("distance")) is not None:
            yield Timeline(
                title="How far the picture has moved from the first view",
                values=distance.tolist(),
                value_range=(0.0, 0.5),
                caption="In diagonals of the frame. It stays high after a full turn or orbit.",
            )
        if returns:
            yield Table(
                title="Returns",
                columns=["First frame", "Return frame", "Share compared", "Likeness"],
                rows=[[round(record[key], 2) for key in _COLUMNS] for record in returns],
            )


def _pictures(scored: Scored, returns: list[dict[str, int]]) -> Iterator[Picture]:
    if scored.video is None:
        return
    frames = scored.video.frame_indices
    title, first, again = "The first view and the last", frames[0], frames[-1]
    if returns:
        title = "The first view and the return"
        first, again = returns[0]["first_frame"], returns[0]["return_frame"]
    if (image := side_by_side(scored, first, again)) is not None:
        caption = f"Frame {first} on the left, and frame {again} on the right."
        yield Picture(title=title, image=image, caption=caption)
    spots = scored.array("likeness_map")
    if spots is not None and (frame := source_frame(scored, first)) is not None:
        yield Picture(
            title="What changed",
            image=_painted(frame, spots),
            caption=f"Frame {first}. Red was different on return. Dark was not compared, because "
            "it never left the picture or was not seen again.",
        )


def _painted(frame: Frame, spots: Array) -> Frame:
    from .._images import resized

    spots = resized(spots.astype(np.float32), *frame.shape[1::-1])[..., None]
    tint = _TINT * (1 - np.nan_to_num(spots))
    painted = np.where(np.isnan(spots), _DIMMED * frame, frame * (1 - tint) + tint * _CHANGED)
    return np.asarray(painted, np.uint8)
