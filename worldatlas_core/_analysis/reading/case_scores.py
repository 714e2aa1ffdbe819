"""Sets the models' scores of one case side by side."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .video_scores import Measurement, VideoKey, VideoScores


class CaseScore(NamedTuple):
    """One model on one case."""

    series: VideoScores
    place: int
    """In `series.cases.names`."""
    score: float

    @property
    def video_count(self) -> int:
        return int(self.series.cases.video_counts[self.place])

    @property
    def videos(self) -> list[Measurement]:
        """Those that count, the worst first."""
        cases, sign = self.series.cases, self.series.scale.sign
        own = (cases.videos[n] for n in np.flatnonzero(cases.places == self.place).tolist())
        return sorted(own, key=lambda one: (sign * one.score, one.row.id))


class Contrast(NamedTuple):
    """A case's best and worst model, on one metric."""

    case: str
    high: CaseScore
    low: CaseScore

    @property
    def gap(self) -> float:
        return abs(self.high.score - self.low.score)

    @property
    def shown(self) -> list[tuple[CaseScore, Measurement, VideoKey]]:
        """The one with its best video, and the other with its worst."""
        sides = (self.high, self.high.videos[-1]), (self.low, self.low.videos[0])
        return [(s, kept, (s.series.source, s.series.suite, kept.row.id)) for s, kept in sides]


def case_scores(series: VideoScores) -> dict[str, CaseScore]:
    named = enumerate(zip(series.cases.names, series.cases.values.tolist(), strict=True))
    return {case: CaseScore(series, place, score) for place, (case, score) in named}


def contrasts(members: Sequence[VideoScores]) -> Iterator[Contrast]:
    """One for each case that any of them has a score for."""
    sign, found = members[0].scale.sign, dict[str, list[CaseScore]]()
    for series in members:
        for case, one in case_scores(series).items():
            found.setdefault(case, []).append(one)
    for case, own in found.items():
        own.sort(key=lambda one: sign * one.score)
        yield Contrast(case, own[-1], own[0])
