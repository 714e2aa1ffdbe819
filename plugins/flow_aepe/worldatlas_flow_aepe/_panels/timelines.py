"""What the report shows of each metric."""

from collections.abc import Iterator

from worldatlas_core import Figure, Panel, Picture, Scored, Timeline

from .._evidence import AEPE, MOTION_MAGNITUDE


class ErrorPanel(Panel):
    """When the error was made, and where in the worst pair."""

    name = "round_trip"
    metric = AEPE

    def figures(self, scored: Scored) -> Iterator[Figure]:
        details = scored.result.details
        errors = details.get("pair_errors")
        if not errors:
            return
        yield Timeline(
            title="Round-trip error per frame pair",
            values=errors,
            unit="px",
            caption="How far from home a pixel lands, on average, after following the flow to the "
            "next frame and back. Cuts, flicker, morphing and occlusion all raise it.",
        )

        error_map = scored.array("worst_error_map")
        if error_map is None:
            return
        from .overlay import draw_errors

        pair = details["worst_pair"]
        frame = scored.frame(pair)
        first, second = scored.video.frame_indices[pair:][:2] if scored.video else (pair, pair + 1)
        backdrop = "The video is gone" if frame is None else f"Drawn over frame {first}"
        yield Picture(
            title=f"Worst pair: frames {first} and {second}",
            image=draw_errors(error_map, frame, *details["measured_size"]),
            caption=f"Round-trip error, {errors[pair]:.2f} px on average. {backdrop}. The colour "
            "scale is logarithmic, and the same for every video. The dark border is not scored.",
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
                caption="The median length of the flow. Neither more nor less is better.",
            )
