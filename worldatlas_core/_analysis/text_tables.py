"""Results as tables of plain text, for the terminal, Markdown and the report to lay out."""

import itertools
import numbers
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

import attrs

from .benchmark.rules import NOT_COMPARABLE
from .calibrate import Calibration, Range
from .cells import Cell, key_of
from .compare import Comparison, Difference
from .leaderboard import Leaderboard
from .motion import ESTIMATED, MOTION_NOTE, motion_text, ratio_text
from .statistics import Interval

BLANK = "-"
GENERAL_NOTES = (NOT_COMPARABLE, ESTIMATED)
"""Notes of single entries that an output gives once, at its end."""


@attrs.frozen(kw_only=True)
class TextTable:
    """A titled table with notes below it."""

    title: str
    columns: Sequence[str] = ()
    numeric: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    bold: Collection[tuple[int, int]] = ()
    """Rows and columns, by number."""
    notes: Sequence[str] = ()
    small_print: Sequence[str] = ()
    """The method, which comes last."""

    def used_columns(self) -> list[int]:
        return [i for i in range(len(self.columns)) if any(row[i] for row in self.rows)]


def span(interval: Interval | None, style: str = ".2f") -> str:
    return f"{interval[0]:{style}} to {interval[1]:{style}}" if interval else BLANK


def digits(entry: Cell | Difference) -> str:
    """The format of its numbers. Values in a unit may be far under 1."""
    return ".2f" if entry.unit is None else ".4g"


def direction(entry: Cell | Difference) -> str:
    """Words that follow a metric's name if it is not scored out of 100."""
    if entry.unit is None:
        return ""
    return f" ({entry.unit}, {'lower' if entry.lower_is_better else 'higher'} is better)"


def raw_text(raw: object) -> str:
    """A measurement. That of a metric which is not installed may be any data."""
    if isinstance(raw, Mapping):
        return ", ".join(f"{key} {raw_text(value)}" for key, value in raw.items())
    if raw is None:
        return BLANK
    return f"{raw:.4g}" if isinstance(raw, numbers.Real) else str(raw)


