"""Arranges a leaderboard with one row a model, and one column a metric."""

import math
from collections import Counter
from collections.abc import Mapping
from typing import Any, TypeAlias

import attrs

from ..formats.table import Head
from ..means.cells import Cell, RawMean, key_of
from ..reading.scales import Method
from ..reading.steps import steps_of
from ..verdicts.ranking import Board
from .words import caption, motion_text

RowKey: TypeAlias = tuple[str, tuple[str, str] | None]
"""A model and, in a breakdown, a field and its value."""

_SIGNIFICANT = 4
"""Digits of a value in a unit, with the 0 before a point: 25.16 and 0.801, as in papers."""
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
    def account(self) -> str:
        """Its counts and its method, with versions and settings."""
        whole = [one for row, one in self.entries.items() if not row[1]]
        subject = "Scores" if self.cells else "Raw means, not ranked,"
        return f"{caption(subject, whole, intervals=False)}; {self.method}."

    @property
    def style(self) -> str:
        """One format for the whole column, so that its points line up."""
        sizes = [abs(cell.score) for cell in self.cells.values() if cell.score]
        if self.out_of_100 or not sizes:
            return ".1f"
        smallest = max(min(sizes), max(sizes) / 100)
        decimals = _SIGNIFICANT - (smallest < 1) - 1 - math.floor(math.log10(smallest))
        return f".{min(max(decimals, 0), _MOST_DECIMALS)}f"

    def motions(self) -> dict[RowKey, str]:
        known = ((row, cell.motion) for row, cell in self.cells.items() if cell.motion is not None)
        return {row: motion_text(amount) for row, amount in known}


def rows_of(board: Board, *, by_rank: bool = False) -> list[RowKey]:
    """The models as given or by their mean rank, and again for each value of a breakdown.

    A training run's checkpoints stay last, in the order of their steps.
    """
    models, steps = list(board.models), steps_of(board.models)
    if by_rank:
        gains = Counter[str]()
        for cell in board.cells:
            gains[cell.model] += len(models) + 1 - cell.rank if cell.rank else 0
        models.sort(key=lambda model: 1 if model in steps else -gains[model])
    filled = {(cell.model, cell.stratum) for cell in board.breakdown}
    strata = dict.fromkeys([None, *(cell.stratum for cell in board.breakdown)])
    rows = [(model, stratum) for stratum in strata for model in models]
    return [row for row in rows if row[1] is None or row in filled]


def columns_of(board: Board) -> list[Column]:
    """By suite, and then in the order of the board's titles. A metric's methods are numbered."""
    found: dict[tuple[str, str, Method | str], dict[RowKey, Any]] = {}
    for cell in (*board.cells, *board.breakdown):
        found.setdefault(key_of(cell), {})[cell.model, cell.stratum] = cell
    for mean in board.raw_means:
        method = f"backend {mean.backend}" + (f" ({mean.variant})" if mean.variant else "")
        found.setdefault((mean.suite, mean.metric, method), {})[mean.model, None] = mean
    firsts = {key: next(iter(entries.values())) for key, entries in found.items()}
    several_suites = len({key[0] for key in found}) > 1
    columns = []
    for key in sorted(found, key=lambda key: board.place(firsts[key])):
        (suite, metric, how), first = key, firsts[key]
        kin = {other: one.title for other, one in firsts.items() if other[:2] == key[:2]}
        number = str([*kin].index(key) + 1) * (len(kin) > 1)
        title = first.title + f" [{number}]" * ([*kin.values()].count(first.title) > 1)
        head = Head(title, numeric=True, key=metric, group=suite * several_suites)
        if isinstance(first, Cell):
            arrow = "\N{DOWNWARDS ARROW}" if first.lower_is_better else "\N{UPWARDS ARROW}"
            head = attrs.evolve(head, unit=first.unit or "", arrow=arrow)
        name = "/".join(filter(None, [head.group, metric, number]))
        columns.append(Column(name=name, head=head, metric=metric, method=how, entries=found[key]))
    return columns
