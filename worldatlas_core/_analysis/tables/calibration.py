"""Proposed ranges, and the agreement between backends."""

import itertools
from collections.abc import Iterator, Sequence

from ..formats.table import BLANK, Table, numbers
from ..verdicts.agreement import Agreement
from ..verdicts.calibrate import Calibration, Range
from . import words


def calibration_tables(calibration: Calibration) -> Iterator[Table]:
    low, high = calibration.quantiles
    for (metric, backend, policy), members in itertools.groupby(
        calibration.ranges, lambda one: (one.metric, one.backend, one.policy)
    ):
        ranges = list(members)
        refused = [f"No proposal for {r.setting}: {r.refusal}." for r in ranges if r.refusal]
        figures = numbers("Videos", "Current", "Clipped", "Proposed", "95% interval")
        yield Table(
            title=f"Ranges of {metric}",
            columns=("Setting", "End", *figures),
            rows=[row for one in ranges for row in _ends(one)],
            notes=refused + words.shared_notes((one.setting, one.notes) for one in ranges),
            small_print=[f"Backend {backend}, policy {policy}; quantiles {low:g} and {high:g}."],
        )
    if calibration.agreements:
        yield _agreement_table(calibration.agreements)
    yield from words.notes_table(words.general_notes(calibration.ranges))


def _ends(one: Range) -> Iterator[Sequence[str]]:
    ends = ("low", one.clipped_low, one.low_interval), ("high", one.clipped_high, one.high_interval)
    for index, (end, clipped, interval) in enumerate(ends):
        proposed = words.raw_text(one.proposed[index] if one.proposed else None)
        current = words.raw_text(one.current[index])
        within = words.span(interval, ".4g")
        yield one.setting, end, str(one.count), current, f"{clipped:.1%}", proposed, within


def _agreement_table(agreements: Sequence[Agreement]) -> Table:
    figures = numbers("Videos", "Spearman", "95% interval", "Pairs in one order")
    return Table(
        title="Rank agreement between backends",
        columns=("Suite", "Metric", "Backends", "Runs", *figures),
        rows=[
            (
                *(one.suite, one.metric, ", ".join(one.backends), ", ".join(one.models)),
                str(one.count),
                BLANK if one.spearman is None else f"{one.spearman:.2f}",
                words.span(one.interval),
                BLANK if one.same_order is None else f"{one.same_order:.0%}",
            )
            for one in agreements
        ],
        notes=[f"{one.suite}, {one.metric}: {one.refusal}." for one in agreements if one.refusal],
    )
