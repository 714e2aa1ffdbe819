"""How far two backends put the same videos in the same order."""

import itertools
from collections.abc import Iterator, Sequence

import attrs
import numpy as np

from ..means.statistics import FEWEST_FOR_A_VERDICT, Interval, Values, spearman
from ..reading.video_scores import VideoScores


@attrs.frozen(kw_only=True)
class Agreement:
    """Two runs of the same videos under one policy and different backends."""

    suite: str
    metric: str
    models: tuple[str, str]
    backends: tuple[str, str]
    count: int
    spearman: float | None = None
    interval: Interval | None = None
    same_order: float | None = None
    """Of the pairs of videos that neither backend ties, the share that both put in one order."""
    refusal: str | None = None
    """Why there is no figure."""


def agreements(series: Sequence[VideoScores], *, only_two_runs: bool) -> Iterator[Agreement]:
    """Measure each pair of series that differ in backend and have videos in common.

    A video is known by its hash. Rows without one are taken to be of the same videos when the
    user gave only two runs.
    """
    for pair in itertools.combinations(series, 2):
        first, second = pair
        alike = (first.key[:2], first.method.policy) == (second.key[:2], second.method.policy)
        if alike and first.method.backend != second.method.backend:
            shared = sorted(first.measurements.keys() & second.measurements)
            ids = [name for name in shared if _same_video(pair, name, only_two_runs)]
            if ids or only_two_runs:
                yield _agreement(first, second, ids)


def _same_video(pair: Sequence[VideoScores], name: str, assumed: bool) -> bool:
    first, second = (one.measurements[name].row.video_sha256 for one in pair)
    return first == second if first and second else assumed


def _agreement(first: VideoScores, second: VideoScores, ids: Sequence[str]) -> Agreement:
    agreement = Agreement(
        suite=first.suite,
        metric=first.metric,
        models=(first.model, second.model),
        backends=(first.method.backend, second.method.backend),
        count=len(ids),
    )
    if len(ids) < FEWEST_FOR_A_VERDICT:
        refusal = f"{FEWEST_FOR_A_VERDICT} videos scored in both runs are needed, not {len(ids)}"
        return attrs.evolve(agreement, refusal=refusal)
    columns = _columns(first, second, ids)
    correlation = spearman(*columns)
    if correlation is None:
        return attrs.evolve(agreement, refusal="one backend gives every video the same value")
    return attrs.evolve(
        agreement,
        spearman=correlation[0],
        interval=correlation[1],
        same_order=_same_order(*columns),
    )


def _columns(first: VideoScores, second: VideoScores, ids: Sequence[str]) -> tuple[Values, Values]:
    """Raw values where they are single numbers, since clipping makes ties of different scores."""
    raws = [[one.measurements[name].raw for name in ids] for one in (first, second)]
    if any(isinstance(raw, dict) for column in raws for raw in column):
        return first.scores(ids), second.scores(ids)
    return np.array(raws[0], np.float64), np.array(raws[1], np.float64)


def _same_order(first: Values, second: Values) -> float:
    alike = opposed = 0
    for index in range(1, len(first)):
        signs = np.sign(first[:index] - first[index]) * np.sign(second[:index] - second[index])
        alike += int((signs > 0).sum())
        opposed += int((signs < 0).sum())
    return alike / (alike + opposed)
