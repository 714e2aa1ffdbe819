"""The policy `strict_intent`."""

import attrs

from worldatlas_core import Policy, Sample, Score, VideoInfo

from ..._evidence import METRIC, CameraPoses, comparison, doubts
from ..._fits.measures import require_motion_possible
from ..._fits.moves import fit_moves
from ..._requests.moves import CameraRequest
from ..._requests.readers import ReadsMoves


@attrs.frozen
class StrictIntent(ReadsMoves, Policy[CameraPoses, CameraRequest]):
    """Scores every step against the move that was asked for at the time."""

    name = "strict_intent"
    metric = METRIC
    version = "strict_intent_v1"

    def request(self, sample: Sample) -> CameraRequest:
        return self.moves(sample)

    def score(self, evidence: CameraPoses, request: CameraRequest, video: VideoInfo) -> Score:
        evidence = evidence.within(video)
        poses = evidence.poses
        require_motion_possible(poses)
        fit = fit_moves(poses, request)

        warnings = doubts(evidence, video, needs_unit=True)
        if fit.skips_moves:
            warnings.append("too_few_frames")
        if fit.motionless:
            warnings.append("no_motion")
        score = Score(
            fit.score,
            details={
                "scoring_version": self.version,
                "request_source": request.source,
                "segments": fit.records,
            },
            warnings=warnings,
            arrays=comparison(poses, fit.guide(poses)),
        )
        return self.hints(request, evidence, video).added_to(score)
