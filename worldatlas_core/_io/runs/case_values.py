"""From one run's videos to its cases, for the figures that need no other run."""

from collections.abc import Iterable, Mapping
from statistics import fmean
from typing import Any

from ..._contract.results import Row
from ..cases import find_cases, stated_case


def cases_of(rows: Iterable[Row]) -> dict[str, str]:
    """The case of each id of one suite."""
    return find_cases({row.sample_id: stated_case(row) for row in rows})


def case_values(
    videos: Iterable[tuple[str, float]], settings: Mapping[str, Any], *, official: bool
) -> list[float]:
    """From each video's case and value to each case's value, by a metric's stored settings.

    In an official mean every video counts on its own.
    """
    cases: dict[str, list[float]] = {}
    for case, value in videos:
        cases.setdefault(case, []).append(value)
    if settings.get("seeds") == "best":
        return list(map(min if settings.get("lower_is_better") else max, cases.values()))
    if official:
        return [value for own in cases.values() for value in own]
    return list(map(fmean, cases.values()))
