"""A distance between two sets of features, how sure it is, and what real videos get.

Cases are dealt into folds, and the distance is taken again without each fold: a grouped
jackknife. A bootstrap would draw videos twice, which biases every distance.
"""

import itertools
import math
import zlib
from collections.abc import Iterator, Sequence
from statistics import fmean, stdev
from typing import NamedTuple, Self, TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

from ..._contract.errors import SampleError
from ..._contract.sets import Distance, KernelDistance, Matrix

Indices: TypeAlias = NDArray[np.intp]

FEWEST_CASES = 5
"""On each side, for an interval: as many as a verdict on single videos needs."""
_MOST_FOLDS = 32
"""Each costs two more distances. With this many, Student's t is within 4% of its limit."""
_FLOOR_VIDEOS, _MOST_DRAWS = 1024, 32
"""The floor is a mean over draws that together hold this many videos: small sets vary more."""
_BLOCK = 1024
"""Rows and columns of a kernel's matrix that are held at once."""


@attrs.frozen(eq=False)
class Points:
    """The features of some videos."""

    vectors: NDArray[np.float32]
    """A row for each video."""
    cases: Sequence[str]
    """Videos that have the same case depend on each other, also across two sets."""

    def __len__(self) -> int:
        return len(self.cases)

    def take(self, rows: Sequence[int] | Indices) -> Self:
        return type(self)(self.vectors[rows], [self.cases[row] for row in rows])


@attrs.frozen(eq=False)
class Estimate:
    value: float
    without: Matrix | None
    """The value without each fold. None if a side has too few cases."""
    freedom: int = 0
    without_own: Matrix | None = None
    """The same if a fold takes only the model's videos with it, and all real ones stay."""

    def interval(self, confidence: float = 0.95) -> tuple[float, float] | None:
        from scipy import stats

        if self.without is None:
            return None
        error = math.sqrt((len(self.without) - 1) * self.without.var())
        reach = float(stats.t.ppf((1 + confidence) / 2, self.freedom)) * error
        return self.value - reach, self.value + reach

    def __sub__(self, other: Self) -> Self:
        """The change against these real videos, which are the yardstick of both models.

        Both must have equally many folds. The same cases give the same folds, and so pair.
        """
        if self.without_own is None or other.without_own is None:
            return type(self)(self.value - other.value, None)
        changes = self.without_own - other.without_own
        return type(self)(self.value - other.value, changes, len(changes) - 1)


class Floor(NamedTuple):
    """What some of the real videos get against the others."""

    value: float
    videos: int
    """As many as the model has, but at most half of the real ones."""
    against: int
    model: float | None
    """What the model gets at the same two numbers, if it has more videos and that matters."""
    spread: float | None
    """The standard deviation from one choice of real videos to the next, if there were enough."""

    def __str__(self) -> str:
        value = f"{self.value:.4g}"
        if self.spread:  # The mean of the draws is known to about a tenth of that.
            places = max(1 - math.floor(math.log10(self.spread)), 0)
            value = f"{self.value:z.{places}f} (sd {self.spread:.{places}f})"
        return f"Floor: {self.videos} real videos get {value} against {self.against} others."


def fold_count(*sets: Points) -> int:
    return min(_MOST_FOLDS, *(len(set(one.cases)) for one in sets))


def estimate(distance: Distance, videos: Points, real: Points, folds: int = 0) -> Estimate:
    """Raise `SampleError` if there is no value. `folds` is as many as the videos allow, if 0."""
    folds = folds or fold_count(videos)
    fewest = min(folds, fold_count(real))
    if fewest < 2:
        side = "the model has" if folds < 2 else "the reference has"
        raise SampleError(f"a set needs at least two cases, and {side} {fewest}")
    if fewest < FEWEST_CASES:
        return Estimate(_between(distance, videos, real), None)
    own = _dealt(videos.cases)
    order = own + _dealt(set(real.cases) - set(own))
    fold_of = {case: place % folds for place, case in enumerate(order)}
    each, none = np.arange(folds), np.full(folds, -1)
    ours, theirs = (
        np.array([fold_of[case] for case in one.cases])[:, None]
        != np.concatenate([[-1], *left_out])
        for one, left_out in ((videos, (each, each)), (real, (each, none)))
    )
    (value,), both, alone = np.split(_of_subsets(distance, videos, real, ours, theirs), [1, -folds])
    return Estimate(float(value), both, fewest - 1, alone)


