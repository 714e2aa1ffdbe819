"""One model's result on each metric, for a case's page: its numbers, headlines and figures."""

import functools
from collections.abc import Sequence

import attrs

from ..._analysis.means.cells import standing_notes
from ..._analysis.reading.video_scores import VideoScores
from ..._analysis.tables.words import own_notes
from ..._contract.results import Result
from ..._contract.samples import Frame
from ..._engine.registry import Registry
from ..._io.runs.features import KEY as FEATURES
from .figures import Canvas
from .folder import file_stem
from .videos import Video

MOTION_BY_FRAME = "motion_magnitude"
"""The benchmark's pixels a frame. Unless asked for, it gives way to the motion by the second."""
_ALIKE = 0.0005
"""Scores from 0 to 1 that differ by less are written alike, and share a place."""


@attrs.frozen(kw_only=True)
class MetricCard:
    """One metric on one video."""

    video: Video
    metric: str
    result: Result
    status: str
    warnings: Sequence[str]
    canvas: Canvas
    headlines: list[str] = attrs.Factory(list)
    series: VideoScores | None = None
    score: float | None = None
    """Out of 100, unless there is a `unit`."""
    unit: str | None = None
    place: int | None = None
    """Among the model's videos of the suite, the best being 1."""
    motion: float | None = None
    """Only beside a score that stillness flatters."""
    still: bool = False
    notes: Sequence[str] = ()


def metric_cards(
    video: Video, series: Sequence[VideoScores], registry: Registry
) -> list[MetricCard]:
    """A card for each metric that applies."""
    cards = [
        _numbers(video, name, result, series)
        for name, result in video.row.metrics.items()
        if result.eligibility_status != "not_applicable"
        if FEATURES not in result.details  # A set metric says nothing of one video.
        if result.error is None or result.error != video.row.error
    ]
    if any(card.motion is not None for card in cards) and not video.source.metrics:
        cards = [card for card in cards if card.metric != MOTION_BY_FRAME]
    for card in cards:
        if card.result.measured:
            _add_panels(card, video, registry)
    return cards


def _numbers(video: Video, name: str, result: Result, series: Sequence[VideoScores]) -> MetricCard:
    row = video.row
    pictures = video.media_folder / f"{video.stem}-{file_stem(name)}"
    card = MetricCard(
        video=video,
        metric=name,
        result=result,
        status=result.eligibility_status,
        warnings=[str(code) for code in result.warnings],
        canvas=Canvas(f"{video.source.model}, {row.sample_id}", pictures, row.video),
    )
    for one in series:
        if one.key[:2] == (row.suite, name) and (kept := one.measurements.get(row.sample_id)):
            return attrs.evolve(
                card,
                series=one,
                status=one.method.status,
                score=one.scale.factor * kept.score,
                unit=one.scale.unit,
                place=int(
                    (
                        one.scale.sign * (one.scores() - kept.score) > _ALIKE * one.scale.normalizes
                    ).sum()
                )
                + 1,
                motion=kept.motion,
                still=bool(kept.flattered),
                warnings=kept.warnings,
                notes=own_notes(standing_notes(one.method, one.scale.normalization.caveats())),
            )
    return card


def _add_panels(card: MetricCard, video: Video, registry: Registry) -> None:
    kept = video.source.scored(video.row, card.result)
    scored = attrs.evolve(kept, frame=functools.partial(_frame, video))
    for name, panel in registry.choices("panel", card.metric).items():
        with card.canvas.guarding(name):
            if headline := panel().headline(scored):
                card.headlines.append(headline)
        with card.canvas.guarding(name):
            card.canvas.draw(panel().figures(scored))


def _frame(video: Video, index: int) -> Frame | None:
    info = video.row.video
    if index < 0 or (info and index >= info.frame_count):
        return None
    return video.frame(info.frame_indices[index] if info else index)
