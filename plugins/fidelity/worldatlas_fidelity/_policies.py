"""Each metric is the mean over frames, as papers report it."""

from itertools import takewhile
from statistics import fmean
from typing import Any, ClassVar

from worldatlas_core import Policy, Score, VideoInfo

from ._evidence import IDENTICAL_DB, LPIPS, PSNR, SSIM, FrameScores, paired_frames


class FrameMean(Policy[FrameScores, None]):
    """The mean of the frames' values."""

    name = "mean"
    metric: ClassVar[str]
    depends_on = ("size", "rate", "length")

    def score(self, evidence: FrameScores, request: None, video: VideoInfo) -> Score:
        values, frames = evidence.per_frame[self.metric], paired_frames(evidence.details, video)
        worst = values.index(max(values) if self.metric == LPIPS else min(values))
        return Score(
            fmean(values),
            details={"per_frame": values, "per_frame_baseline": evidence.baseline[self.metric]},
            worst_frame=video.frame_indices.index(frames[worst]),
            advice=self.advice(values, frames),
        )

    def advice(self, values: list[float], frames: range) -> list[str]:
        return []


class Psnr(FrameMean):
    """The mean of the frames' PSNR, and not the PSNR of their mean error."""

    metric = PSNR

    def advice(self, values: list[float], frames: range) -> list[str]:
        copies = len([*takewhile(IDENTICAL_DB.__eq__, values)])
        if not 0 < copies < len(values):
            return []
        return [
            f"Some predictions open with ground-truth frames, which count as {IDENTICAL_DB:g} "
            f"dB. If those are conditioning frames, set frames.start={frames[copies]}."
        ]


class Ssim(FrameMean):
    """The mean of the frames' SSIM."""

    metric = SSIM


class Lpips(FrameMean):
    """The mean of the frames' LPIPS."""

    metric = LPIPS


POLICIES: list[type[Policy[Any, Any]]] = [Psnr, Ssim, Lpips]
