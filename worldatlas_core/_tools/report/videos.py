"""Chooses the videos that get a page, and fetches their rows and previews."""

import functools
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

import attrs

from ..._analysis.reading.model_runs import ModelRun
from ..._analysis.reading.video_scores import VideoKey, VideoScores
from ..._analysis.verdicts.ranking import Standings
from ..._contract.errors import SampleError, describe
from ..._contract.results import Row
from . import media
from .folder import file_stem

_SMALL_RUN = 24
_EXTREMES = 3


@attrs.frozen(eq=False)
class Video:
    """A row, with the files that the report makes of it."""

    source: ModelRun
    row: Row
    media_folder: Path

    @functools.cached_property
    def stem(self) -> str:
        return file_stem(self.source.model, self.row.suite, self.row.sample_id)

    @functools.cached_property
    def file(self) -> Path | str:
        """The video, or else why it cannot be had."""
        try:
            return media.scored_video(self.row, self.source.folder)
        except (SampleError, OSError) as error:
            return describe(error)

    @functools.cached_property
    def preview(self) -> media.Preview | str:
        """The preview, written on first use, or else why there is none."""
        if isinstance(self.file, str):
            return self.file
        count = self.row.video.source_frame_count if self.row.video else None
        try:
            return media.write_preview(self.file, self.media_folder / self.stem, count)
        except (SampleError, OSError) as error:
            return describe(error)

    def page(self, metric: str | None = None) -> str:
        """Its page from the top of the report, or a metric's card on that page."""
        return f"videos/{self.stem}.html" + (f"#{file_stem(metric)}" if metric else "")

    @property
    def input_asset(self) -> Path:
        return self.media_folder / f"{self.stem}-input.jpg"

    @property
    def plays(self) -> bool:
        return isinstance(self.preview, media.Preview)


def series_of(ranked: Standings, source: ModelRun) -> list[VideoScores]:
    found = [one for members in ranked.groups.values() for one in members if one.source is source]
    return sorted(found, key=lambda one: (one.suite, one.metric))


def worst_first(series: VideoScores) -> list[str]:
    sign, kept = series.scale.sign, series.measurements
    return sorted(kept, key=lambda name: (sign * kept[name].score, name))


def choose(ranked: Standings, extremes: int | None, samples: Iterable[str]) -> set[VideoKey]:
    """The extremes of every series, the samples asked for, and by default all of a small run."""
    asked = set(samples)
    ranked.require_samples(asked)
    chosen: set[VideoKey] = set()
    for source, suites in ranked.cases.items():
        everything = extremes is None and sum(map(len, suites.values())) <= _SMALL_RUN
        for suite, cases in suites.items():
            chosen |= {(source, suite, case.id) for case in cases if everything or case.id in asked}
        count = _EXTREMES if extremes is None else extremes
        for series in series_of(ranked, source) if count > 0 else ():
            order = worst_first(series)
            chosen |= {(source, series.suite, name) for name in order[:count] + order[-count:]}
    return chosen


def fetch(
    sources: Sequence[ModelRun], keys: Collection[VideoKey], media_folder: Path
) -> dict[VideoKey, Video]:
    """Read the rows of some videos. A retry's results replace those that were not measured."""
    rows: dict[VideoKey, Row] = {}
    for key, row in _rows(sources, keys):
        if earlier := rows.get(key):
            measured = {name: one for name, one in earlier.metrics.items() if one.measured}
            if measured and row.error:
                continue
            row = attrs.evolve(row, metrics=earlier.metrics | row.metrics | measured)
        rows[key] = row
    return {key: Video(key[0], row, media_folder) for key, row in rows.items()}


def _rows(
    sources: Sequence[ModelRun], keys: Collection[VideoKey]
) -> Iterator[tuple[VideoKey, Row]]:
    wanted = {source for source, _, _ in keys}
    for source in filter(wanted.__contains__, sources):
        for _, row in source.rows():
            if (key := (source, row.suite, row.sample_id)) in keys:
                yield key, row
