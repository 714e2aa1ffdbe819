"""How the pages write names, numbers and lists."""

import re
from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from ..._analysis.verdicts.ranking import Board
from ..._contract.samples import NO_SUITE
from ..._engine.registry import Registry

_DECIMALS = 6
"""What is under a millionth is the rounding error of a computation."""
_PLAIN_NUMBERS = ("", "distance", "gt units", "relative")
"""Units that only say that a value is not a score out of 100."""
_SPLIT = re.compile(r", (\w+): results of \d+ different methods are ranked apart")
_NAME_START, _NAME_END = "\N{FIRST STRONG ISOLATE}", "\N{POP DIRECTIONAL ISOLATE}"
_MARKED = re.compile(f"{_NAME_START}(.*?){_NAME_END}|`([^`\n{_NAME_START}]+)`", re.DOTALL)


def title_of(metric: str, board: Board, registry: Registry) -> str:
    known = registry.metrics.get(metric)
    return board.titles.get(metric) or (known and known.title) or metric


def number(value: float, unit: str | None, decimals: int = 1, sign: str = "") -> str:
    """A score out of 100, or a value in a unit, which may be far under 1."""
    if unit is None:
        return f"{value:{sign}.{decimals}f}"
    return rounded(value, 3, sign)


def rounded(value: float, digits: int = 4, sign: str = "") -> str:
    """That many significant digits, or all those before the point, and never an exponent."""
    if abs(value) >= 10 ** (digits - 1):
        return f"{value:{sign}.0f}"
    small = round(float(value), _DECIMALS) + 0.0
    return np.format_float_positional(small, digits, fractional=False, trim="-", sign=bool(sign))


def amount(value: float, unit: str | None, decimals: int = 1, sign: str = "") -> str:
    return number(value, unit, decimals, sign) + unit_suffix(unit)


def unit_suffix(unit: str | None) -> str:
    return f"{' ' * (unit not in ('°', '%'))}{unit}" if unit and unit not in _PLAIN_NUMBERS else ""


def span(ends: Iterable[float], unit: str | None, decimals: int = 2, sign: str = "") -> str:
    return " to ".join(number(end, unit, decimals, sign) for end in ends)


def direction(unit: str | None, lower_is_better: bool) -> str:
    scale = "" if unit in _PLAIN_NUMBERS else f"{unit or 'out of 100'}, "
    return f"{scale}{'lower' if lower_is_better else 'higher'} is better"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Iterable[str]) -> str:
    *first, last = dict.fromkeys(names)
    return f"{', '.join(first)} and {last}" if first else last


def board_warnings(board: Board) -> list[str]:
    """The leaderboard's warnings, without the default suite's name, and those on methods as one."""
    suite = re.compile(f"^{NO_SUITE}(: (.)|, )|(?<= rows) of {NO_SUITE}")
    split = {text: found[1] for text in board.warnings if (found := _SPLIT.search(text))}
    texts = [text for text in board.warnings if text not in split]
    if titles := [board.titles.get(metric, metric) for metric in split.values()]:
        texts.append(f"On {listed(titles)}, results of different methods are ranked apart.")
    return [suite.sub(lambda match: (match[2] or "").upper(), text) for text in texts]


def field_text(value: object) -> str:
    """A value of a manifest or of a result's details, without Python's quotes."""
    if isinstance(value, Mapping):
        return "; ".join(f"{key}: {_nested(one)}" for key, one in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(_nested, value))
    if isinstance(value, float):
        return rounded(value)
    return "\N{EN DASH}" if value is None else str(value)


def _nested(value: object) -> str:
    text = field_text(value)
    return f"({text})" if isinstance(value, Mapping | list | tuple) else text


def named(name: str) -> str:
    """Mark a user's name in a sentence, where `base` or `best` would pass for a word."""
    return f"{_NAME_START}{name}{_NAME_END}"


def pieces(text: object) -> Iterator[tuple[str, str]]:
    """Split a text into `words`, each `name`, and the `code` that stood between backticks."""
    for index, piece in enumerate(_MARKED.split(str(text))):
        if piece:
            yield ("words", "name", "code")[index % 3], piece
