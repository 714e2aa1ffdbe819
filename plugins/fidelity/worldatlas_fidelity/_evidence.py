"""The metrics' names, and what their backends measure."""

from collections.abc import Mapping
from typing import Any

import attrs

from worldatlas_core import Evidence, VideoInfo

PSNR, SSIM, LPIPS = "psnr", "ssim", "lpips"
PIXEL_ERRORS = "pixel_errors"
"""The kind of evidence that PSNR and SSIM share."""

IDENTICAL_DB = 100.0
"""The PSNR of a frame without any error, which would otherwise be infinite."""


@attrs.frozen(eq=False)
class FrameScores(Evidence):
    """By metric, a value for each scored frame."""

    per_frame: dict[str, list[float]]
    baseline: dict[str, list[float]]
    """Those of a video that repeats the last conditioning frame, or else the first true one."""


def paired_frames(details: Mapping[str, Any], video: VideoInfo) -> range:
    """The frame of each value. At a higher rate than the truth's, some frames have none."""
    frames, truth = video.frame_indices, details.get("ground_truth", {})
    first = truth.get("prediction_first_frame", frames.start)
    return range(first, frames.stop, truth.get("prediction_stride", frames.step))
