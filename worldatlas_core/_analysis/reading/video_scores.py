"""The little that is kept of a run's rows: each video's score, by suite and metric."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple, TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

from ..._contract.results import Raw
from ..._contract.samples import VideoInfo
from .model_runs import ModelRun
from .scales import Method, Scale
from .terms import Terms

VideoKey: TypeAlias = tuple[ModelRun, str, str]
"""A run, a suite and a sample id."""

GroupKey: TypeAlias = tuple[str, str, Method]
"""A suite, a metric and a method."""


class Case(NamedTuple):
    """A row without its results."""

    id: str
    line: int | None
    strata: tuple[str | None, ...]
    """The value of each field that a breakdown was asked for."""
    video: VideoInfo | None
    input_path: str | None
    video_sha256: str | None

    @property
    def seconds(self) -> float | None:
        """The length of what was scored."""
        return self.video.frame_count / self.video.rate if self.video else None


class Measurement(NamedTuple):
    """One metric on one video."""

    case: Case
    score: float
    """From 0 to 1, or else in the metric's unit. NaN for a metric that is not ranked."""
    raw: Raw
    warnings: tuple[str, ...]
    ranged: Mapping[str, float] | None
    """The values that the normalization's ranges clip, if they were asked for."""
    terms: Terms
    motion: float | None
    """Share of the diagonal a second, if stillness flatters the metric and the run has it."""
    still: bool
    """Whether it barely moves, unless its policy judged that against a request."""
    flattered: str | None
    """The policy's words for how it gained by doing less."""


class Omission(NamedTuple):
    """A video that has no measurement."""

    case: Case
    failed: bool
    """False if the metric does not apply to it."""
    reason: str


@attrs.frozen(eq=False, kw_only=True)
class VideoScores:
    """One model's measurements of one suite and metric, all made in one way."""

    source: ModelRun
    suite: str
    scale: Scale
    method: Method
    measurements: Mapping[str, Measurement]
    omissions: list[Omission]
    cases: list[Case]
    """Every row of the suite."""
    revision: str | None
    backend_versions: frozenset[str]
    """Those of an official backend, which the method leaves out."""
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
        return np.array([kept[name].score for name in (kept if ids is None else ids)], np.float64)

    def only(self, ids: Iterable[str]) -> "VideoScores":
        return attrs.evolve(self, measurements={name: self.measurements[name] for name in ids})

    def split(self, label: Callable[[Case], str]) -> dict[str, "VideoScores"]:
        """A series for each label that has a measurement."""
        cases: dict[str, list[Case]] = {}
        for case in self.cases:
            cases.setdefault(label(case), []).append(case)
        kept = self.measurements
        parts = {
            name: attrs.evolve(
                self,
                measurements={case.id: kept[case.id] for case in own if case.id in kept},
                omissions=[one for one in self.omissions if label(one.case) == name],
                cases=own,
            )
            for name, own in cases.items()
        }
        return {name: part for name, part in parts.items() if part.measurements}


def group(series: Iterable[VideoScores]) -> dict[GroupKey, list[VideoScores]]:
    """The series of ranked metrics, gathered into those that may be ranked together."""
    groups: dict[GroupKey, list[VideoScores]] = {}
    for one in series:
        if one.scale.ranked:
            groups.setdefault(one.key, []).append(one)
    return groups


def common_ids(series: Iterable[VideoScores]) -> set[str]:
    """The videos that every one of the series measured."""
    return set.intersection(*(set(one.measurements) for one in series))
