"""One measure of how well poses fit their request, whichever policy scores them."""

from collections import OrderedDict
from typing import TypeAlias

import attrs
import numpy as np

from worldatlas_core import VideoInfo

from .._evidence import CameraPoses
from .._fits.measures import reach
from .._fits.moves import fit_moves
from .._fits.path import fit_path
from .._geometry import centres, transform
from .._requests.moves import CameraRequest
from .._requests.true_poses import TruePoses

Request: TypeAlias = TruePoses | CameraRequest

_REMEMBERED = 128
"""Fits. Seven metrics ask for the same ones, and a video has up to half as many."""
_fits: OrderedDict[int, float] = OrderedDict()


def fit(request: Request, evidence: CameraPoses, video: VideoInfo) -> float:
    """The strict score, from 0 to 1. Poses in an unknown unit get the one that suits them."""
    if min(len(evidence.poses), video.frame_count) < 2:
        return 1.0
    if isinstance(request, CameraRequest):
        size = 0.0 if evidence.unit_known else reach(centres(evidence.poses))
        paths = [rescaled(evidence, by / size) for by in (0, 1, 10)] if size else [evidence]
        moves = request.within(video)
        return max(fit_moves(path.within(video).poses, moves, video).score for path in paths)
    poses, truth = request.paired_with(evidence, video)
    read = [poses, truth, request.poses]
    key = hash((*(path.tobytes() for path in read), evidence.unit_known, request.scale))
    if (score := _fits.get(key)) is None:
        found = fit_path(poses, truth, request.poses, unit_known=False, true_scale=request.scale)
        scaleless = found.true_motion != "moving" and not evidence.unit_known
        score = _fits[key] = found.rotation if scaleless else max(found.score, found.if_at_rest)
        if len(_fits) > _REMEMBERED:
            _fits.popitem(last=False)
    return score


def rescaled(evidence: CameraPoses, factor: float) -> CameraPoses:
    """The same path in another unit, from the origin."""
    start = centres(evidence.poses[0])
    return attrs.evolve(
        evidence, poses=transform(evidence.poses, factor, np.eye(3), -factor * start)
    )
