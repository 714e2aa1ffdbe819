"""Hints about a lens, a number of poses or a word that does not suit the video."""

import attrs

from worldatlas_core import SampleError, VideoInfo

from .._evidence import CameraPoses, covers
from .._requests.moves import CameraRequest
from .._requests.true_poses import TruePoses
from .._warnings import AMBIGUOUS_ACTION, INTRINSICS_SUSPECT, POSE_COUNT_MISMATCH
from .fit import Request, fit
from .record import Hints

_OFF_CENTRE = 0.15
"""Share of the frame. A lens's centre is within a few hundredths of the middle; resizing a video
by 3/4 or 3/2 without its intrinsics moves it by this much."""
_FLAWLESS = 0.98
"""The strict score from which true poses that were resampled surely did span the video."""
_ROUNDING = 0.005
"""Differences of the strict score that mean nothing."""


def lens_hints(evidence: CameraPoses, video: VideoInfo) -> Hints:
    """Intrinsics that were given for frames of another size."""
    if evidence.details.get("intrinsics_source") != "given":
        return Hints()
    *_, cx, cy = evidence.details["intrinsics"]
    if max(abs(cx / video.width - 0.5), abs(cy / video.height - 0.5)) < _OFF_CENTRE:
        return Hints()
    advice = (
        f"The `intrinsics` suit frames of about {2 * cx:.0f}x{2 * cy:.0f}, but the video is"
        f" {video.width}x{video.height}. Scale all four numbers as the video was scaled, or leave"
        " `intrinsics` out to have the lens estimated."
    )
    return Hints((INTRINSICS_SUSPECT.code,), advice=(advice,))


def count_hints(request: Request | None, evidence: CameraPoses, video: VideoInfo) -> Hints:
    """Poses that were spread over a video with another number of frames."""
    frames, warned = video.source_frame_count, (POSE_COUNT_MISMATCH.code,)
    if evidence.keyframes is not None and not covers(evidence.keyframes, video):
        advice = (
            f"The keyframes of `poses` end at frame {evidence.keyframes[-1]:.0f}, but the video has"
            f" {frames} frames. If the estimator skipped frames, run it again with a stride of 1."
        )
        return Hints(warned, advice=(advice,))
    timed = evidence.times is not None and getattr(request, "times", None) is not None
    if timed:
        return Hints()
    if len(evidence.poses) != video.frame_count:
        advice = (
            f"`poses` holds {len(evidence.poses)} poses for a video of {frames} frames, so they"
            " were taken as evenly spaced. Give one pose for each frame."
        )
        return Hints(warned, advice=(advice,))
    if not isinstance(request, TruePoses) or not _squeezed(request, evidence, video):
        return Hints()
    advice = (
        f"`gt_poses` holds {len(request.poses)} poses for a video of {frames} frames, so they were"
        " resampled to span it. If pose i belongs to frame i, pass"
        " --set camera_error.gt_pairing=per_frame"
    )
    counts = {"gt_pose_count": len(request.poses), "video_frame_count": frames}
    return Hints(warned, dict(counts), (advice,))


def _squeezed(truth: TruePoses, evidence: CameraPoses, video: VideoInfo) -> bool:
    """Whether true poses were resampled, and the fit does not show that this was right."""
    if len(truth.poses) == video.source_frame_count or truth.frames_in(video) is not None:
        return False
    spanning = fit(truth, evidence, video)
    if len(truth.poses) > video.source_frame_count and spanning < _FLAWLESS:
        return True
    try:
        by_frame = fit(attrs.evolve(truth, pairing="per_frame"), evidence, video)
    except SampleError:  # Too few poses to pair by frame.
        return False
    return by_frame > spanning + _ROUNDING


def wording_hints(request: CameraRequest) -> Hints:
    """Words that were passed over, or that could mean something else."""
    found = Hints()
    if request.ignored_keys:
        keys = ", ".join(request.ignored_keys)
        advice = f"These keys ask nothing of the camera, and were passed over: {keys}."
        found |= Hints(details={"ignored_keys": list(request.ignored_keys)}, advice=(advice,))
    if request.ambiguous:
        advice = (
            "`left` and `right` beside keys were taken for steps aside. If they are the arrow keys,"
            " which turn, pass --set camera_error.action_dialect=worldplay"
        )
        details = {"ambiguous_actions": list(request.ambiguous)}
        found |= Hints((AMBIGUOUS_ACTION.code,), dict(details), (advice,))
    return found