def floor(distance: Distance, videos: Points, real: Points) -> Floor | None:
    """None if the real videos are too few to be split into two sets."""
    count = min(len(videos), len(real) // 2)
    draws = max(1, min(_MOST_DRAWS, _FLOOR_VIDEOS // max(count, 1)))
    source, other = np.random.default_rng(0).spawn(2)  # So the floor is the same for every model.
    biased = not isinstance(distance, KernelDistance)
    floors, models, others = [], [], []
    for _ in range(draws if count > 1 else 0):
        (some, rest), ours = _split(real, count, source), _split(videos, count, other)[0]
        if fold_count(some, rest, ours) > 1:
            floors.append(_between(distance, some, rest))
            models += [_between(distance, ours, rest)] if biased and count < len(videos) else []
            others.append(len(rest))
    if not floors:
        return None
    model = fmean(models) if models else None
    spread = stdev(floors) if len(floors) >= FEWEST_CASES else None
    return Floor(fmean(floors), count, round(fmean(others)), model, spread)


def _dealt(cases: Sequence[str] | set[str]) -> list[str]:
    """In an order that has nothing to do with the names, since those may run by topic."""
    return sorted(set(cases), key=lambda case: (zlib.crc32(ascii(case).encode()), case))


def _split(points: Points, count: int, source: np.random.Generator) -> tuple[Points, Points]:
    """`count` videos of cases drawn at random, and the videos of all other cases."""
    numbers = _numbered(points)[0]
    places = source.permutation(numbers.max() + 1)[numbers]
    order = np.argsort(places, kind="stable")
    rest = np.flatnonzero(places > places[order[count - 1]])
    return points.take(order[:count]), points.take(rest)


def _numbered(*sets: Points) -> list[Indices]:
    """A number for each video's case."""
    cases = dict.fromkeys(case for one in sets for case in one.cases)
    numbers = {case: number for number, case in enumerate(cases)}
    return [np.array([numbers[case] for case in one.cases]) for one in sets]


def _between(distance: Distance, videos: Points, real: Points) -> float:
    everyone = (np.ones((len(one), 1), bool) for one in (videos, real))
    return float(_of_subsets(distance, videos, real, *everyone)[0])


def _of_subsets(
    distance: Distance, videos: Points, real: Points, *kept: NDArray[np.bool_]
) -> Matrix:
    """A distance for each column of the two sides' masks."""
    if isinstance(distance, KernelDistance):
        first, second = map(_Side, (videos.vectors, real.vectors), _numbered(videos, real), kept)
        pairs = (first, first), (second, second), (first, second)
        within, real_within, across = (_mean_kernel(distance, *pair) for pair in pairs)
        values = within + real_within - 2 * across
    else:
        values = np.array(
            [
                distance.between(videos.vectors[a].astype(float), real.vectors[b].astype(float))
                for a, b in zip(kept[0].T, kept[1].T, strict=True)
            ]
        )
    if not np.isfinite(values).all():
        raise SampleError("the distance is not a finite number")
    return values


class _Side(NamedTuple):
    vectors: NDArray[np.float32]
    cases: Indices
    kept: NDArray[np.bool_]
    """A row for each video, and a column for each subset that is asked for."""

    def blocks(self) -> Iterator[slice]:
        return (slice(start, start + _BLOCK) for start in range(0, len(self.cases), _BLOCK))


def _mean_kernel(distance: KernelDistance, first: _Side, second: _Side) -> Matrix:
    """Over the pairs of videos from different cases, for every subset in one pass."""
    sums, counts = np.zeros((2, first.kept.shape[1]))
    for rows, columns in itertools.product(first.blocks(), second.blocks()):
        if first is second and columns.start < rows.start:
            continue
        mirrored = 2 if first is second and columns != rows else 1
        weights = (first.cases[rows, None] != second.cases[columns]) * float(mirrored)
        vectors = first.vectors[rows].astype(float), second.vectors[columns].astype(float)
        for total, terms in ((sums, weights * distance.kernel(*vectors)), (counts, weights)):
            total += (terms @ second.kept[columns] * first.kept[rows]).sum(axis=0)
    return np.asarray(sums / counts)
