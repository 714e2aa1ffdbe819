"""What the report shows of each metric."""

from collections.abc import Iterator

import numpy as np

from worldatlas_core import Figure, MovingPolicy, Panel, Picture, Scored, Timeline

from .._evidence import AEPE, FLICKER, MOTION_MAGNITUDE

ERROR_AXIS = (0.0, 1.2)
"""Pixels: the benchmark's range, at the top of which a video scores nothing."""
MOTION_AXIS = (0.0, 5.0)
"""Pixels a frame: a slow pan at 832x480."""
SHARE_AXIS = (0.0, 0.5)
"""A share of the picture. A cut reaches the top."""
NOTABLE_PEAK = 2.0
"""How many times the mean a pair's error must be for the headline to name it."""


class ErrorPanel(Panel):
    """When the score was lost, and where in the worst pair. For both policies."""

    name = "round_trip"
    metric = AEPE

    def headline(self, scored: Scored) -> str | None:
        details = scored.result.details
        if "steadiness" in details:
            sound, fault = "Things keep their shape as they move", "Things lose their shape"
            return MovingPolicy.headline(scored, sound, fault)
        if not (errors := details.get("pair_errors")):
            return None
        mean = float(np.mean(errors))
        verdict = (
            f"Followed to the next frame and back, a pixel lands {mean:.2f} px from its start."
        )
        if "barely_moves" in scored.result.warnings:
            return f"Almost nothing moves, which makes this score easy. {verdict}"
        if max(errors) > NOTABLE_PEAK * mean:
            first, second = (_in_source(scored, int(np.argmax(errors)) + n) for n in (0, 1))
            verdict += f" The worst step is from frame {first} to {second}: {max(errors):.2f} px."
        return verdict

    def figures(self, scored: Scored) -> Iterator[Figure]:
        details = scored.result.details
        if errors := details.get("pair_errors"):
            yield Timeline(
                title="Round-trip error per frame pair",
                values=errors,
                unit="px",
                value_range=ERROR_AXIS,
                caption="How far from its start a pixel lands, on average, after following the "
                "flow to the next frame and back. Cuts, morphing and occlusion all raise it.",
            )
        if shares := details.get("pair_scores"):  # Version 1 of the strict policy.
            title = "Steady motion per frame pair"
            yield Timeline(title=title, values=shares, higher_is_better=True, value_range=(0, 1))
        if shares := details.get("morphed_per_pair"):
            yield Timeline(
                title="Detail that changes within a second",
                values=shares,
                value_range=SHARE_AXIS,
                caption="The share of the picture's detail that looks different after it has been "
                "followed for a second. Water and fast motion are allowed for.",
            )
            first, last = (_in_source(scored, frame) for frame in details["worst_span"])
            title = f"Worst second: frames {first} to {last}"
            yield from _share_map(scored, "morphed_map", details["worst_span"][0], title)
        if (errors_at := scored.array("worst_error_map")) is not None and errors:
            from .overlay import draw_errors

            first, second = (_in_source(scored, details["worst_pair"] + n) for n in (0, 1))
            frame = scored.frame(details["worst_pair"])
            yield Picture(
                title=f"Worst pair: frames {first} and {second}",
                image=draw_errors(errors_at, frame, *details["measured_size"]),
                caption=f"Round-trip error, {max(errors):.2f} px on average. The colour scale is "
                "logarithmic, and the same for every video. The dark border is not scored. "
                + ("The video is gone." if frame is None else f"Drawn over frame {first}."),
            )


class FlickerPanel(Panel):
    """When and where the picture jumps."""

    name = "jumps"
    metric = FLICKER

    def headline(self, scored: Scored) -> str | None:
        if not (shares := scored.result.details.get("jumped_per_frame")):
            return None
        sound, fault = "Brightness and colour are steady", "Brightness or colour jumps"
        return MovingPolicy.headline(
            scored, sound, fault, f"Up to {max(shares):.0%} of the picture does."
        )

    def figures(self, scored: Scored) -> Iterator[Figure]:
        if shares := scored.result.details.get("jumped_per_frame"):
            yield Timeline(
                title="Jumps in brightness or colour",
                values=shares,
                value_range=SHARE_AXIS,
                caption="The share of the picture that changes at once, beyond what its motion "
                "explains. Flashes, blinking patches and cuts raise it.",
            )
            worst = int(np.argmax(shares))
            title = f"Worst frame: {_in_source(scored, worst)}"
            yield from _share_map(scored, "jumped_map", worst, title)


def _in_source(scored: Scored, frame: int) -> int:
    return scored.video.frame_indices[frame] if scored.video else frame


def _share_map(scored: Scored, key: str, index: int, title: str) -> Iterator[Picture]:
    from .overlay import draw_shares

    if (shares := scored.array(key)) is None or not shares.any():
        return
    frame = scored.frame(index)
    backdrop = f"Drawn over frame {_in_source(scored, index)}."
    yield Picture(
        title=title,
        image=draw_shares(shares, frame),
        caption="The coloured parts change, and the yellow ones most. "
        + ("The video is gone." if frame is None else backdrop),
    )


class MotionPanel(Panel):
    """When the video moves."""

    name = "motion"
    metric = MOTION_MAGNITUDE

    def figures(self, scored: Scored) -> Iterator[Figure]:
        if motions := scored.result.details.get("pair_motions"):
            yield Timeline(
                title="Motion per frame pair",
                values=motions,
                unit="px",
                value_range=MOTION_AXIS,
                caption="The median length of the flow. Neither more nor less is better.",
            )
