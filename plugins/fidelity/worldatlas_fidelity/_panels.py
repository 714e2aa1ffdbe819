"""A video's values frame by frame, set against repeating the first true frame."""

from statistics import fmean
from typing import ClassVar

from worldatlas_core import Figure, Panel, Scored, Timeline

from ._evidence import LPIPS, PSNR, SSIM


class _ByFrame(Panel):
    name = "by_frame"
    metric: ClassVar[str]
    higher_is_better: ClassVar[bool] = True
    unit: ClassVar[str] = ""
    usual: ClassVar[tuple[float, float]] = (0, 1)

    def headline(self, scored: Scored) -> str:
        # The baseline is exact on its first frame, which says nothing about either.
        own, still = (
            fmean(scored.result.details[key][1:]) for key in ("per_frame", "per_frame_baseline")
        )
        wins = own > still if self.higher_is_better else own < still
        own_text, still_text = (
            f"{round(value, 3):.3g} {self.unit}".strip() for value in (own, still)
        )
        return (
            f"After its first frame, the video is {'closer' if wins else 'no closer'} to the truth "
            f"than a repeat of the first true frame: {own_text} against {still_text}."
        )

    def figures(self, scored: Scored) -> list[Figure]:
        return [
            Timeline(
                title=f"{self.metric.upper()} of each frame",
                values=scored.result.details["per_frame"],
                unit=self.unit,
                higher_is_better=self.higher_is_better,
                value_range=self.usual,
            )
        ]


class PsnrPanel(_ByFrame):
    """PSNR along the video."""

    metric, unit, usual = PSNR, "dB", (10, 40)


class SsimPanel(_ByFrame):
    """SSIM along the video."""

    metric = SSIM


class LpipsPanel(_ByFrame):
    """LPIPS along the video."""

    metric, higher_is_better = LPIPS, False


PANELS: list[type[Panel]] = [PsnrPanel, SsimPanel, LpipsPanel]
