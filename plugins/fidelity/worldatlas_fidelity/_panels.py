"""A video's values frame by frame, set against repeating one true frame."""

from statistics import fmean
from typing import ClassVar

from worldatlas_core import Figure, Panel, Scored, Timeline

from ._evidence import LPIPS, PSNR, SSIM, paired_frames


class _ByFrame(Panel):
    name = "by_frame"
    metric: ClassVar[str]
    higher_is_better: ClassVar[bool] = True
    unit: ClassVar[str] = ""
    usual: ClassVar[tuple[float, float]] = (0, 1)

    def headline(self, scored: Scored) -> str:
        details = scored.result.details
        truth = details.get("ground_truth", {})
        given = truth.get("first_frame") or truth.get("prediction_first_frame")
        # Without a conditioning frame the baseline starts exact, which says nothing about either.
        own, still = (
            fmean(details[key][0 if given else 1 :]) for key in ("per_frame", "per_frame_baseline")
        )
        wins = own > still if self.higher_is_better else own < still
        own_text, still_text = (
            f"{round(value, 3):.3g} {self.unit}".strip() for value in (own, still)
        )
        return (
            f"{'The' if given else 'After its first frame, the'} video is "
            f"{'closer' if wins else 'no closer'} to the truth than a repeat of the "
            f"{'last conditioning' if given else 'first true'} frame: "
            f"{own_text} against {still_text}."
        )

    def figures(self, scored: Scored) -> list[Figure]:
        values, video = scored.result.details["per_frame"], scored.video
        if video:  # A frame without a true one shows the value of the one before it.
            frames = paired_frames(scored.result.details, video)
            places = (max(one - frames.start, 0) // frames.step for one in video.frame_indices)
            values = [values[place] for place in places if place < len(values)]
        return [
            Timeline(
                title=f"{self.metric.upper()} of each frame",
                values=values,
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
