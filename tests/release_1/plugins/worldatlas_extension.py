"""Extends installed metrics: a camera policy, and an aggregation for any metric."""

import attrs
import numpy as np
from numpy.typing import NDArray

import worldatlas_core as wa
from worldatlas_camera_error import CameraPoses, CameraRequest

worldatlas_hook_version = 1


@attrs.frozen
class OnCourse(wa.Policy[CameraPoses, CameraRequest]):
    """The share of steps in which the camera travels the way it was asked to."""

    metric = "camera_error"
    name = "on_course"

    max_angle: float = attrs.field(default=45.0, validator=attrs.validators.gt(0))
    min_step: float = 0.001

    def request(self, sample: wa.Sample) -> CameraRequest:
        request = CameraRequest.from_sample(sample)
        if not any(any(move.translation) for move in request.moves):
            raise wa.NotApplicable("the camera was not asked to travel")
        return request

    def score(self, evidence: CameraPoses, request: CameraRequest, video: wa.VideoInfo) -> wa.Score:
        poses = evidence.within(video).poses
        on_course = []
        for segment in request.segments(len(poses)):
            wanted = np.array(segment.move.translation, float)
            if wanted.any():
                part = poses[segment.start : segment.end]
                steps = (np.linalg.inv(part[:-1]) @ part[1:])[:, :3, 3]
                lengths = np.linalg.norm(steps, axis=1)
                ahead = steps @ wanted / np.linalg.norm(wanted)
                within_angle = ahead >= lengths * np.cos(np.radians(self.max_angle))
                on_course.extend(within_angle & (lengths >= self.min_step))
        return wa.Score(float(np.mean(on_course)))


@attrs.frozen
class TrimmedMean(wa.Aggregation):
    """The mean without the share `trim` of the videos at each end."""

    name = "trimmed_mean"

    trim: float = attrs.field(
        default=0.1, validator=[attrs.validators.ge(0), attrs.validators.lt(0.5)]
    )

    def aggregate(self, scores: NDArray[np.float64]) -> float:
        cut = int(self.trim * len(scores))
        return float(np.sort(scores)[cut : len(scores) - cut].mean())


@wa.hookimpl
def worldatlas_policies() -> list[type[OnCourse]]:
    return [OnCourse]


@wa.hookimpl
def worldatlas_aggregations() -> list[type[TrimmedMean]]:
    return [TrimmedMean]
