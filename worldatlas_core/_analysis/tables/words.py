"""How all tables write numbers and notes."""

import numbers
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from ..._io.benchmark.reports import NOT_COMPARABLE
from ..formats.table import BLANK, Table
from ..means.cells import Cell
from ..means.statistics import Interval
from ..verdicts.paired import Difference

_FLATTERED, _INCOMPLETE, _UNLIKE = "\N{DAGGER}", "\N{DOUBLE DAGGER}", "\N{SECTION SIGN}"
MOTION_NOTE = "Motion is how far the picture moves in a second, in percent of its diagonal."


def span(interval: Interval | None, style: str = ".2f") -> str:
    return f"{interval[0]:{style}} to {interval[1]:{style}}" if interval else BLANK


def digits(entry: Cell | Difference) -> str:
    """The format of its numbers. Values in a unit may be far under 1."""
    return ".2f" if entry.unit is None else ".4g"


def direction(entry: Cell | Difference) -> str:
    """Words that follow a metric's name if it is not scored out of 100."""
    if entry.unit is None:
        return ""
    better = f"{'lower' if entry.lower_is_better else 'higher'} is better"
    return f" ({entry.unit}, {better})" if entry.unit else f" ({better})"


def raw_text(raw: object) -> str:
    """A measurement. That of a metric which is not installed may be any data."""
    if isinstance(raw, Mapping):
        return ", ".join(f"{key} {raw_text(value)}" for key, value in raw.items())
    if raw is None:
        return BLANK
    return f"{raw:.4g}" if isinstance(raw, numbers.Real) else str(raw)


def motion_text(amount: float | None) -> str:
    """Three digits, so that a ratio can be checked against its two amounts."""
    if amount is None:
        return "unknown"
    return f"{amount:.{2 if amount < 0.1 else 1 if amount < 1 else 0}%}"


def has_seeds(cells: Iterable[Cell]) -> bool:
    """Whether any case has several videos. If none has, one count serves for both."""
    return any(cell.expected_case_count not in (None, cell.expected_count) for cell in cells)


def counts_text(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{code} {count}" for code, count in counts.items())


def marks(cell: Cell) -> list[str]:
    """The words that must stand beside its score."""
    applies = {
        cell.flattered or "": cell.flattered,
        "incomplete": cell.incomplete,
        "not comparable": not cell.comparable,
        "historical": cell.evidence == "historical",
        "provisional": cell.provisional,
    }
    return [mark for mark in applies if applies[mark]]


def symbols(cell: Cell) -> str:
    """Its marks, where there is no room for words."""
    return (
        _FLATTERED * cell.moves_little
        + _INCOMPLETE * cell.incomplete
        + _UNLIKE * (not cell.comparable)
    )


def symbol_notes(cells: Collection[Cell]) -> Iterator[str]:
    if ways := dict.fromkeys(cell.flattered for cell in cells if cell.flattered):
        yield f"{_FLATTERED} This model {' or '.join(ways)}, so it ranks last and is never in bold."
    if any(cell.incomplete for cell in cells):
        yield f"{_INCOMPLETE} This model lacks videos that others have, and ranks lower for it."
    if not all(cell.comparable for cell in cells):
        yield f"{_UNLIKE} Not comparable: the models were measured on unlike terms."


def best_note(cells: Collection[Cell]) -> Iterator[str]:
    """Which is the best of one ranking, and which cannot be told from it."""
    best = ", ".join(cell.model for cell in cells if cell.best)
    if tied := ", ".join(cell.model for cell in cells if cell.tied_with_best):
        yield f"Best: {best}. Cannot be told from it: {tied}."
    elif best:
        yield f"{'Clearly the best' if any(c.clearly_best for c in cells) else 'Best'}: {best}."


def own_notes(notes: Iterable[str]) -> list[str]:
    """Without the one that an output gives once, at its end."""
    return [note for note in notes if note != NOT_COMPARABLE]


def shared_notes(lines: Iterable[tuple[str, Sequence[str]]]) -> list[str]:
    """Each own note of some named lines once, after the names that have it unless all do."""
    given = list(lines)
    names: dict[str, list[str]] = {}
    for name, notes in given:
        for note in own_notes(notes):
            names.setdefault(note, []).append(name)
    return [
        note if len(owners) == len(given) else f"{', '.join(dict.fromkeys(owners))}: {note}"
        for note, owners in names.items()
    ]


def general_notes(entries: Iterable[Cell | Difference], *, diagnostic: bool) -> list[str]:
    """What is true of a whole output, and so is said once."""
    has_motion = any(one.motion is not None for one in entries)
    return [MOTION_NOTE] * has_motion + [NOT_COMPARABLE] * diagnostic


def notes_table(notes: Sequence[str]) -> Iterator[Table]:
    if notes:
        yield Table(title="Notes", notes=notes)
