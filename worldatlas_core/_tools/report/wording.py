"""How the pages write names, numbers and lists."""

import re
from collections.abc import Iterable

from ..._analysis.benchmark.rules import NOT_COMPARABLE
from ..._engine.registry import Registry

_LARGE = 1000
"""From here on, three digits of a value would need an exponent."""


def title_of(metric: str, registry: Registry) -> str:
    known = registry.metrics.get(metric)
    return (known and known.title) or metric


def number(value: float, unit: str | None, decimals: int = 1, sign: str = "") -> str:
    """A score out of 100, or a value in a unit, which may be far under 1."""
    if unit is None:
        return f"{value:{sign}.{decimals}f}"
    return f"{value:{sign}.0f}" if abs(value) >= _LARGE - 1 else f"{value:{sign}.3g}"


def amount(value: float, unit: str | None, decimals: int = 1, sign: str = "") -> str:
    return number(value, unit, decimals, sign) + (f" {unit}" if unit else "")


def span(ends: Iterable[float], unit: str | None, decimals: int = 2, sign: str = "") -> str:
    return " to ".join(number(end, unit, decimals, sign) for end in ends)


def direction(unit: str | None, lower_is_better: bool) -> str:
    return f"{unit or 'out of 100'}, {'lower' if lower_is_better else 'higher'} is better"


def motion(share: float) -> str:
    return f"{share:.2%}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Iterable[str]) -> str:
    *first, last = dict.fromkeys(names)
    return f"{', '.join(first)} and {last}" if first else last


def own_notes(notes: Iterable[str]) -> list[str]:
    """Without the one that a page gives once, at its top."""
    return [note for note in notes if not note.endswith(NOT_COMPARABLE)]


def code_spans(text: object) -> list[str]:
    """The pieces of a text. Every second one stood between backticks."""
    return re.split("`([^`\n]+)`", str(text))
