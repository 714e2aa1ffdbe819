"""The `pixels` backend: PSNR and SSIM in one pass."""

import itertools
from collections.abc import Iterator

from worldatlas_core import Context, Frame, PairedBackend

from .._evidence import PIXEL_ERRORS, PSNR, SSIM, FrameScores


class Pixels(PairedBackend[FrameScores]):
    """PSNR and SSIM over RGB, as scikit-image computes them."""

    name = "pixels"
    metric = PIXEL_ERRORS

    def compare(self, pairs: Iterator[tuple[Frame, Frame]], context: Context) -> FrameScores:
        from .similarity import Ssim, psnr

        scores = FrameScores({PSNR: [], SSIM: []}, {PSNR: [], SSIM: []})
        opening = next(pairs)
        kept = opening[1] if context.conditioning is None else context.conditioning
        ssim = Ssim(kept)
        for frame, true in itertools.chain([opening], pairs):
            own, still = ssim(true, frame)
            scores.per_frame[SSIM].append(own)
            scores.baseline[SSIM].append(still)
            scores.per_frame[PSNR].append(psnr(true, frame))
            scores.baseline[PSNR].append(psnr(true, kept))
        return scores
