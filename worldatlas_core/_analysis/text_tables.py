"""Results as tables of plain text, for the terminal, Markdown and the report to lay out."""

import itertools
import numbers
from collections.abc import Iterable, Iterator, Mapping, Sequence

import attrs

from .benchmark.rules import NOT_COMPARABLE
from .calibrate import Calibration, Range
from .cells import Cell, key_of
from .compare import Comparison, Difference
from .leaderboard import Leaderboard
from .statistics import Interval

BLANK = "-"


@attrs.frozen(kw_only=True)
class TextTable:
    """A titled table with notes below it."""

    title: str
    subtitle: str = ""
    columns: Sequence[str]
    numeric: Sequence[str] = ()
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = ()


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
    yield from map(_ranking_table, rankings([*board.cells, *board.breakdown]))
    yield from unranked_tables(board)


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
            notes=[NOT_COMPARABLE] * any(one.status == "diagnostic" for one in board.raw_means),
        )
    if board.unscored:
        yield TextTable(
            title="Nothing scored",
            columns=("Suite", "Metric", "Model", "Reason"),
            rows=[
                (one.suite, one.metric or "any", one.model, one.reason) for one in board.unscored
            ],
        )


def _ranking_table(cells: Sequence[Cell]) -> TextTable:
    suite, metric, method = key_of(cells[0])
    stratum = cells[0].stratum
    return TextTable(
        title=f"{metric}{direction(cells[0])} on {suite}"
        + (f", {stratum[0]} {stratum[1]}" if stratum else ""),
        subtitle=str(method) if any(cell.rank for cell in cells) else "not ranked",
        columns=("Rank", "Model", "Score", "95% interval", "Videos", "Failed", "Warnings", "Mark"),
        numeric=("Rank", "Score", "95% interval", "Videos", "Failed"),
        rows=[
            (
                str(cell.rank or BLANK),
                cell.model,
                format(cell.score, digits(cell)),
                span(cell.interval, digits(cell)),
                f"{cell.numeric_count}/{cell.expected_count}" if cell.numeric_count else BLANK,
                BLANK if cell.failed_count is None else str(cell.failed_count),
                counts_text(cell.warning_counts),
                ", ".join(marks(cell)),
            )
            for cell in cells
        ],
        notes=shared_notes((cell.model, cell.notes) for cell in cells),
    )


def comparison_tables(comparison: Comparison) -> Iterator[TextTable]:
    for model, members in itertools.groupby(comparison.differences, lambda one: one.model):
        differences = list(members)
        yield _difference_table(f"{model} against {comparison.baseline}", differences)
        changes = [
            (
                *(
                    one.suite,
                    one.metric,
                    change.sample_id,
                    f"{change.baseline_score:{digits(one)}}",
                ),
                *(f"{change.score:{digits(one)}}", f"{change.difference:+{digits(one)}}"),
            )
            for one in differences
            for change in one.changed_most
        ]
        if changes:
            yield TextTable(
                title=f"Videos of {model} that changed most",
                columns=("Suite", "Metric", "Video", "Baseline", "Score", "Change"),
                numeric=("Baseline", "Score", "Change"),
                rows=changes,
            )
    if comparison.skipped:
        yield TextTable(
            title="Not compared",
            columns=("Suite", "Metric", "Model", "Reason"),
            rows=[(one.suite, one.metric, one.model, one.reason) for one in comparison.skipped],
        )


def _difference_table(title: str, differences: Sequence[Difference]) -> TextTable:
    numeric = ("Baseline", "Score", "Change", "95% interval", "Videos")
    return TextTable(
        title=title,
        columns=("Suite", "Metric", *numeric, "Verdict"),
        numeric=numeric,
        rows=[
            (
                *(
                    one.suite,
                    one.metric + direction(one),
                    f"{one.baseline_score:{digits(one)}}",
                    f"{one.score:{digits(one)}}",
                ),
                *(f"{one.difference:+{digits(one)}}", span(one.interval, f"+{digits(one)}")),
                *(str(one.common_count), one.verdict),
            )
            for one in differences
        ],
        notes=shared_notes((one.metric, one.notes) for one in differences),
    )


def calibration_tables(calibration: Calibration) -> Iterator[TextTable]:
    low, high = calibration.quantiles
    for (metric, backend, policy), members in itertools.groupby(
        calibration.ranges, lambda one: (one.metric, one.backend, one.policy)
    ):
        ranges = list(members)
        numeric = ("Videos", "Current", "Clipped", "Proposed", "95% interval")
        yield TextTable(
            title=f"Ranges of {metric}",
            subtitle=f"backend {backend}, policy {policy}; from the quantiles {low:g} and {high:g}",
            columns=("Setting", "End", *numeric),
            numeric=numeric,
            rows=[row for one in ranges for row in _ends(one)],
            notes=[
                *(
                    f"No proposal for {one.setting}: {one.refusal}."
                    for one in ranges
                    if one.refusal
                ),
                *shared_notes((one.setting, one.notes) for one in ranges),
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
