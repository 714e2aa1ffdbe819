"""Arranges a leaderboard with one row a model, and one column a metric."""

import math
from collections import Counter
from collections.abc import Mapping
from typing import Any, TypeAlias

import attrs

from ..formats.table import Head
from ..means.cells import Cell, RawMean, key_of
from ..reading.scales import Method
from ..verdicts.ranking import Board
from .words import motion_text

RowKey: TypeAlias = tuple[str, tuple[str, str] | None]
"""A model and, in a breakdown, a field and its value."""

_SIGNIFICANT = 3
"""Digits of a value in a unit."""
_MOST_DECIMALS = 8


@attrs.frozen(kw_only=True)
class Column:
    """The entries of one suite, metric and method."""

    name: str
    """For a program to read."""
    head: Head
    metric: str
    method: Method | str
    """Only its backend and variant, for a metric that is not ranked."""
    entries: Mapping[RowKey, Cell | RawMean]

    @property
    def cells(self) -> dict[RowKey, Cell]:
        return {row: one for row, one in self.entries.items() if isinstance(one, Cell)}

    @property
    def out_of_100(self) -> bool:
        return any(cell.unit is None for cell in self.cells.values())

    @property
    def label(self) -> str:
        """For a person to read."""
        return str(Head(self.head.text, group=self.head.group))

    @property
    def style(self) -> str:
        """One format for the whole column, so that its points line up."""
        sizes = [abs(cell.score) for cell in self.cells.values() if cell.score]
        if self.out_of_100 or not sizes:
            return ".1f"
        smallest = max(min(sizes), max(sizes) / 100)
        decimals = _SIGNIFICANT - 1 - math.floor(math.log10(smallest))
        return f".{min(max(decimals, 0), _MOST_DECIMALS)}f"

    def motions(self) -> dict[RowKey, str]:
        known = ((row, cell.motion) for row, cell in self.cells.items() if cell.motion is not None)
        return {row: motion_text(amount) for row, amount in known}


def rows_of(board: Board) -> list[RowKey]:
    """The models in the order given, and again for each value of a breakdown."""
    filled = {(cell.model, cell.stratum) for cell in board.breakdown}
    strata = dict.fromkeys([None, *(cell.stratum for cell in board.breakdown)])
    rows = [(model, stratum) for stratum in strata for model in board.models]
    return [row for row in rows if row[1] is None or row in filled]


def columns_of(board: Board) -> list[Column]:
    """In the order asked for, or else with those that stillness flatters first in a suite.

    A metric's methods are numbered.
    """
    found: dict[tuple[str, str, Method | str], dict[RowKey, Any]] = {}
    for cell in (*board.cells, *board.breakdown):
        found.setdefault(key_of(cell), {})[cell.model, cell.stratum] = cell
    for mean in board.raw_means:
        method = mean.backend + (f" ({mean.variant})" if mean.variant else "")
        found.setdefault((mean.suite, mean.metric, method), {})[mean.model, None] = mean
    several_suites = len({key[0] for key in found}) > 1
    totals, seen = Counter(key[:2] for key in found), Counter[tuple[str, str]]()
    titles = {key: next(iter(entries.values())).title for key, entries in found.items()}
    alike = Counter((*key[:2], title) for key, title in titles.items())
    columns = []
    for (suite, metric, how), entries in found.items():
        seen[suite, metric] += 1
        number = str(seen[suite, metric]) if totals[suite, metric] > 1 else ""
        title = titles[suite, metric, how]
        title += f" [{number}]" * (alike[suite, metric, title] > 1)
        head = Head(title, numeric=True, group=suite if several_suites else "")
        if isinstance(first := next(iter(entries.values())), Cell):
            arrow = "\N{DOWNWARDS ARROW}" if first.lower_is_better else "\N{UPWARDS ARROW}"
            head = attrs.evolve(head, unit=first.unit or "", arrow=arrow)
        name = "/".join(filter(None, [head.group, metric, number]))
        columns.append(Column(name=name, head=head, metric=metric, method=how, entries=entries))
    if board.metrics:
        return sorted(columns, key=lambda one: (one.head.group, board.metrics.index(one.metric)))
    return sorted(columns, key=lambda one: (one.head.group, not one.motions()))
