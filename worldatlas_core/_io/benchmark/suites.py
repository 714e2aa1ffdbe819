"""The benchmark's suites, and the fields by which it describes a sample."""

import difflib
from collections.abc import Iterable

from ..._contract.stages import Metric
from ..notices import log

SUITES = frozenset(
    {"image_static", "image_dynamic", "video_static", "video_dynamic"}
    | {"memory_loop", "experimental", "auxiliary"}
)
STRATA = ("style", "environment", "scene", "motion_category")
ROW_FIELDS = ("path", *STRATA, "prompt_target")
"""Manifest fields that the benchmark's rows repeat."""

_TYPO_LIKENESS = 0.85
"""On difflib's scale of 0 to 1: about two wrong letters in a suite's name."""


def applies(metric: Metric, suite: str) -> bool:
    """Only the benchmark's own suites limit a metric."""
    return metric.suites is None or suite not in SUITES or suite in metric.suites


def standard_suite(typed: str) -> str | None:
    """The benchmark's suite that `typed` spells, whatever its case and separators."""
    name = typed.lower().replace("-", "_").replace(" ", "_")
    return name if name in SUITES else None


def report_near_misses(names: Iterable[str]) -> None:
    """Warn of names that look like a misspelt suite."""
    for name in sorted(set(names) - SUITES):
        for near in difflib.get_close_matches(name.lower(), SUITES, 1, _TYPO_LIKENESS):
            log.warning("`%s` is not one of the benchmark's suites. Did you mean `%s`?", name, near)
