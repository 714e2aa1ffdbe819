"""One measure of how well poses fit their request, whichever policy scores them."""

from collections import OrderedDict
from typing import TypeAlias

from worldatlas_core import VideoInfo

from .._evidence import CameraPoses
from .._fits.moves import fit_moves
from .._fits.path import fit_path
from .._requests.moves import CameraRequest
from .._requests.true_poses import TruePoses

Request: TypeAlias = TruePoses | CameraRequest

GOOD = 0.8
"""The strict score from which a path fits well. Estimated poses of real footage reach it."""
CLEARLY_BETTER = 0.2
"""By how much another reading must raise the strict score to be worth a warning."""

_REMEMBERED = 32
"""Fits. Seven metrics ask for the same ones, and a video has up to half as many."""
_fits: OrderedDict[int, float] = OrderedDict()


def fit(request: Request, evidence: CameraPoses, video: VideoInfo) -> float:
    """The strict score, from 0 to 1."""
    if len(evidence.poses) < 2:
        return 1.0
    if isinstance(request, CameraRequest):
        return fit_moves(evidence.poses, request).score
    poses, truth = request.paired_with(evidence, video)
    key = hash((poses.tobytes(), truth.tobytes(), request.poses.tobytes()))
    if (score := _fits.get(key)) is None:
        score = _fits[key] = fit_path(poses, truth, request.poses, unit_known=False).score
        if len(_fits) > _REMEMBERED:
            _fits.popitem(last=False)
    return score
