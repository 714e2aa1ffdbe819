"""What a case's page shows: every model's video on one clock, and their results side by side."""

import contextlib
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import attrs

from ..._analysis.means.cells import key_of
from ..._analysis.reading.case_scores import CaseScore
from ..._analysis.reading.choice import place_of
from ..._analysis.reading.model_runs import ModelRun
from ..._analysis.verdicts.ranking import Board, Standings
from ..._contract.errors import SampleError
from ..._contract.samples import USUAL_FPS
from ..._engine.registry import Registry
from ..._io.frame_folders import content_sha256
from ..._io.runs.records import manifest_columns
from ..._io.sharing import shared_fields
from . import media, notices, wording
from .folder import file_stem
from .metric_cards import MetricCard
from .videos import Video, series_of

_IN_A_LINE = 6
"""Videos that are still large enough side by side."""
_UNLIKE = notices.Notice(
    "These scores were measured under different conditions, and do not compare."
)


@attrs.frozen(kw_only=True)
class Clip:
    """A video's place on the page's clock."""

    stem: str
    preview: media.Preview | str
    """Or else why there is none."""
    fps: float | None
    shift: int
    """The frames by which its frame 0 comes after the start of the clock."""
    video: Video | None = None
    """None for a true video."""
    true_for: Sequence[Video] = ()
    """Whose true video it is, if the page has several."""

    @property
    def rate(self) -> float:
        return self.fps or USUAL_FPS

    def seconds(self, frame: int) -> float:
        return (frame + self.shift) / self.rate


@attrs.frozen(kw_only=True)
class Entrant:
    """A model on a case's page."""

    model: str
    videos: Sequence[Video]
    """Empty if its run has none of the case."""
    video_count: int
    """With those that the page leaves out."""
    scores: Mapping[str, CaseScore]
    """By metric."""


def entrants(ranked: Standings, videos: Sequence[Video]) -> list[Entrant]:
    """Every model that has rows."""
    suite, case = videos[0].case

    def scores(source: ModelRun) -> Iterator[tuple[str, CaseScore]]:
        for one in series_of(ranked, source):
            if one.suite == suite and case in one.cases.names:
                place = one.cases.names.index(case)
                yield one.metric, CaseScore(one, place, float(one.cases.values[place]))

    return [
        Entrant(
            model=source.model,
            videos=(own := [video for video in videos if video.source is source]),
            video_count=list(suites.get(suite, {}).values()).count(case),
            scores=dict(scores(source)) if own and own[0].seed else {},
        )
        for source, suites in ranked.case_of.items()
        if suites
    ]


