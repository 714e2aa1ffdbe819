"""The one record from which every format is drawn."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, Self

import attrs

BLANK = "-"


@attrs.frozen
class Head:
    """The head of a column."""

    text: str
    numeric: bool = False
    unit: str = ""
    arrow: str = ""
    """Points to the better end."""
    group: str = ""
    """What neighbouring columns have in common, such as their suite."""
    key: str = ""
    """What commands call its metric."""

    @property
    def aside(self) -> str:
        """The key, unless the text says it."""
        return self.key * (self.key != self.text.lower())

    def __str__(self) -> str:
        parts = [self.text, self.group and f"on {self.group}", self.unit and f"({self.unit})"]
        return " ".join(filter(None, [*parts, self.arrow]))


@attrs.frozen
class Figure:
    """A score, with what is set beside it."""

    text: str
    bold: bool = False
    mark: str = ""
    interval: Sequence[str] = ()
    detail: str = ""

    def parts(self) -> list[str]:
        span = f"({', '.join(self.interval)})" * bool(self.interval)
        return list(filter(None, [self.text + self.mark, span, self.detail]))

    def __str__(self) -> str:
        return " ".join(self.parts())


def numbers(*texts: str) -> list[Head]:
    return [Head(text, numeric=True) for text in texts]


def _heads(columns: Iterable[Head | str]) -> list[Head]:
    return [Head(one) if isinstance(one, str) else one for one in columns]


@attrs.frozen(kw_only=True)
class Table:
    """A titled table with notes below it."""

    title: str = ""
    columns: list[Head] = attrs.field(default=(), converter=_heads)
    rows: Sequence[Sequence[Any]] = ()
    """Text and figures or, for a program to read, plain data."""
    pinned: int = 1
    """The first columns, which name a row. A table that is cut in parts repeats them."""
    breaks: Collection[int] = ()
    """The rows that begin a new section."""
    notes: Sequence[str] = ()
    small_print: Sequence[str] = ()
    """The method, which comes last."""

    @classmethod
    def of_records(cls, columns: Sequence[str], records: Iterable[Mapping[str, Any]]) -> Self:
        return cls(columns=columns, rows=[list(map(record.get, columns)) for record in records])

    def without_empty_columns(self) -> Self:
        used = [i for i in range(len(self.columns)) if any(row[i] for row in self.rows)]
        rows = [[row[i] for i in used] for row in self.rows]
        return attrs.evolve(self, columns=[self.columns[i] for i in used], rows=rows)
