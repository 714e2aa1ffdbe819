"""What the report shows of each metric."""

from collections.abc import Callable, Iterator

import numpy as np

from worldatlas_core import Figure, Frame, Panel, Picture, Scored, Timeline

from .._evidence import AEPE, MOTION_MAGNITUDE
from .._warnings import STATIC

ERROR_AXIS = (0.0, 1.2)
"""Pixels: the benchmark's range, at the top of which a video scores nothing."""
MOTION_AXIS = (0.0, 5.0)
"""Pixels a frame: a slow pan at 832x480."""
NOTABLE_PEAK = 2.0
"""How many times the mean a pair's error must be for the headline to name it."""


class ErrorPanel(Panel):
    """When the score was lost, and where in the worst pair. For both policies."""

    name = "round_trip"
    metric = AEPE

    def headline(self, scored: Scored) -> str | None:
        details = scored.result.details
        if "moving_share" in details:
            return _strict_verdict(scored)
        if not (errors := details.get("pair_errors")):
            return None
        mean = float(np.mean(errors))
        verdict = f"Followed to the next frame and back, a pixel lands {mean:.2f} px from home."
        if {STATIC.code, "barely_moves"} & set(scored.result.warnings):
            return f"Almost nothing moves, which makes this score easy. {verdict}"
        if max(errors) > NOTABLE_PEAK * mean:
            first, second = _frames(scored, int(np.argmax(errors)))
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
                caption="How far from home a pixel lands, on average, after following the flow to "
                "the next frame and back. Cuts, flicker, morphing and occlusion all raise it.",
            )
        if shares := details.get("pair_scores"):
            yield Timeline(
                title="Steady motion per frame pair",
                values=shares,
                higher_is_better=True,
                value_range=(0, 1),
                caption="The share of the picture that moves as a solid scene does. A pair of "
                "frames in which nothing moves earns nothing, unless a fixed camera was asked for.",
            )
        yield from _worst_pair(scored)


def _strict_verdict(scored: Scored) -> str:
    details = scored.result.details
    steady = f"{details['steadiness']:.0%} of the picture moves as a solid scene does"
    if details.get("fixed_asked"):
        return f"A fixed camera was asked for, so still frames cost nothing, and {steady}."
    if not details["motion_credit"]:
        return "The picture stands still or creeps throughout, and still frames earn nothing."
    verdict = (
        f"The picture moves for {details['moving_share']:.0%} of the time. While it does, {steady}."
    )
    if details["motion_credit"] < 1:
        verdict += f" It moves so little that it earns {details['motion_credit']:.0%} of that."
    return verdict


def _frames(scored: Scored, pair: int) -> tuple[int, int]:
    """The source's numbers for the two frames of a pair."""
    first, second = scored.video.frame_indices[pair:][:2] if scored.video else (pair, pair + 1)
    return first, second


def _worst_pair(scored: Scored) -> Iterator[Picture]:
    from .overlay import draw_errors, draw_unsteady

    details = scored.result.details
    draw: Callable[..., Frame]
    if (values := scored.array("unsteady_map")) is not None and values.any():
        draw, legend = draw_unsteady, "The coloured parts do not move as a solid scene does."
    elif (values := scored.array("worst_error_map")) is not None and "pair_errors" in details:
        draw, legend = (
            draw_errors,
            f"Round-trip error, {max(details['pair_errors']):.2f} px on average. The colour scale "
            "is logarithmic, and the same for every video. The dark border is not scored.",
        )
    else:
        return
    frame = scored.frame(details["worst_pair"])
    first, second = _frames(scored, details["worst_pair"])
    backdrop = "The video is gone" if frame is None else f"Drawn over frame {first}"
    yield Picture(
        title=f"Worst pair: frames {first} and {second}",
        image=draw(values, frame, *details["measured_size"]),
        caption=f"{legend} {backdrop}.",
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
