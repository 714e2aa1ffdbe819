"""The policy `strict_intent`."""

import attrs

from worldatlas_core import Policy, Sample, Score, VideoInfo

from ..._ambiguity import check_request, check_unit, check_view
from ..._evidence import METRIC, CameraPoses, comparison
from ..._fits.measures import require_motion_possible
from ..._fits.moves import fit_moves
from ..._requests.canonical import canonical
from ..._requests.moves import CameraRequest
from ..._requests.readers import ReadsMoves


@attrs.frozen
class StrictIntent(ReadsMoves, Policy[CameraPoses, CameraRequest]):
    """Scores every step against the move that was asked for at the time."""

    name = "strict_intent"
    metric = METRIC
    version = "strict_intent_v3"

    def request(self, sample: Sample) -> CameraRequest:
        return self.moves(sample)

    def score(self, evidence: CameraPoses, request: CameraRequest, video: VideoInfo) -> Score:
        def score_of(other: CameraPoses) -> float:
            return fit_moves(other.within(video).poses, moves, video).score

        poses = evidence.within(video).poses
        require_motion_possible(poses)
        moves = request.within(video)
        fit = fit_moves(poses, moves, video)
        check_request(request, evidence, video)
        check_unit(fit.score, score_of, evidence)
        check_view(score_of, evidence)
        return Score(
            fit.score,
            details={"scoring_version": self.version, **request.details, "segments": fit.records},
            warnings=["too_few_frames"] if fit.skips_moves else [],
            arrays=comparison(poses, fit.guide(poses)),
            worst_frame=fit.worst_frame(),
            asked=canonical(request),
        )
