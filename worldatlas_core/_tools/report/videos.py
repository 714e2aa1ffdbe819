"""Chooses the cases that get a page, and fetches each model's row and preview."""

import functools
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeAlias

import attrs

from ..._analysis.reading.model_runs import ModelRun
from ..._analysis.reading.video_scores import VideoKey, VideoScores
from ..._analysis.verdicts.ranking import Standings
from ..._contract.errors import SampleError, describe
from ..._contract.results import Row
from ..._contract.samples import GROUND_TRUTH, Crop, Frame
from ..._io.benchmark.predictions import Predictions
from ..._io.inputs.gt_videos import FIELD
from ..._io.runs.records import manifest_columns
from . import media
from .folder import file_stem

CaseKey: TypeAlias = tuple[str, str]
"""A suite and a sample id."""

_SMALL_RUN = 24
_EXTREMES = 3
_FEW_MODELS = 3
"""More models get one extreme each, since every page has a video of each model."""


@attrs.frozen
class Truth:
    """Where a video stands in its true video."""

    shift: int
    """The number of the true frame that belongs to its frame 0."""
    ratio: float
    """True frames for each of its own."""
    crop: Crop | None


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
        info = self.row.video
        end, crop = (info.source_frame_count, info.crop) if info else (None, None)
        try:
            return media.write_preview(self.file, self.media_folder / self.stem, 0, end, crop, info)
        except (SampleError, OSError) as error:
            return describe(error)

    @property
    def plays(self) -> bool:
        return isinstance(self.preview, media.Preview)

    @property
    def fps(self) -> float | None:
        return self.row.video.fps if self.row.video else getattr(self.preview, "fps", None)

    @property
    def prompt(self) -> str | None:
        prompt = self.row.prompt_target or manifest_columns(self.row).get("prompt")
        return str(prompt) if prompt else None

    def frame(self, number: int) -> Frame | None:
        """A frame of the source, cropped as it was scored."""
        info = self.row.video
        return None if isinstance(self.file, str) else media.read_frame(self.file, number, info)

    def worst_frame(self, metric: str) -> int | None:
        moment = self.row.metrics[metric].details.get("worst_moment")
        frame = moment.get("frame") if isinstance(moment, dict) else None
        return frame if isinstance(frame, int) and frame >= 0 else None

    def still(self, metric: str, like: "Video") -> str:
        """Write its frame at the worst moment of `like`, and return the picture's name."""
        speed = self.fps / like.fps if self.fps and like.fps else 1
        lead = (like.truth.shift - self.truth.shift) / self.truth.ratio
        number = round(speed * (like.worst_frame(metric) or 0) + lead)
        frames = self.preview.frames if isinstance(self.preview, media.Preview) else range(1)
        index = min(max(number // frames.step, 0), len(frames) - 1)
        path = self.media_folder / f"{self.stem}{f'-{index}' * bool(index)}.jpg"
        if not path.exists():
            frame = media.read_frame(self.media_folder / f"{self.stem}.mp4", index)
            assert frame is not None
            media.write_jpeg(path, frame)
        return path.name

    def true_file(self) -> Path | None:
        """The true video, which the manifest names or which lies under `--gt-videos`."""
        job = self.source.info.get("job") or {}
        if typed := self.row.fields.get(FIELD):
            manifests = (Path(one).parent for one in job.get("inputs", ()))
            return media.find(typed, *manifests, self.source.folder)
        root = media.find(job.get("gt_videos"))
        if root and root.is_dir():
            return _true_folder(self.source, root).find({}, self.row.sample_id, self.row.suite)
        return root

    @functools.cached_property
    def truth(self) -> Truth:
        """As a result accounts for it, or else as the run's settings imply."""
        for result in self.row.metrics.values():
            if told := result.details.get(GROUND_TRUTH):
                ratio = told["stride"] / told["prediction_stride"]
                shift = told["first_frame"] - ratio * told["prediction_first_frame"]
                return Truth(round(shift), ratio, told["crop"])
        window = self.source.info.get("frames") or {}
        shift = 0 if window.get("gt_start") is None else window["gt_start"] - window["start"]
        return Truth(int(shift), 1, window.get("gt_crop"))

    def page(self, metric: str | None = None) -> str:
        """Its case's page from the top of the report, or its card for a metric on that page."""
        path = f"videos/{file_stem(self.row.suite, self.row.sample_id)}.html"
        return f"{path}#{file_stem(self.source.model, metric)}" if metric else path


@functools.lru_cache(maxsize=1)
def _true_folder(source: ModelRun, root: Path) -> Predictions:
    """Listing a folder of true videos is slow, so it is done once for a run."""
    return Predictions(root)


def series_of(ranked: Standings, source: ModelRun) -> list[VideoScores]:
    found = [one for members in ranked.groups.values() for one in members if one.source is source]
    return sorted(found, key=lambda one: (one.suite, one.metric))


def worst_first(series: VideoScores) -> list[str]:
    sign, kept = series.scale.sign, series.measurements
    return sorted(kept, key=lambda name: (sign * kept[name].score, name))


def choose(ranked: Standings, extremes: int | None, samples: Iterable[str]) -> set[CaseKey]:
    """The extremes of every series, the samples asked for, and by default all of a small run."""
    asked = set(samples)
    ranked.require_samples(asked)
    every = {(s, r.id) for own in ranked.rows.values() for s, rows in own.items() for r in rows}
    if extremes is None:
        if len(every) <= _SMALL_RUN:
            return every
        extremes = _EXTREMES if len(ranked.rows) <= _FEW_MODELS else 1
    chosen = {key for key in every if key[1] in asked}
    for members in ranked.groups.values() if extremes > 0 else ():
        for series in members:
            order = worst_first(series)
            chosen |= {(series.suite, name) for name in order[:extremes] + order[-extremes:]}
    return chosen


def fetch(
    sources: Sequence[ModelRun], keys: Collection[CaseKey], media_folder: Path
) -> dict[VideoKey, Video]:
    """Read the rows of some cases. A retry's results replace those that were not measured."""
    rows: dict[VideoKey, Row] = {}
    for key, row in _rows(sources, keys):
        if earlier := rows.get(key):
            measured = {name: one for name, one in earlier.metrics.items() if one.measured}
            if measured and row.error:
                continue
            row = attrs.evolve(row, metrics=earlier.metrics | row.metrics | measured)
        rows[key] = row
    return {key: Video(key[0], row, media_folder) for key, row in rows.items()}


def _rows(sources: Sequence[ModelRun], keys: Collection[CaseKey]) -> Iterator[tuple[VideoKey, Row]]:
    for source in sources if keys else ():
        for _, row in source.rows():
            if (row.suite, row.sample_id) in keys:
                yield (source, row.suite, row.sample_id), row
