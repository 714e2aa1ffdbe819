"""What a video's page says of each metric: its numbers, and the figures of its panels."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any

import attrs
import numpy as np

from ..._analysis.benchmark.rules import NOT_COMPARABLE
from ..._analysis.cells import standing_notes
from ..._analysis.video_scores import VideoScores
from ..._contract.errors import describe
from ..._contract.panels import Figure, Picture, Plot, Scored, Table, Timeline
from ..._contract.results import Result
from ..._contract.samples import Frame
from ..._engine.registry import Registry
from ..._io.notices import log
from . import charts, media
from .folder import file_stem
from .videos import Video


@attrs.frozen(kw_only=True)
class Finding:
    """One metric on one video."""

    metric: str
    summary: str
    result: Result
    warnings: Sequence[str]
    series: VideoScores | None = None
    score: float | None = None
    place: int | None = None
    """Among the model's videos of the suite, the best being 1."""
    figures: list[tuple[str, Any]] = attrs.Factory(list)
    """The name of the template's macro for each, with what it draws."""
    notes: list[str] = attrs.Factory(list)


def findings(video: Video, series: Sequence[VideoScores], registry: Registry) -> list[Finding]:
    """A finding for each result of the row, those with a score first."""
    found = []
    for name, result in video.row.metrics.items():
        finding = _numbers(video, name, result, series, registry)
        if result.measured:
            _add_figures(finding, video, registry)
        found.append(finding)
    return sorted(found, key=lambda one: (one.score is None, not one.result.measured))


def _numbers(
    video: Video, name: str, result: Result, series: Sequence[VideoScores], registry: Registry
) -> Finding:
    row, metric = video.row, registry.metrics.get(name)
    finding = Finding(
        metric=name,
        summary=metric.summary if metric else "No installed plugin provides this metric.",
        result=result,
        warnings=result.warnings,
        notes=[NOT_COMPARABLE] * (result.eligibility_status == "diagnostic"),
    )
    for one in series:
        if one.key[:2] == (row.suite, name) and (
            measurement := one.measurements.get(row.sample_id)
        ):
            return attrs.evolve(
                finding,
                series=one,
                score=one.scale.factor * measurement.score,
                place=int((one.scale.sign * (one.scores() - measurement.score) > 0).sum()) + 1,
                warnings=measurement.warnings,
                notes=standing_notes(one.method, one.scale.normalization.caveats()),
            )
    return finding


def _add_figures(finding: Finding, video: Video, registry: Registry) -> None:
    """A panel that fails costs its remaining figures, and says so."""
    details, folder = finding.result.details, video.source.folder
    scored = Scored(
        result=finding.result,
        video=video.row.video,
        array=lambda key: media.kept_array(details.get(f"{key}_file"), folder),
        frame=functools.partial(_frame, video),
    )
    for name, panel in registry.choices("panel", finding.metric).items():
        try:
            for figure in panel().figures(scored):
                stem = f"{video.stem}-{file_stem(finding.metric)}-{len(finding.figures)}"
                finding.figures.extend(_drawn(figure, video, stem))
        except Exception as error:
            finding.notes.append(f"The panel {name} failed: {describe(error)}")
            log.warning("%s, %s: %s", video.source.model, video.row.sample_id, finding.notes[-1])


def _frame(video: Video, index: int) -> Frame | None:
    if isinstance(video.file, str) or index < 0:
        return None
    info = video.row.video
    if info and index >= info.frame_count:
        return None
    return media.read_frame(video.file, info.frame_indices[index] if info else index)


def _drawn(figure: Figure, video: Video, stem: str) -> Iterator[tuple[str, Any]]:
    if isinstance(figure, Timeline):
        if timeline := charts.timeline(figure, video.row.video):
            yield "timeline", timeline
    elif isinstance(figure, Plot):
        if plot := charts.plot(figure):
            yield "plot", plot
    elif isinstance(figure, Picture):
        image = media.fit(np.ascontiguousarray(figure.image), media.FIGURE_BOX)
        media.write_jpeg(video.media_folder / f"{stem}.jpg", image)
        yield "picture", {"title": figure.title, "caption": figure.caption, "stem": stem}
    elif isinstance(figure, Table):
        yield "table", attrs.evolve(figure, rows=[list(row) for row in figure.rows])
    else:
        raise TypeError(f"{type(figure).__name__} is not a figure")
