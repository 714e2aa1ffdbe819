"""The metrics' names, and what their backends measure."""

import attrs

from worldatlas_core import Evidence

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
    """The values of a video that repeats the first scored frame of the true one."""
