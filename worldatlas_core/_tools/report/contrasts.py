"""Finds the cases on which the models differ most."""

from collections.abc import Iterable, Iterator, Sequence

from ..._analysis.reading.case_scores import Contrast, contrasts
from ..._analysis.reading.video_scores import VideoScores

_SHOWN = 6
_LEAST_GAP = 0.02
"""As a share of the metric's scale. Videos that differ by less look the same."""


def widest_contrasts(groups: Iterable[Sequence[VideoScores]]) -> list[Contrast]:
    """The widest gaps first, each case once."""
    found = [(gap, one) for members in groups for gap, one in _gaps(members) if gap >= _LEAST_GAP]
    widest: dict[tuple[str, str], Contrast] = {}
    for _, one in sorted(found, key=lambda item: (-item[0], item[1].case)):
        widest.setdefault((one.high.series.suite, one.case), one)
    return list(widest.values())[:_SHOWN]


def _gaps(members: Sequence[VideoScores]) -> Iterator[tuple[float, Contrast]]:
    """As a share of 100 points, or of the largest value of a metric that has a unit."""
    whole = 1 if members[0].scale.unit is None else max(abs(m.cases.values).max() for m in members)
    return ((one.gap / (whole or 1), one) for one in contrasts(members))
