"""The little that is kept of a run's rows: each video's score, by suite and metric."""

import functools
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

from ..._contract.results import Raw
from ..._contract.samples import VideoInfo
from .model_runs import ModelRun
from .scales import Method, Scale
from .terms import Form, Terms

VideoKey: TypeAlias = tuple[ModelRun, str, str]
"""A run, a suite and a sample id."""

GroupKey: TypeAlias = tuple[str, str, Method]
"""A suite, a metric and a method."""


class RowInfo(NamedTuple):
    """A row without its results."""

    id: str
    line: int | None
    strata: tuple[str | None, ...]
    """The value of each field that a breakdown was asked for."""
    video: VideoInfo | None
    form: Form
    input_path: str | None
    video_sha256: str | None
    motion: float | None
    """Share of the diagonal a second."""


class Measurement(NamedTuple):
    """One metric on one video."""

    row: RowInfo
    score: float
    """From 0 to 1, or else in the metric's unit. NaN for a metric that is not ranked."""
    raw: Raw
    warnings: tuple[str, ...]
    ranged: Mapping[str, float] | None
    """The values that the normalization's ranges clip, if they were asked for."""
    terms: Terms
    motion: float | None
    """Share of the diagonal a second, if stillness flatters the metric and the run has it."""
    asked_motion: float
    """That of the true video. Infinite without one."""
    flattered: str | None
    """How scoring found that it gained by doing less."""


class Omission(NamedTuple):
    """A video that has no measurement."""

    row: RowInfo
    failed: bool
    """False if the metric does not apply to it."""
    reason: str


@attrs.frozen(eq=False, kw_only=True)
class Cases:
    """A model's measurements, gathered into the units of analysis."""

    names: Sequence[str]
    video_counts: NDArray[np.float64]
    """How many measured videos each case has."""
    videos: Sequence[Measurement]
    """Those that count: all, or the best of each case."""
    places: NDArray[np.intp]
    """For each of those, its case's place in `names`."""
    scores: NDArray[np.float64]
    """For each of those, its score."""

    @property
    def values(self) -> NDArray[np.float64]:
        """Each case's score."""
        return self.mean(self.scores)

    def mean(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """From a value for each of `videos` to one for each case. NaN is unknown."""
        if len(self.videos) == len(self.names):
            return values
        known = ~np.isnan(values)
        sums = np.bincount(self.places, np.where(known, values, 0))
        with np.errstate(invalid="ignore"):
            return np.asarray(sums / np.bincount(self.places, known), np.float64)


@attrs.frozen(eq=False, kw_only=True, slots=False)
class VideoScores:
    """One model's measurements of one suite and metric, all made in one way."""

    source: ModelRun
    suite: str
    scale: Scale
    method: Method
    measurements: Mapping[str, Measurement]
    omissions: list[Omission]
    rows: list[RowInfo]
    """Every row of the suite."""
    case_of: Mapping[str, str]
    """The case of each row's id, under the name that it has for all models."""
    revision: str | None
    backend_versions: frozenset[str]
    """Those of an official backend, which the method leaves out."""
    motion_versions: frozenset[object]
    notes: tuple[str, ...]
    per_frame: bool
    """Whether its results have a value for each frame, which is not kept here."""

    @property
    def model(self) -> str:
        return self.source.model

    @property
    def metric(self) -> str:
        return self.scale.metric.name

    @property
    def key(self) -> GroupKey:
        return (self.suite, self.metric, self.method)

    def scores(self, ids: Iterable[str] | None = None) -> NDArray[np.float64]:
        """The scores of these videos, or of all."""
        kept = self.measurements
        videos = kept.values() if ids is None else map(kept.__getitem__, ids)
        return np.array([one.score for one in videos], np.float64)

    @functools.cached_property
    def cases(self) -> Cases:
        order: dict[str, int] = {}
        case_of, videos = self.case_of, list(self.measurements.values())
        places = np.array([order.setdefault(case_of[n], len(order)) for n in self.measurements])
        scores, counts = self.scores(), np.bincount(places)
        if self.scale.seeds == "best" and self.scale.ranked:
            best = np.lexsort((self.scale.sign * scores, places))[counts.cumsum() - 1]
            videos, places, scores = [videos[i] for i in best], places[best], scores[best]
        return Cases(
            names=list(order),
            video_counts=counts.astype(np.float64),
            videos=videos,
            places=places,
            scores=scores,
        )

    def only(self, cases: Container[str]) -> "VideoScores":
        kept = {name: one for name, one in self.measurements.items() if self.case_of[name] in cases}
        return attrs.evolve(self, measurements=kept)

    def split(self, label: Callable[[RowInfo], str]) -> dict[str, "VideoScores"]:
        """A series for each label that has a measurement."""
        rows: dict[str, list[RowInfo]] = {}
        for row in self.rows:
            rows.setdefault(label(row), []).append(row)
        kept = self.measurements
        parts = {
            name: attrs.evolve(
                self,
                measurements={row.id: kept[row.id] for row in own if row.id in kept},
                omissions=[one for one in self.omissions if label(one.row) == name],
                rows=own,
            )
            for name, own in rows.items()
        }
        return {name: part for name, part in parts.items() if part.measurements}


def group(series: Iterable[VideoScores]) -> dict[GroupKey, list[VideoScores]]:
    """The series of ranked metrics, gathered into those that may be ranked together."""
    groups: dict[GroupKey, list[VideoScores]] = {}
    for one in series:
        if one.scale.ranked:
            groups.setdefault(one.key, []).append(one)
    return groups


def noun_for(series: Iterable[VideoScores]) -> str:
    """What to call the units of analysis: `video`, unless a case has several."""
    return (
        "case" if any(len(one.cases.names) < len(one.measurements) for one in series) else "video"
    )


def common_cases(series: Iterable[VideoScores]) -> set[str]:
    """The cases that every one of the series has a score for."""
    return set.intersection(*(set(one.cases.names) for one in series))
