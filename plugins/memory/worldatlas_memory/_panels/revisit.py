"""The first view beside the return, and how far the camera went in between."""

from collections.abc import Iterator

import numpy as np

from worldatlas_core import Figure, Frame, Panel, Picture, Scored, Table, Timeline

from .._evidence import REVISIT, Array
from .._warnings import SHORT_TRIP
from .frames import side_by_side, source_frame

_COLUMNS = ("first_frame", "return_frame", "gap_degrees", "compared_share", "likeness")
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
            words = "A return was asked for, but the camera never left a view and came back to it."
        else:
            shown = details["returns"][0]
            words = (
                f"At frame {shown['return_frame']} the camera is back at the view of frame "
                f"{shown['first_frame']}. Over all returns, {details['likeness']:.0%} of what had "
                "been out of sight is as it was."
            )
        if SHORT_TRIP.code in scored.result.warnings:
            words += (
                f" The trip was shorter than asked, so {details['completed']:.0%} of that counts."
            )
        if "unreliable" in scored.result.warnings:
            words += " The camera's path is unreliable, so watch the video."
        return words

    def figures(self, scored: Scored) -> Iterator[Figure]:
        returns = scored.result.details.get("returns") or []
        yield from _pictures(scored, returns)
        if (away := scored.array("away")) is not None:
            yield Timeline(
                title="How far the camera is from the view to return to",
                values=away.tolist(),
                unit="°",
                value_range=(0.0, 90.0),
                caption="A step counts as the angle by which it shifts the scene.",
            )
        if returns:
            yield Table(
                title="Returns",
                columns=["First frame", "Return frame", "Gap (°)", "Share compared", "Likeness"],
                rows=[[record[key] for key in _COLUMNS] for record in returns],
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
