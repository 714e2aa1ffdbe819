"""Would the path fit better if the request were laid on the frames in another way?"""

import contextlib

import attrs

from worldatlas_core import SampleError, VideoInfo

from .._evidence import METRIC, CameraPoses
from .._requests.moves import CameraRequest
from .fit import Request, fit

_MEANINGS = {
    "span": "if they are spread over the whole video",
    "per_frame": "if the first belongs to frame 0, the next to frame 1, and so on",
    "stamps": "if their own times or frame numbers are right",
    "span_scored": "if they are spread over the scored frames",
    "per_scored_frame": "if there is one for each scored frame",
}
_ROUNDING = 0.005
"""Differences of the strict score that mean nothing."""
_CLOSER = 0.8
"""Another pairing is a candidate if it leaves at most this share of what the score lacks."""
_LEAST_SHARE = 0.75
"""Of the video. A pairing that leaves out more fits well only because it judges less."""


def check_pairing(request: Request, evidence: CameraPoses, video: VideoInfo, assumed: str) -> None:
    """Raise `SampleError` if the request's count does not settle the pairing, and it matters."""
    others = {} if request.pairing else _others(request, video, assumed)
    if not others or (own := fit(attrs.evolve(request, pairing=assumed), evidence, video)) > (
        1 - _ROUNDING
    ):
        return
    better = []
    for pairing, other in others.items():
        with contextlib.suppress(SampleError):  # It does not reach across the video.
            if (
                isinstance(other, CameraRequest)
                or other.pairs(evidence, video).share > _LEAST_SHARE
            ):
                score = fit(other, evidence, video)
                if score > own + _ROUNDING and 1 - score < _CLOSER * (1 - own):
                    better.append(pairing)
    if better:
        raise SampleError(
            f"{_counted(request)} for a video of {video.source_frame_count} frames, and the score"
            " depends on how they are paired. Set "
            + ", or ".join(
                f"{METRIC}.gt_pairing={pairing} {_MEANINGS[pairing]}"
                for pairing in (assumed, *better)
            )
        )


def _others(request: Request, video: VideoInfo, assumed: str) -> dict[str, Request]:
    if isinstance(request, CameraRequest):
        settled = request.evident_pairing(video) is not None
        names = ["span", *["per_frame"] * request.counts_frames]
    else:
        exact = request.stamps.count in (video.source_frame_count, video.frame_count)
        settled = exact and assumed != "stamps"
        stamped = request.times is not None or request.frames is not None
        names = ["span", "per_frame", *["stamps"] * stamped]
    if video.frame_count < video.source_frame_count:
        names += ["span_scored", *["per_scored_frame"] * ("per_frame" in names)]
    others = () if settled else (name for name in names if name != assumed)
    return {name: attrs.evolve(request, pairing=name) for name in others}


def _counted(request: Request) -> str:
    if not isinstance(request, CameraRequest):
        return f"`gt_poses` has {request.stamps.count} poses"
    if request.counts_frames:
        return f"there are actions for {sum(request.durations):.0f} frames"
    return f"there are {len(request.moves)} moves"