def layout(models: Sequence[Entrant], clips: Sequence[Clip]) -> dict[str, int]:
    """The grid of the videos, on a wide and a narrow screen. Many seeds take a line a model."""
    truths = sum(clip.video is None for clip in clips)
    counts = [max(len(one.videos), 1) for one in models]
    total = sum(counts) + truths
    if by_model := total > _IN_A_LINE and len(counts) > 1 and max(counts) > 2:
        rows, wide = len(counts), max(counts) + bool(truths)
    else:
        rows = math.ceil(math.sqrt(total / _IN_A_LINE))
        wide = math.ceil(total / rows)
    narrow = wide if by_model else min(math.ceil(math.sqrt(total)), _IN_A_LINE // 2)
    return {"rows": rows, "wide": wide, "narrow": narrow, "by_model": by_model}


def clips(videos: Sequence[Video]) -> list[Clip]:
    """Write the previews of a case. With a true video, frames that were compared show together."""
    own = {v: Clip(stem=v.stem, preview=v.preview, fps=v.fps, shift=0, video=v) for v in videos}
    alike: dict[str | None, tuple[Path, list[Video]]] = {}
    for video in videos:
        with contextlib.suppress(SampleError, OSError):
            if file := video.true_file():
                # Files of two panels each have a copy of one true video.
                content = None if file == video.file else content_sha256(file)
                alike.setdefault(content, (file, []))[1].append(video)
    truths = []
    for file, paired in alike.values():
        truth = _true_clip(file, paired)
        truths.append(attrs.evolve(truth, true_for=paired if len(alike) > 1 else ()))
        for video in paired:
            fps = video.fps or (truth.fps and truth.fps / video.truth.ratio)
            shift = round((video.truth.shift + truth.shift) / video.truth.ratio)
            own[video] = attrs.evolve(own[video], fps=fps, shift=shift)
    return [*own.values(), *truths]


def _true_clip(true_file: Path, videos: Sequence[Video]) -> Clip:
    start, first = min(video.truth.shift for video in videos), videos[0]
    counts = ((v.truth, v.row.video.source_frame_count) for v in videos if v.row.video)
    end = max((truth.shift + math.ceil(truth.ratio * count) for truth, count in counts), default=0)
    stem = file_stem(first.stem, "true")
    preview: media.Preview | str = "the file cannot be read"
    with contextlib.suppress(SampleError, OSError):
        span = max(start, 0), end if end > 0 else None
        preview = media.write_preview(true_file, first.media_folder / stem, *span, first.truth.crop)
    # The true frames play at the rate at which they were paired, whatever their file says.
    rates = [*(v.fps and v.fps * v.truth.ratio for v in videos), getattr(preview, "fps", None)]
    fps = next(
        filter(None, rates), USUAL_FPS * first.truth.ratio if first.truth.ratio != 1 else None
    )
    return Clip(stem=stem, preview=preview, fps=fps, shift=-start)


def asked(videos: Sequence[Video], fields: Sequence[str]) -> dict[str, dict[str, list[Video]]]:
    """The prompt, the request and the fields asked for: each value, with the videos that had it."""
    found: dict[str, dict[str, list[Video]]] = {}
    for video in videos:
        columns = shared_fields(manifest_columns(video.row)) | {"prompt": video.prompt}
        for name in dict.fromkeys(("prompt", "camera_path", *fields)):
            if (value := columns.get(name)) not in (None, ""):
                text = wording.field_text(value)
                found.setdefault(name, {}).setdefault(text, []).append(video)
    if list(found.get("prompt", ())) == [videos[0].title]:
        del found["prompt"]
    return found


def remarks(
    cards: Sequence[MetricCard], board: Board, registry: Registry
) -> Iterator[notices.Sighting]:
    unlike = {key_of(cell) for cell in board.cells if not cell.comparable}
    for card in cards:
        own = [notices.of_warning(code, registry.warnings) for code in card.warnings]
        keys = [one.series.key for one in cards if one.series and one.metric == card.metric]
        if card.series and keys[1:] and (len(set(keys)) > 1 or keys[0] in unlike):
            own.append(_UNLIKE)
        for notice in (*own, *map(notices.split, (*card.result.advice, *card.notes))):
            yield notice, card.video.source.model, wording.title_of(card.metric, board, registry)


def unscored(
    videos: Iterable[Video], board: Board, registry: Registry
) -> Iterator[notices.Sighting]:
    """Why a video has no card for a metric that the first page names."""
    named = {*board.titles, *(gap.metric for gap in board.unscored)}
    for video in videos:
        model, row = video.source.model, video.row
        if row.error:
            yield notices.split(f"No score: {row.error}"), model, "any metric"
        for name, result in row.metrics.items():
            if result.eligibility_status == "not_applicable" and name in named and not row.error:
                reason = notices.split(f"No score: {result.error or 'it does not apply'}")
                yield reason, model, wording.title_of(name, board, registry)


def by_metric(cards: Iterable[MetricCard], chosen: Sequence[str]) -> dict[str, list[MetricCard]]:
    """Each metric's cards: as chosen, or else those that failed and then those that differ most."""
    found: dict[str, list[MetricCard]] = {}
    for card in cards:
        found.setdefault(card.metric, []).append(card)
    order = sorted(found, key=lambda name: (place_of(name, chosen)[0], _urgency(found[name])))
    return {name: found[name] for name in order}


def _urgency(cards: Sequence[MetricCard]) -> tuple[bool, bool, float, float]:
    points = [card.score for card in cards if card.score is not None and card.unit is None]
    low, high = min(points, default=math.inf), max(points, default=0)
    measured = all(card.result.measured for card in cards)
    return measured, all(card.score is None for card in cards), low - high, low
