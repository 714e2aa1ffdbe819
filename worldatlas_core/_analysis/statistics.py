"""Intervals for aggregates, quantiles and rank correlations. All are at 95% and repeatable."""

import math
from collections.abc import Callable
from statistics import NormalDist
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Values: TypeAlias = NDArray[np.float64]
Interval: TypeAlias = tuple[float, float]

FEWEST_FOR_A_VERDICT = 5
"""Fewer videos than this all lie on one side of the truth over a tenth of the time."""

_TAIL = 0.025
_NORMAL = NormalDist()
_Z = _NORMAL.inv_cdf(1 - _TAIL)
_SEED = 0
_DRAWS_AT_ONCE = 1 << 16


def bootstrap(statistic: Callable[..., float], *columns: Values) -> Interval | None:
    """An interval of `statistic(*columns)`, drawing the same videos from each column.

    It does not depend on the order of the videos. One video has no interval.
    """
    count = len(columns[0])
    if count < 2:
        return None
    order = np.lexsort(columns)
    columns = tuple(column[order] for column in columns)
    source = np.random.SFC64(_SEED)
    # Few videos call for tails further out, which take more resamples to find.
    resamples = 2000 if count < 1000 else 1000
    batch = max(1, _DRAWS_AT_ONCE // count)
    estimates: list[float] = []
    for done in range(0, resamples, batch):
        draws = _draw(source, min(batch, resamples - done), count)
        # No draw is out of range: clipping is only faster than checking.
        estimates.extend(map(statistic, *(column.take(draws, mode="clip") for column in columns)))
    tail = _expanded_tail(count)
    low, high = np.quantile(estimates, [tail, 1 - tail])
    return float(low), float(high)


def _draw(source: np.random.SFC64, rows: int, count: int) -> NDArray[np.int64]:
    """Rows of `count` indices below `count`, each scaled down from 32 random bits.

    This is faster than `Generator.integers`, whose numbers may also change with NumPy's version.
    """
    bits = source.random_raw((rows, -(-count // 2))).view(np.uint32)[:, :count]
    draws: NDArray[np.int64] = np.multiply(bits, count, dtype=np.int64)
    draws >>= 32
    return draws


def _expanded_tail(count: int) -> float:
    """Hesterberg's expanded percentile: plain 2.5% tails are too narrow for few videos."""
    freedom = count - 1
    # Student's t, by the first terms of its Cornish-Fisher expansion.
    t = _Z + (_Z**3 + _Z) / (4 * freedom) + (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / (96 * freedom**2)
    return _NORMAL.cdf(-t * math.sqrt(count / freedom))


def count_for_quantile(share: float) -> int:
    """The fewest values whose extremes bound this quantile with 95% confidence."""
    return math.ceil(math.log(_TAIL) / math.log(max(share, 1 - share)))


def quantile_interval(values: Values, share: float) -> Interval:
    """The two order statistics that enclose a quantile, whatever the distribution.

    It needs `count_for_quantile(share)` values.
    """
    count = len(values)
    below = np.arange(count)
    # The binomial chances that 0, 1, ... of the values lie below the quantile.
    ratios = np.log((count - below) / (below + 1) * share / (1 - share))
    chances = np.exp(count * math.log1p(-share) + np.concatenate([[0.0], ratios.cumsum()]))
    first, last = np.searchsorted(chances.cumsum(), [_TAIL, 1 - _TAIL])
    ordered = np.sort(values)
    return float(ordered[max(first - 1, 0)]), float(ordered[min(last, count - 1)])


def spearman(first: Values, second: Values) -> tuple[float, Interval] | None:
    """Spearman's correlation with Bonett and Wright's interval. None if a column is constant."""
    if not (np.ptp(first) and np.ptp(second)):
        return None
    count = len(first)
    rho = float(np.corrcoef(_ranks(first), _ranks(second))[0, 1])
    # A perfect order has no width on Fisher's scale, so take that of one swapped pair.
    nearest = 1 - 12 / (count * (count**2 - 1))
    centre = math.atanh(min(max(rho, -nearest), nearest))
    reach = _Z * math.sqrt((1 + rho**2 / 2) / (count - 3))
    return rho, (min(rho, math.tanh(centre - reach)), max(rho, math.tanh(centre + reach)))


def _ranks(values: Values) -> Values:
    """Equal values share the mean of their ranks."""
    _, position, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks: Values = (counts.cumsum() - (counts - 1) / 2)[position]
    return ranks
