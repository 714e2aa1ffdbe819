"""What a video's page says of each metric: why it scored so, its numbers, and its figures."""

import functools
import math
from collections.abc import Sequence

import attrs

from ..._analysis.means.cells import standing_notes
from ..._analysis.reading.video_scores import VideoScores
from ..._analysis.tables.words import own_notes
from ..._contract.results import Result
from ..._contract.samples import Frame
from ..._engine.registry import Registry
from . import media
from .figures import Canvas
from .folder import file_stem
from .videos import Video


@attrs.frozen(kw_only=True)
class MetricCard:
    """One metric on one video."""

    metric: str
    summary: str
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
    """A card for each metric that applies, in the order of `_urgency`."""
    cards = []
    for name, result in video.row.metrics.items():
        unread = result.error is not None and result.error == video.row.error
        if result.eligibility_status != "not_applicable" and not unread:
            cards.append(_numbers(video, name, result, series, registry))
            if result.measured:
                _add_panels(cards[-1], video, registry)
    return sorted(cards, key=_urgency)


def _urgency(card: MetricCard) -> tuple[bool, bool, float]:
    """Failures, scores from the lowest up, values in a unit, then what is not ranked."""
    points = math.inf if card.unit or card.score is None else card.score
    return card.result.measured, card.score is None, points


def not_applicable(video: Video) -> dict[str, list[str]]:
    """The metrics that have no card, by their reason."""
    found: dict[str, list[str]] = {}
    for name, result in video.row.metrics.items():
        if result.eligibility_status == "not_applicable":
            found.setdefault(result.error or "no reason was recorded", []).append(name)
    return found


def _numbers(
    video: Video, name: str, result: Result, series: Sequence[VideoScores], registry: Registry
) -> MetricCard:
    row, metric = video.row, registry.metrics.get(name)
    pictures = video.media_folder / f"{video.stem}-{file_stem(name)}"
    card = MetricCard(
        metric=name,
        summary=metric.summary if metric else "No installed plugin provides this metric.",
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
                place=int((one.scale.sign * (one.scores() - kept.score) > 0).sum()) + 1,
                motion=kept.motion,
                still=kept.still,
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
    if isinstance(video.file, str) or index < 0:
        return None
    info = video.row.video
    if info and index >= info.frame_count:
        return None
    return media.read_frame(video.file, info.frame_indices[index] if info else index)
