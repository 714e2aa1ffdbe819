"""Decides who did less. Ranks, verdicts, the report and the plots all follow this.

A model does less if scoring found so in half of its cases. On a metric that stillness or brevity
flatters, it also does if it has under half the others' motion or duration, on the cases shared.
"""

import math
from collections import Counter
from typing import Literal, NamedTuple

import numpy as np

from ..._io.runs.motion import LEAST_MOTION
from ..means.statistics import Values
from .lineup import Lineup

STILL, MOVES_LESS, SHORTER = "barely moves", "moves far less", "is far shorter"
HALF = 0.5
"""Of the cases, of the motion and of the duration."""


class Shortfall(NamedTuple):
    """How a model does less."""

    mark: str
    verdict: Literal["less motion", "not comparable"]
    why: str
    remedy: str = ""


def shortfall(lineup: Lineup, row: int) -> Shortfall | None:
    """How a model does less than the others. Of several, the median one counts."""
    model, shared = lineup.members[row].model, lineup.shared(row)
    others = [one.model for index, one in enumerate(lineup.members) if index != row]
    rival = others[0] if len(others) == 1 else "the others"
    if lineup.flattered[row, shared].mean() >= HALF:
        return flattery(lineup, row)
    if not lineup.scale.metric.flattered_by_stillness:
        return None
    if _under_half(ratio := _ratio(lineup.log_seconds, row)):
        seconds = math.exp(np.nanmean(lineup.log_seconds[row, shared]))
        why = f"{model} lasts only {ratio_text(ratio)} times as long as {rival}"
        return Shortfall(SHORTER, "not comparable", why, _equal_lengths(lineup, row, seconds))
    if _under_half(ratio := motion_ratio(lineup, row)):
        why = f"{model} moves only {ratio_text(ratio)} times as much as {rival}"
        still = lineup.log_wanted_motion[row, shared] < math.log(LEAST_MOTION) + 1e-9
        return Shortfall(STILL if still.mean() >= HALF else MOVES_LESS, "less motion", why)
    return None


def flattery(lineup: Lineup, row: int) -> Shortfall:
    """What scoring said of a model's videos, in its commonest words."""
    series = lineup.members[row]
    videos = series.cases.videos
    words = Counter(one.flattered for one in videos if one.flattered)
    ((mark, _),) = words.most_common(1)
    why = f"{series.model} {mark} in {words.total()} of {len(videos)} videos"
    return Shortfall(mark, "less motion", why)


def motion_ratio(lineup: Lineup, row: int) -> float:
    """Motion counts up to that of the true video, so where that is still, stillness is right.

    NaN if it is unknown. Amounts of different versions of the measure do not compare.
    """
    versions = lineup.members[row].motion_versions
    alike = np.array([one.motion_versions == versions for one in lineup.members])
    return _ratio(np.where(alike[:, None], lineup.log_wanted_motion, np.nan), row)


def earned(lineup: Lineup) -> Values:
    """The scores, with each flattered video no better than any model's proper ones of its case."""
    sign, share = lineup.scale.sign, lineup.flattered
    if not share.any():
        return lineup.scores
    proper = sign * lineup.proper_scores
    capped = (1 - share) * np.nan_to_num(proper) + share * np.fmin.reduce(proper, axis=0)
    return np.asarray(sign * np.where(capped < sign * lineup.scores, capped, sign * lineup.scores))


def ratio_text(ratio: float) -> str:
    """A ratio under a half never reads 0.50."""
    if not 0.1 <= ratio < 10:
        return f"{ratio:.2g}" if ratio < 1 else f"{ratio:.0f}"
    return f"{min(ratio, HALF - 0.01) if _under_half(ratio) else ratio:.2f}"


def _under_half(ratio: float) -> bool:
    return ratio < HALF - 1e-9


def _ratio(logs: Values, row: int) -> float:
    """The median, over the other models, of the ratio of geometric means on the shared cases."""
    gaps = logs[row] - np.delete(logs, row, axis=0)
    counts = np.isfinite(gaps).sum(axis=1)
    means = np.nansum(gaps, axis=1)[counts > 0] / counts[counts > 0]
    return math.exp(np.median(means)) if len(means) else math.nan


def _equal_lengths(lineup: Lineup, row: int, seconds: float) -> str:
    counts: dict[int, list[str]] = {}
    for series in (one for index, one in enumerate(lineup.members) if index != row):
        if video := series.cases.videos[0].row.video:
            counts.setdefault(max(round(seconds * video.rate), 2), []).append(series.model)
    settings = (f"{', '.join(own)} with frames.count={count}" for count, own in counts.items())
    return f"To compare equal lengths, score {'; '.join(settings)}."
