"""The models of one ranking, video by video: what each lacks, and where it did less."""

import functools
from collections import Counter
from collections.abc import Sequence
from typing import Any, Self, TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

from ..._contract.samples import VideoInfo
from ..means.motion import typical_motion
from ..means.statistics import Values
from ..reading.scales import Scale
from ..reading.video_scores import VideoScores

Mask: TypeAlias = NDArray[np.bool_]

BARELY_MOVES = "barely moves"
MOSTLY = 0.5
"""A model is marked when this share of its videos are flattered."""


@attrs.frozen(eq=False, slots=False)
class Lineup:
    """Each array has a row a model, and a column a video that any of them has a score for."""

    members: Sequence[VideoScores]
    ids: Sequence[str]
    scores: Values
    """NaN where there is none."""
    motion: Values
    """NaN where it is unknown, or a fixed camera was asked for."""
    formats: Values
    """A number that stands for the video's size and frame rate. NaN where they are unknown."""
    fixed: Mask
    still: Mask
    disowned: Mask
    """Where the policy says that the figure is flattered."""

    @classmethod
    def of(cls, members: Sequence[VideoScores]) -> Self:
        ids = sorted(set().union(*(one.measurements for one in members)))
        columns = {name: column for column, name in enumerate(ids)}
        scores, motion, formats = np.full((3, len(members), len(ids)), np.nan)
        fixed, still, disowned = np.zeros((3, *scores.shape), bool)
        for row, series in enumerate(members):
            place = row, np.array([columns[name] for name in series.measurements])
            videos = series.measurements.values()
            scores[place] = [one.score for one in videos]
            motion[place] = [np.nan if one.motion is None else one.motion for one in videos]
            formats[place] = [_format(one.case.video) for one in videos]
            fixed[place] = [bool(one.terms.fixed) for one in videos]
            still[place] = [one.still for one in videos]
            disowned[place] = [bool(one.flattered) for one in videos]
        motion[fixed] = np.nan
        return cls(members, ids, scores, motion, formats, fixed, still, disowned)

    def pair(self, first: int, second: int) -> Self:
        arrays: list[Any] = [self.scores, self.motion, self.formats]
        arrays += [self.fixed, self.still, self.disowned]
        members = [self.members[first], self.members[second]]
        return type(self)(members, self.ids, *(array[[first, second]] for array in arrays))

    @property
    def scale(self) -> Scale:
        return self.members[0].scale

    @functools.cached_property
    def scored(self) -> Mask:
        return ~np.isnan(self.scores)

    @functools.cached_property
    def flattered(self) -> Mask:
        """On a metric that stillness does not flatter, it counts only beside a video that moves."""
        counts = self.scale.metric.flattered_by_stillness | (self.scored & ~self.still).any(axis=0)
        return np.asarray(self.disowned | (self.still & counts))

    @functools.cached_property
    def worst(self) -> float:
        """A value in a unit has no bound, so the worst that any video has stands for that."""
        sign = self.scale.sign
        return 0.0 if self.scale.normalizes else sign * float(np.nanmin(sign * self.scores))

    @functools.cached_property
    def unflattered(self) -> Values:
        """The scores, with each flattered one no better than any honest one of that video."""
        merits = self.scale.sign * self.scores
        honest = np.where(self.scored & ~self.flattered, merits, np.inf).min(axis=0)
        return self.scale.sign * np.where(self.flattered, np.minimum(merits, honest), merits)

    def mark(self, row: int) -> str | None:
        """How a model does less, if it does so in most of its videos."""
        judged = self.scored[row] & (self.flattered[row] | ~self.fixed[row])
        count = self.flattered[row].sum()
        return self.flattery(row) if count and count >= MOSTLY * judged.sum() else None

    def flattery(self, row: int) -> str:
        """The commonest words for a model's flattered videos."""
        videos = self.members[row].measurements.values()
        words = (one.flattered or BARELY_MOVES for one in videos if one.flattered or one.still)
        return Counter(words).most_common(1)[0][0]

    def motions(self, first: int, second: int) -> tuple[float, float] | None:
        """The typical motion of two models, on the videos for which both are known."""
        both = ~np.isnan(self.motion[first] + self.motion[second])
        old, new = (typical_motion(self.motion[row, both]) for row in (first, second))
        return (old, new) if old and new else None

    def motion_ratio(self, row: int) -> float | None:
        """How many times as much a model moves as the others: the median over those."""
        pairs = (self.motions(other, row) for other in range(len(self.members)) if other != row)
        ratios = [new / old for old, new in filter(None, pairs)]
        return float(np.exp(np.median(np.log(ratios)))) if ratios else None


def _format(video: VideoInfo | None) -> float:
    if video is None or not video.width:
        return np.nan
    return hash((video.width, video.height, round(video.rate)))
