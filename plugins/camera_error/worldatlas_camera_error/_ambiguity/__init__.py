"""No score rests on a guess. Each check tries the other readings of an input, and never picks one.

If the guess matters, the result fails, and its message gives the setting for each reading.
"""

from collections.abc import Callable

import attrs

from worldatlas_core import SampleError, VideoInfo

from .._evidence import METRIC, CameraPoses
from .._fits.path import PathFit
from .._requests.moves import CameraRequest
from .conventions import check_conventions
from .fit import Request, fit, rescaled
from .pairing import check_pairing

__all__ = ["Request", "check_request", "check_true_unit", "check_unit", "check_view", "fit"]

_SAME_SCORE = 0.02
"""Scores that differ by less do not depend on what was changed."""
_DOUBT = 0.1
"""By how much another path that the video allows may differ in its score."""
_UNITS = (1e-3, 1e3)
"""An unknown unit could be a millimetre or a kilometre."""


def check_request(
    request: Request, evidence: CameraPoses, video: VideoInfo, usual_pairing: str = "span_scored"
) -> None:
    """Refuse conventions, counts of frames and words that were only assumed, where that matters."""
    if isinstance(request, CameraRequest):
        if request.as_arrows:
            _check_words(request, request.as_arrows, evidence, video)
        check_pairing(request, evidence, video, usual_pairing)
        pairing = request.pairing or request.evident_pairing(video) or usual_pairing
        request = attrs.evolve(request, pairing=pairing)
    else:
        check_pairing(request, evidence, video, request.pairing_with(evidence, video))
    check_conventions(request, evidence, video)


def check_unit(
    score: float, score_of: Callable[[CameraPoses], float], evidence: CameraPoses
) -> None:
    """Refuse poses in an unknown unit, if their score depends on it."""
    others = () if evidence.unit_known else (score_of(rescaled(evidence, by)) for by in _UNITS)
    if any(abs(other - score) > _SAME_SCORE for other in others):
        raise SampleError(
            "the score depends on how far the camera went, and the unit of the estimated poses is"
            f" unknown. Set {METRIC}.pose_scale to 1 / (2 x the distance of the nearest surfaces,"
            " in that unit), or to 1 to take the poses as they are"
        )


def check_true_unit(found: PathFit) -> None:
    """Refuse a ground truth in an unknown unit, if the camera is right should it only sway."""
    if found.if_at_rest - found.score > _SAME_SCORE:
        raise SampleError(
            "the camera stays on the spot, and `gt_poses` may travel or only sway: their unit is"
            f" unknown. Set {METRIC}.gt_scale to 2 x the distance of the nearest surfaces, in that"
            " unit"
        )


def check_view(score_of: Callable[[CameraPoses], float], evidence: CameraPoses) -> None:
    """Refuse a path that the estimator doubts, if the doubt could change its score."""
    if evidence.rivals is None:
        return
    paths = [evidence.poses, *evidence.rivals]
    scores = [score_of(attrs.evolve(evidence, poses=path, rivals=None)) for path in paths]
    if max(abs(score - scores[0]) for score in scores) > _DOUBT:
        causes = " ".join(evidence.details.get("unreliable_causes", ()))
        raise SampleError(
            f"the camera's path is in doubt, and could score from {100 * min(scores):.0f} to"
            f" {100 * max(scores):.0f} out of 100. {causes}".strip()
        )


def _check_words(
    as_steps: CameraRequest, as_arrows: CameraRequest, evidence: CameraPoses, video: VideoInfo
) -> None:
    as_arrows = attrs.evolve(as_arrows, pairing=as_steps.pairing)
    if abs(fit(as_steps, evidence, video) - fit(as_arrows, evidence, video)) > _SAME_SCORE:
        pairs = zip(as_steps.moves, as_arrows.moves, strict=False)
        word = next((step.label for step, arrow in pairs if step != arrow), "left")
        raise SampleError(
            f"the action {word!r} has two meanings. Set {METRIC}.action_dialect=worldplay if `left`"
            f" and `right` are the arrow keys, which turn, or {METRIC}.action_dialect=worldatlas"
            " if they step aside"
        )
