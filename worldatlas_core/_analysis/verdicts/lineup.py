"""The models of one ranking, case by case."""

import functools
from collections.abc import Sequence
from typing import Self, TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

from ..._io.runs.motion import LEAST_MOTION, NO_MOTION
from ..means.statistics import Values
from ..reading.scales import Scale
from ..reading.video_scores import VideoScores

Mask: TypeAlias = NDArray[np.bool_]


@attrs.frozen(eq=False, slots=False)
class Lineup:
    """Each array has a row a model, and a column a case that any of them has a score for.

    A value is the mean over the case's videos that count, and NaN where it is unknown.
    """

    members: Sequence[VideoScores]
    cases: Sequence[str]
    scores: Values
    proper_scores: Values
    """Without the videos that scoring found flattered."""
    flattered: Values
    """The share of those, and 0 where there is no score."""
    video_counts: Values
    log_motion: Values
    log_wanted_motion: Values
    """No more than that of the true video, and the same for all that barely moves."""
    log_seconds: Values
    formats: Values
    """A number that stands for the videos' size and frame rate."""

    @classmethod
    def of(cls, members: Sequence[VideoScores]) -> Self:
        cases = sorted(set[str]().union(*(one.cases.names for one in members)))
        columns = {name: column for column, name in enumerate(cases)}
        table = np.full((8, len(members), len(cases)), np.nan)
        for row, series in enumerate(members):
            table[:, row, [columns[name] for name in series.cases.names]] = _by_case(series)
        np.nan_to_num(table[2], copy=False)
        return cls(members, cases, *table)

    def pair(self, first: int, second: int) -> Self:
        arrays = (array[[first, second]] for array in attrs.astuple(self, recurse=False)[2:])
        return type(self)([self.members[first], self.members[second]], self.cases, *arrays)

    @property
    def scale(self) -> Scale:
        return self.members[0].scale

    @functools.cached_property
    def scored(self) -> Mask:
        return ~np.isnan(self.scores)

    def shared(self, row: int) -> Mask:
        """A model's cases that another has too, or all of them if there are none."""
        own: Mask = self.scored[row]
        return both if (both := own & (self.scored.sum(axis=0) > 1)).any() else own

    @functools.cached_property
    def worst(self) -> float:
        """A value in a unit has no bound, so the worst that any case has stands for that."""
        sign = self.scale.sign
        return 0.0 if self.scale.normalizes else sign * float(np.nanmin(sign * self.scores))


def _by_case(series: VideoScores) -> list[Values]:
    cases = series.cases
    videos = cases.videos
    flattered = np.array([1.0 if one.flattered else 0.0 for one in videos])
    motion = np.array([np.nan if one.motion is None else one.motion for one in videos])
    wanted = np.minimum(motion, [one.asked_motion for one in videos])
    return [
        cases.values,
        cases.mean(np.where(flattered, np.nan, cases.scores)),
        cases.mean(flattered),
        cases.video_counts,
        cases.mean(np.log(np.maximum(motion, NO_MOTION))),
        cases.mean(np.log(np.maximum(wanted, LEAST_MOTION))),
        cases.mean(np.log([one.row.form.seconds for one in videos])),
        cases.mean(np.array([one.row.form.code for one in videos])),
    ]
