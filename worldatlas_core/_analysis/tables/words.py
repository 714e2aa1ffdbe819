"""How all tables write numbers and notes."""

import numbers
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from ..._contract.samples import NO_SUITE
from ..._io.benchmark.reports import NOT_COMPARABLE
from ..formats.table import BLANK, Table
from ..means.cells import Cell, RawMean
from ..means.statistics import Interval
from ..verdicts.calibrate import Range
from ..verdicts.paired import Difference
from ..verdicts.sets import SET

_FLATTERED, _INCOMPLETE, _UNLIKE = "\N{DAGGER}", "\N{DOUBLE DAGGER}", "\N{SECTION SIGN}"
MOTION_NOTE = "Motion is how far the picture moves in a second, in percent of its diagonal."
FLOOR = "a floor at N is what N real videos get against the other real ones"
_USUAL = ("mean", SET, "unknown")


def span(interval: Interval | None, style: str = ".2f") -> str:
    return f"{interval[0]:{style}} to {interval[1]:{style}}" if interval else BLANK


def digits(entry: Cell | Difference) -> str:
    """The format of its numbers. Values in a unit may be far under 1."""
    return ".2f" if entry.unit is None else ".4g"


def named(entry: Cell | RawMean | Difference) -> str:
    """A metric's heading with its key, and which way is better unless it is out of 100."""
    parts = [entry.metric] * (entry.title.lower() != entry.metric)
    if not isinstance(entry, RawMean) and entry.unit is not None:
        parts += [entry.unit, f"{'lower' if entry.lower_is_better else 'higher'} is better"]
    return entry.title + f" ({', '.join(filter(None, parts))})" * bool(parts)


def on(suite: str) -> str:
    return f" on {suite}" * (suite != NO_SUITE)


def caption(subject: str, entries: Collection[Cell | RawMean], *, intervals: bool = True) -> str:
    """What the numbers are, and how many cases and videos a model's rest on."""
    videos = _range(one.numeric_count for one in entries)
    cases = _range(one.case_count for one in entries)
    over = f"{videos} video{'s' * (videos != '1')}"
    over = over if cases == videos else f"{cases} case{'s' * (cases != '1')} ({over})"
    cells = [one for one in entries if isinstance(one, Cell)]
    real = _range(cell.reference_count for cell in cells)
    clauses = [subject + f" over {over} per model" * bool(videos)]
    clauses += [f"against {real} real videos"] * bool(real)
    for how in dict.fromkeys(filter(None, map(_unusual, cells))):
        titles = dict.fromkeys(cell.title for cell in cells if _unusual(cell) == how)
        clauses.append(f"taking {how} for {' and '.join(titles)}")
    return ", ".join(clauses) + ", with 95% intervals" * (
        intervals and any(c.interval for c in cells)
    )


def _unusual(cell: Cell) -> str:
    best = ["each case's best video"] * ("seeds=best" in cell.variant)
    return " and ".join(best + [f"the {cell.aggregation}"] * (cell.aggregation not in _USUAL))


def _range(counts: Iterable[int | None]) -> str:
    known = sorted(filter(None, counts))
    return " to ".join(f"{count:,}" for count in dict.fromkeys(known[:1] + known[-1:]))


def set_detail(cell: Cell, style: str) -> str:
    """A distance depends on the number of videos, so that and its floor stand beside it."""
    floor = "" if cell.floor is None else f", floor {cell.floor:z{style}} at {cell.floor_count}"
    return f"{cell.numeric_count} videos{floor}" if cell.reference_count else ""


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


def legend(cells: Collection[Cell], *, bold: bool = True) -> Iterator[str]:
    """One sentence on the marks that the cells have."""
    ways = " or ".join(dict.fromkeys(cell.flattered for cell in cells if cell.flattered))
    applies = {
        "bold is the best": bold and any(cell.best for cell in cells),
        f"{_FLATTERED} marks a model that {ways}, and so ranks last": ways,
        f"{_INCOMPLETE} marks a lower rank for missing videos": any(
            cell.incomplete for cell in cells
        ),
        f"{_UNLIKE} marks scores that are not comparable": not all(c.comparable for c in cells),
    }
    return sentence(clause for clause in applies if applies[clause])


def sentence(clauses: Iterable[str]) -> Iterator[str]:
    if text := "; ".join(dict.fromkeys(clauses)):
        yield f"{text[0].upper()}{text[1:]}."


def best_note(cells: Collection[Cell]) -> Iterator[str]:
    """Which is the best of one ranking, and which cannot be told from it."""
    best = ", ".join(cell.model for cell in cells if cell.best)
    if tied := ", ".join(cell.model for cell in cells if cell.tied_with_best):
        yield f"Best: {best}. Cannot be told from it: {tied}."
    elif best:
        yield f"{'Clearly the best' if any(c.clearly_best for c in cells) else 'Best'}: {best}."


def remarks(cell: Cell) -> list[str]:
    failed = f"Failed on {cell.failed_count} of {cell.expected_count} videos."
    warned = f"Warnings: {counts_text(cell.warning_counts)}."
    return [*[failed] * bool(cell.failed_count), *[warned] * bool(cell.warning_counts), *cell.notes]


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


def general_notes(entries: Iterable[Cell | Difference | Range]) -> list[str]:
    """What is true of a whole output, and so is said once."""
    return [NOT_COMPARABLE] * any(NOT_COMPARABLE in one.notes for one in entries)


def notes_table(notes: Sequence[str], small_print: Sequence[str] = ()) -> Iterator[Table]:
    if notes or small_print:
        yield Table(title="Notes", notes=notes, small_print=small_print)
