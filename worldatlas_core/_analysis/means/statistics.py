"""Intervals for aggregates, quantiles and rank correlations. All are at 95% and repeatable."""

import functools
import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..._contract.stages import Aggregation
from ..._engine.stages.aggregate import Mean

Values: TypeAlias = NDArray[np.float64]
Interval: TypeAlias = tuple[float, float]

FEWEST_FOR_A_VERDICT = 5
"""Fewer cases than this all lie on one side of the truth over a tenth of the time."""

_TAIL = 0.025
_SEED = 0
_DRAWS_AT_ONCE = 1 << 16
_ROUNDING = 1e-12
"""Relative to their size. Changes that differ by less are equal, which SciPy's test refuses."""


def joint_confidence(tests: int) -> float:
    """The level of each of so many intervals, if they are to hold together (Bonferroni)."""
    return 1 - 2 * _TAIL / max(tests, 1)


def paired_interval(
    aggregation: Aggregation, old: Values, new: Values, confidence: float
) -> Interval:
    """The interval of the paired t-test, for the change from `old` to `new`.

    Equal models' changes are symmetric however skewed their scores are, so the test keeps its
    level on few cases. For another aggregation than the mean, a bootstrap gives the error.
    """
    from scipy import stats

    aggregate, count = aggregation.aggregate, len(old)
    change = aggregate(new) - aggregate(old)
    if not isinstance(aggregation, Mean):
        estimates = _resampled(lambda a, b: aggregate(b) - aggregate(a), old, new)
        error = float(np.std(estimates)) * math.sqrt(count / (count - 1))
        reach = float(stats.t.ppf((1 + confidence) / 2, count - 1)) * error
        return change - reach, change + reach
    if np.ptp(new - old) <= _ROUNDING * abs(change):
        return change, change
    low, high = stats.ttest_rel(new, old).confidence_interval(confidence)
    return float(low), float(high)


def column_means(table: Values) -> tuple[Values, Values]:
    """Each column's mean without its NaNs, and how far Student's interval reaches from that."""
    from scipy import stats

    known = np.ma.masked_invalid(table)
    counts = known.count(axis=0)
    errors = known.std(axis=0, ddof=1).filled(np.nan) / np.sqrt(counts.clip(min=1))
    reach = stats.t.ppf(1 - _TAIL, (counts - 1).clip(min=1)) * errors
    return known.mean(axis=0).filled(np.nan), reach


def bootstrap(statistic: Callable[..., float], *columns: Values) -> Interval | None:
    """An interval of `statistic(*columns)`, whatever the cases' order. One case has none."""
    if (count := len(columns[0])) < 2:
        return None
    tail = _expanded_tail(count)
    low, high = np.quantile(_resampled(statistic, *columns), [tail, 1 - tail])
    return float(low), float(high)


def _resampled(statistic: Callable[..., float], *columns: Values) -> list[float]:
    """`statistic(*columns)` many times, drawing the same cases from each column."""
    count, order = len(columns[0]), np.lexsort(columns)
    columns = tuple(column[order] for column in columns)
    source = np.random.SFC64(_SEED)
    # Few cases call for tails further out, which take more resamples to find.
    resamples = 2000 if count < 1000 else 1000
    batch = max(1, _DRAWS_AT_ONCE // count)
    estimates: list[float] = []
    for done in range(0, resamples, batch):
        draws = _draw(source, min(batch, resamples - done), count)
        # No draw is out of range: clipping is only faster than checking.
        estimates.extend(map(statistic, *(column.take(draws, mode="clip") for column in columns)))
    return estimates


def _draw(source: np.random.SFC64, rows: int, count: int) -> NDArray[np.int64]:
    """Rows of `count` indices below `count`, each scaled down from 32 random bits.

    This is faster than `Generator.integers`, whose numbers may also change with NumPy's version.
    """
    bits = source.random_raw((rows, -(-count // 2))).view(np.uint32)[:, :count]
    draws: NDArray[np.int64] = np.multiply(bits, count, dtype=np.int64)
    draws >>= 32
    return draws


@functools.cache
def _expanded_tail(count: int) -> float:
    """Hesterberg's expanded percentile: plain 2.5% tails are too narrow for few cases."""
    from scipy import stats

    reach = stats.t.ppf(1 - _TAIL, count - 1) * math.sqrt(count / (count - 1))
    return float(stats.norm.cdf(-reach))


def count_for_quantile(share: float) -> int:
    """The fewest values whose extremes bound this quantile with 95% confidence."""
    return math.ceil(math.log(_TAIL) / math.log(max(share, 1 - share)))


def quantile_interval(values: Values, share: float) -> Interval:
    """The two order statistics that enclose a quantile, whatever the distribution.

    It needs `count_for_quantile(share)` values.
    """
    from scipy import stats

    count = len(values)
    first, last = (int(stats.binom.ppf(tail, count, share)) for tail in (_TAIL, 1 - _TAIL))
    ordered = np.sort(values)
    return float(ordered[max(first - 1, 0)]), float(ordered[min(last, count - 1)])


def spearman(first: Values, second: Values) -> tuple[float, Interval] | None:
    """Spearman's correlation with Bonett and Wright's interval. None if a column is constant."""
    if not (np.ptp(first) and np.ptp(second)):
        return None
    from scipy import stats

    count = len(first)
    rho = float(stats.spearmanr(first, second).statistic)
    # A perfect order has no width on Fisher's scale, so take that of one swapped pair.
    nearest = 1 - 12 / (count * (count**2 - 1))
    centre = math.atanh(min(max(rho, -nearest), nearest))
    reach = stats.norm.ppf(1 - _TAIL) * math.sqrt((1 + rho**2 / 2) / (count - 3))
    return rho, (min(rho, math.tanh(centre - reach)), max(rho, math.tanh(centre + reach)))
