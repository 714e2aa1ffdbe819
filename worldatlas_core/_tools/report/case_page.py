"""What a case's page shows: every model's video on one clock, and their results side by side."""

import contextlib
import math
from collections.abc import Iterable, Iterator, Sequence

import attrs

from ..._analysis.means.cells import key_of
from ..._analysis.verdicts.ranking import Board
from ..._contract.errors import SampleError
from ..._contract.samples import USUAL_FPS
from ..._engine.registry import Registry
from ..._io.runs.records import manifest_columns
from ..._io.sharing import shared_fields
from . import media, notices, wording
from .folder import file_stem
from .metric_cards import MetricCard
from .videos import Video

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
    """None for the true video."""

    @property
    def rate(self) -> float:
        return self.fps or USUAL_FPS

    def seconds(self, frame: int) -> float:
        return (frame + self.shift) / self.rate


def clips(videos: Sequence[Video]) -> list[Clip]:
    """Write the previews of a case. With a true video, frames that were compared show together."""
    own = [Clip(stem=v.stem, preview=v.preview, fps=v.fps, shift=0, video=v) for v in videos]
    true_file = next(filter(None, (video.true_file() for video in videos)), None)
    if true_file is None:
        return own
    start, first = min(video.truth.shift for video in videos), videos[0]
    counts = ((v.truth, v.row.video.source_frame_count) for v in videos if v.row.video)
    end = max((truth.shift + math.ceil(truth.ratio * count) for truth, count in counts), default=0)
    stem = file_stem(first.row.suite, first.row.sample_id, "true")
    preview: media.Preview | str = "the file cannot be read"
    with contextlib.suppress(SampleError, OSError):
        span = max(start, 0), end if end > 0 else None
        preview = media.write_preview(true_file, first.media_folder / stem, *span, first.truth.crop)
    # The true frames play at the rate at which they were paired, whatever their file says.
    rates = [*(v.fps and v.fps * v.truth.ratio for v in videos), getattr(preview, "fps", None)]
    fps = next(
        filter(None, rates), USUAL_FPS * first.truth.ratio if first.truth.ratio != 1 else None
    )
    return [
        *(
            attrs.evolve(
                clip,
                fps=clip.fps or (fps and fps / video.truth.ratio),
                shift=round((video.truth.shift - start) / video.truth.ratio),
            )
            for clip, video in zip(own, videos, strict=True)
        ),
        Clip(stem=stem, preview=preview, fps=fps, shift=-start),
    ]


def asked(videos: Sequence[Video], fields: Sequence[str]) -> dict[str, dict[str, list[str]]]:
    """The prompt, the request and the fields asked for: each value, with the models that had it."""
    found: dict[str, dict[str, list[str]]] = {}
    for video in videos:
        columns = shared_fields(manifest_columns(video.row)) | {"prompt": video.prompt}
        for name in dict.fromkeys(("prompt", "camera_path", *fields)):
            if (value := columns.get(name)) not in (None, ""):
                text = wording.field_text(value)
                found.setdefault(name, {}).setdefault(text, []).append(video.source.model)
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
            yield notice, card.video.source.model, wording.title_of(card.metric, registry)


def unscored(videos: Iterable[Video], registry: Registry) -> Iterator[notices.Sighting]:
    """Why the metrics that have no card have none."""
    for video in videos:
        model, row = video.source.model, video.row
        if row.error:
            yield notices.split(f"No score: {row.error}"), model, "any metric"
        for name, result in row.metrics.items():
            if result.eligibility_status == "not_applicable" and not row.error:
                reason = notices.split(f"No score: {result.error or 'it does not apply'}")
                yield reason, model, wording.title_of(name, registry)


def by_metric(cards: Iterable[MetricCard]) -> dict[str, list[MetricCard]]:
    """Each metric's cards. The metrics that failed come first, then those that differ most."""
    found: dict[str, list[MetricCard]] = {}
    for card in cards:
        found.setdefault(card.metric, []).append(card)
    return dict(sorted(found.items(), key=lambda item: _urgency(item[1])))


def _urgency(cards: Sequence[MetricCard]) -> tuple[bool, bool, float, float]:
    points = [card.score for card in cards if card.score is not None and not card.unit]
    low, high = min(points, default=math.inf), max(points, default=0)
    measured = all(card.result.measured for card in cards)
    return measured, all(card.score is None for card in cards), low - high, low
