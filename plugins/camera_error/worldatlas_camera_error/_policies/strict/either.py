"""The policy `strict`."""

import contextlib

import attrs

from worldatlas_core import NotApplicable, Policy, Sample, Score, VideoInfo

from ..._evidence import METRIC, CameraPoses
from ..._requests.moves import CameraRequest
from ..._requests.true_poses import TruePoses
from .intent import StrictIntent
from .pose import ReadsScale, StrictPose


@attrs.frozen
class Strict(ReadsScale, Policy[CameraPoses, TruePoses | CameraRequest]):
    """`strict_pose` for a sample with true poses, and `strict_intent` for one with moves."""

    name = "strict"
    metric = METRIC
    version = f"{StrictPose.version}+{StrictIntent.version}"

    def request(self, sample: Sample) -> TruePoses | CameraRequest:
        # The benchmark's annotation is the source video's path. The model was given only moves.
        if sample.fields.get("annotation_path") and not sample.items("gt_poses"):
            with contextlib.suppress(NotApplicable):
                return self.moves(sample)
        return StrictPose(**attrs.asdict(self)).request(sample)

    def score(
        self, evidence: CameraPoses, request: TruePoses | CameraRequest, video: VideoInfo
    ) -> Score:
        if isinstance(request, TruePoses):
            name, score = StrictPose.name, StrictPose().score(evidence, request, video)
        else:
            name, score = StrictIntent.name, StrictIntent().score(evidence, request, video)
        return attrs.evolve(score, details={"strict_policy": name, **score.details})
