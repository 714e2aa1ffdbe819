"""Chooses the videos that get a page, and fetches their rows and previews."""

import functools
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeAlias

import attrs

from ..._analysis.reading.collecting import ROW_MISSING
from ..._analysis.reading.model_runs import ModelRun
from ..._analysis.reading.video_scores import VideoKey, VideoScores
from ..._analysis.verdicts.ranking import Standings
from ..._contract.errors import SampleError, describe
from ..._contract.results import Row
from ..._contract.samples import GROUND_TRUTH, Crop, Frame
from ..._io.cases import stated_case
from ..._io.inputs.gt_videos import FIELD
from ..._io.runs.records import manifest_columns
from . import media, names
from .folder import file_stem

CaseKey: TypeAlias = tuple[str, str]
"""A suite and a case."""

_SMALL_RUN = 24
_EXTREMES = 3
_FEW_VIDEOS = 3
"""If a page has more videos than this, a model gets one extreme."""
_MOST_SEEDS = 8
"""Of one model on a page. Prediction papers make a hundred, which no browser plays at once."""
_LONGEST_TITLE = 100
"""Characters of a prompt that head a page. A longer one stands whole under its beginning."""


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
    case: CaseKey
    title: str
    """That of its case's page."""
    seed: str
    """What tells it from the model's other videos of the case. Empty if there are none."""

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
        """The true video, which the manifest named or `--gt-videos` found."""
        job = self.source.info.get("job") or {}
        manifests = (Path(one).parent for one in job.get("inputs", ()))
        return media.find(self.row.fields.get(FIELD), *manifests, self.source.folder)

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

    def anchor(self, metric: str) -> str:
        return file_stem(self.source.model, self.row.sample_id, metric)

    def page(self, metric: str | None = None) -> str:
        """Its case's page from the top of the report, or its card for a metric on that page."""
        path = f"videos/{file_stem(*self.case, self.title)}.html"
        return f"{path}#{self.anchor(metric)}" if metric else path


def series_of(ranked: Standings, source: ModelRun) -> list[VideoScores]:
    found = [one for members in ranked.groups.values() for one in members if one.source is source]
    return sorted(found, key=lambda one: (one.suite, one.metric))


def absent_cases(ranked: Standings, series: VideoScores) -> list[str]:
    """Those that its rivals have a score for and it has no row of, not even one that is lost."""
    scored = {case: None for one in ranked.groups[series.key] for case in one.cases.names}
    own = set(series.case_of.values())
    lost = sum(one.reason == ROW_MISSING for one in series.omissions)
    return [case for case in scored if case not in own][lost:]


def worst_first(series: VideoScores) -> list[str]:
    sign, kept = series.scale.sign, series.measurements
    return sorted(kept, key=lambda name: (sign * kept[name].score, name))


def case_key(ranked: Standings, key: VideoKey) -> CaseKey:
    source, suite, name = key
    return suite, ranked.case_of[source][suite][name]


def _cases(ranked: Standings) -> Iterator[tuple[VideoKey, CaseKey]]:
    for source, suites in ranked.case_of.items():
        for suite, case_of in suites.items():
            yield from (((source, suite, name), (suite, case)) for name, case in case_of.items())


def choose(ranked: Standings, extremes: int | None, samples: Iterable[str]) -> set[VideoKey]:
    """The extremes of every series, the samples asked for, and each case of a small run."""
    asked = set(samples)
    ranked.require_samples(asked)
    every = dict(_cases(ranked))
    chosen = {key for key in every if key[2] in asked}
    if extremes is None:
        one_each = {case: key for key, case in every.items()}
        chosen.update(one_each.values() if len(one_each) <= _SMALL_RUN else ())
        extremes = _EXTREMES if len(every) <= _FEW_VIDEOS * len(one_each) else 1
    for members in ranked.groups.values() if extremes > 0 else ():
        for series in members:
            order = worst_first(series)
            chosen |= {
                (series.source, series.suite, n) for n in order[:extremes] + order[-extremes:]
            }
    return chosen


def fetch(
    ranked: Standings, wanted: Collection[VideoKey], media_folder: Path
) -> dict[VideoKey, Video]:
    """Those videos and all models' others of their cases, in the order of models and of rows."""
    cases = {case_key(ranked, key) for key in wanted}
    seeds: dict[tuple[ModelRun, CaseKey], list[VideoKey]] = {}
    for key, case in _cases(ranked):
        if case in cases:
            seeds.setdefault((key[0], case), []).append(key)
    labels: dict[VideoKey, str] = {}
    for keys in seeds.values():
        first = sorted(keys, key=lambda key: key not in wanted)[:_MOST_SEEDS]
        kept = [key for key in keys if key in wanted or key in first]
        short = names.shortened([key[2] for key in kept], names.OF_A_SEED)
        labels |= {key: short[key[2]] if keys[1:] else "" for key in kept}
    rows = _rows(labels)
    alike: dict[CaseKey, list[Row]] = {}
    for key, row in rows.items():
        alike.setdefault(case_key(ranked, key), []).append(row)
    titles = {case: _title(case, own) for case, own in alike.items()}
    return {
        key: Video(key[0], row, media_folder, case, titles[case], labels[key])
        for key, row in rows.items()
        if (case := case_key(ranked, key))
    }


def _title(case: CaseKey, rows: Sequence[Row]) -> str:
    """The name of a case that has a prompt may hold a folder, and so is never shown."""
    if len({row.sample_id for row in rows}) == 1:
        return rows[0].sample_id
    for stated in filter(None, map(stated_case, rows)):
        if stated.case or stated.prompt:
            cut = stated.prompt[: _LONGEST_TITLE - 1] + "\N{HORIZONTAL ELLIPSIS}"
            return stated.case or min(stated.prompt, cut, key=len)
    return case[1]


def _rows(keys: Collection[VideoKey]) -> dict[VideoKey, Row]:
    """A retry's results replace those that were not measured."""
    rows: dict[VideoKey, Row] = {}
    for source in dict.fromkeys(key[0] for key in keys):
        for _, row in source.rows():
            if (key := (source, row.suite, row.sample_id)) not in keys:
                continue
            earlier = rows.get(key, row).metrics
            measured = {name: one for name, one in earlier.items() if one.measured}
            if not (key in rows and measured and row.error):
                rows[key] = attrs.evolve(row, metrics=earlier | row.metrics | measured)
    return rows