def counts_text(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{code} {count}" for code, count in counts.items())


def marks(cell: Cell) -> list[str]:
    applies = {"historical": cell.evidence == "historical", "provisional": cell.provisional}
    return [mark for mark in applies if applies[mark]]


def rankings(cells: Iterable[Cell]) -> Iterator[list[Cell]]:
    """Split a leaderboard's cells into the runs of them that were ranked together."""
    for _, members in itertools.groupby(cells, lambda cell: (key_of(cell), cell.stratum)):
        yield list(members)


def shared_notes(lines: Iterable[tuple[str, Sequence[str]]]) -> list[str]:
    """Each note of some named lines once, after the names that have it unless all do."""
    given = list(lines)
    names: dict[str, list[str]] = {}
    for name, notes in given:
        for note in notes:
            names.setdefault(note, []).append(name)
    return [
        note if len(owners) == len(given) else f"{', '.join(dict.fromkeys(owners))}: {note}"
        for note, owners in names.items()
    ]


def leaderboard_tables(board: Leaderboard) -> Iterator[TextTable]:
    methods = Counter(key[:2] for key in set(map(key_of, board.cells)))
    for cells in rankings([*board.cells, *board.breakdown]):
        repeated = cells[0].stratum is not None and methods[key_of(cells[0])[:2]] == 1
        yield _ranking_table(cells, with_method=not repeated)
    yield from unranked_tables(board)
    yield from closing_notes(board)


def unranked_tables(board: Leaderboard) -> Iterator[TextTable]:
    if board.raw_means:
        yield TextTable(
            title="Informative metrics, not ranked",
            columns=("Suite", "Metric", "Model", "Raw mean", "Videos", "Backend", "Status"),
            numeric=("Raw mean", "Videos"),
            rows=[
                (
                    *(one.suite, one.metric, one.model, raw_text(one.raw_mean)),
                    *(f"{one.numeric_count}/{one.expected_count}", one.backend, one.status),
                )
                for one in sorted(board.raw_means, key=lambda one: (one.suite, one.metric))
            ],
        )
    yield from unscored_table(board)


def unscored_table(board: Leaderboard) -> Iterator[TextTable]:
    if board.unscored:
        yield TextTable(
            title="Nothing scored",
            columns=("Suite", "Metric", "Model", "Reason"),
            rows=[
                (one.suite, one.metric or "any", one.model, one.reason) for one in board.unscored
            ],
        )


def closing_notes(board: Leaderboard) -> Iterator[TextTable]:
    words = [f"{code}: {meaning}" for code, meaning in board.warning_words.items()]
    return _closing(board.cells, words, diagnostic=board.diagnostic)


def _closing(
    entries: Sequence[Cell | Difference], notes: Sequence[str] = (), *, diagnostic: bool
) -> Iterator[TextTable]:
    """What holds for a whole output, and so is said once."""
    general = [
        *[MOTION_NOTE] * any(one.motion is not None for one in entries),
        *[ESTIMATED] * any(one.motion_estimated for one in entries),
        *notes,
        *[NOT_COMPARABLE] * diagnostic,
    ]
    if general:
        yield TextTable(title="Notes", notes=general)


def _own_notes(lines: Iterable[tuple[str, Sequence[str]]]) -> list[str]:
    """`shared_notes`, without those that close the output."""
    return shared_notes(
        (name, [n for n in notes if n not in GENERAL_NOTES]) for name, notes in lines
    )


def _ranking_table(cells: Sequence[Cell], *, with_method: bool) -> TextTable:
    suite, metric, method = key_of(cells[0])
    stratum = cells[0].stratum
    moves = any(cell.motion is not None for cell in cells)
    numeric = ("Score", "95% interval", "Motion", "Videos", "Failed")
    how = f"Method: {method}." if any(cell.rank for cell in cells) else "Not ranked."
    return TextTable(
        title=f"{metric}{direction(cells[0])} on {suite}"
        + (f", {stratum[0]} {stratum[1]}" if stratum else ""),
        columns=("Rank", "Model", *numeric, "Warnings", "Mark"),
        numeric=("Rank", *numeric),
        rows=[
            (
                str(cell.rank or BLANK),
                cell.model,
                format(cell.score, digits(cell)),
                span(cell.interval, digits(cell)),
                motion_text(cell.motion, cell.motion_estimated) if moves else "",
                f"{cell.numeric_count}/{cell.expected_count}" if cell.numeric_count else BLANK,
                str(cell.failed_count or ""),
                counts_text(cell.warning_counts),
                ", ".join(["moves little"] * cell.moves_little + marks(cell)),
            )
            for cell in cells
        ],
        notes=_own_notes((cell.model, cell.notes) for cell in cells),
        small_print=[how] * with_method,
    )


def comparison_tables(comparison: Comparison) -> Iterator[TextTable]:
    for (model, suite), members in itertools.groupby(
        comparison.differences, lambda one: (one.model, one.suite)
    ):
        differences = list(members)
        yield _difference_table(f"{model} against {comparison.baseline} on {suite}", differences)
        changes = [
            (
                *(one.metric, change.sample_id, f"{change.baseline_score:{digits(one)}}"),
                *(f"{change.score:{digits(one)}}", f"{change.difference:+{digits(one)}}"),
            )
            for one in differences
            for change in one.changed_most
        ]
        if changes:
            yield TextTable(
                title=f"Videos of {model} that changed most",
                columns=("Metric", "Video", "Baseline", "Score", "Change"),
                numeric=("Baseline", "Score", "Change"),
                rows=changes,
            )
    if comparison.skipped:
        yield TextTable(
            title="Not compared",
            columns=("Suite", "Metric", "Model", "Reason"),
            rows=[(one.suite, one.metric, one.model, one.reason) for one in comparison.skipped],
        )
    diagnostic = any(one.status == "diagnostic" for one in comparison.differences)
    yield from _closing(comparison.differences, diagnostic=diagnostic)


def _difference_table(title: str, differences: Sequence[Difference]) -> TextTable:
    numeric = ("Baseline", "Score", "Change", "95% interval", "Videos", "Motion")
    return TextTable(
        title=title,
        columns=("Metric", "Verdict", *numeric),
        numeric=numeric,
        rows=[
            (
                *(one.metric + direction(one), one.verdict),
                *(f"{one.baseline_score:{digits(one)}}", f"{one.score:{digits(one)}}"),
                *(f"{one.difference:+{digits(one)}}", span(one.interval, f"+{digits(one)}")),
                *(str(one.common_count), _motion_change(one)),
            )
            for one in differences
        ],
        notes=_own_notes((one.metric, one.notes) for one in differences),
    )


def _motion_change(one: Difference) -> str:
    if one.motion_unknown:
        return motion_text(None)
    if one.motion is None:
        return ""
    ends = (motion_text(end, one.motion_estimated) for end in (one.baseline_motion, one.motion))
    return " to ".join(ends) + (f" (x{ratio_text(one.motion_ratio)})" if one.motion_ratio else "")


def calibration_tables(calibration: Calibration) -> Iterator[TextTable]:
    low, high = calibration.quantiles
    for (metric, backend, policy), members in itertools.groupby(
        calibration.ranges, lambda one: (one.metric, one.backend, one.policy)
    ):
        ranges = list(members)
        numeric = ("Videos", "Current", "Clipped", "Proposed", "95% interval")
        yield TextTable(
            title=f"Ranges of {metric}",
            small_print=[f"Backend {backend}, policy {policy}; quantiles {low:g} and {high:g}."],
            columns=("Setting", "End", *numeric),
            numeric=numeric,
            rows=[row for one in ranges for row in _ends(one)],
            notes=[
                *(
                    f"No proposal for {one.setting}: {one.refusal}."
                    for one in ranges
                    if one.refusal
                ),
                *_own_notes((one.setting, one.notes) for one in ranges),
            ],
        )
    if agreements := calibration.agreements:
        figures = ("Videos", "Spearman", "95% interval", "Pairs in one order")
        yield TextTable(
            title="Rank agreement between backends",
            columns=("Suite", "Metric", "Backends", "Runs", *figures),
            numeric=figures,
            rows=[
                (
                    *(one.suite, one.metric, ", ".join(one.backends), ", ".join(one.models)),
                    str(one.count),
                    BLANK if one.spearman is None else f"{one.spearman:.2f}",
                    span(one.interval),
                    BLANK if one.same_order is None else f"{one.same_order:.0%}",
                )
                for one in agreements
            ],
            notes=[
                f"{one.suite}, {one.metric}: {one.refusal}." for one in agreements if one.refusal
            ],
        )
    diagnostic = any(one.status == "diagnostic" for one in calibration.ranges)
    yield from _closing((), diagnostic=diagnostic)


def _ends(one: Range) -> Iterator[Sequence[str]]:
    ends = [
        ("low", one.clipped_low, one.low_interval),
        ("high", one.clipped_high, one.high_interval),
    ]
    for index, (end, clipped, interval) in enumerate(ends):
        proposed = raw_text(one.proposed[index] if one.proposed else None)
        current = raw_text(one.current[index])
        yield (
            one.setting,
            end,
            str(one.count),
            current,
            f"{clipped:.1%}",
            proposed,
            span(interval, ".4g"),
        )
