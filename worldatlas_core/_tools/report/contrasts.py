"""Finds the cases on which the models differ most."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ..._analysis.reading.video_scores import VideoScores

_SHOWN = 6
_LEAST_GAP = 0.02
"""As a share of the metric's scale. Videos that differ by less look the same."""


class Contrast(NamedTuple):
    """One case, with its best and its worst model on one metric."""

    sample_id: str
    high: VideoScores
    low: VideoScores
    gap: float
    """As a share of 100 points, or of the largest value of a metric that has a unit."""


def contrasts(groups: Iterable[Sequence[VideoScores]]) -> list[Contrast]:
    """The widest gaps first, each case once."""
    found = [one for members in groups for one in _gaps(members) if one.gap >= _LEAST_GAP]
    widest: dict[tuple[str, str], Contrast] = {}
    for one in sorted(found, key=lambda one: (-one.gap, one.sample_id)):
        widest.setdefault((one.high.suite, one.sample_id), one)
    return list(widest.values())[:_SHOWN]


def _gaps(members: Sequence[VideoScores]) -> Iterator[Contrast]:
    scale = members[0].scale
    whole = max(abs(one.scores()).max() for one in members) if scale.unit else 1
    scores: dict[str, list[tuple[float, int]]] = {}
    for place, series in enumerate(members):
        for name, kept in series.measurements.items():
            scores.setdefault(name, []).append((scale.sign * kept.score, place))
    for name, own in scores.items():
        (low, worst), (high, best) = min(own), max(own)
        yield Contrast(name, members[best], members[worst], (high - low) / (whole or 1))
