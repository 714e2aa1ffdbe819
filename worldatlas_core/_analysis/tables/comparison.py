"""A comparison with a baseline."""

import itertools
from collections.abc import Iterator, Sequence

from ..formats.table import BLANK, Table, numbers
from ..means.statistics import FEWEST_FOR_A_VERDICT
from ..verdicts.compare import Comparison
from ..verdicts.doing_less import ratio_text
from ..verdicts.paired import Change, Difference
from ..verdicts.sets import SET
from . import words
from .rankings import unscored_table

_SCORES = numbers("Baseline", "Score", "Change")


def comparison_tables(comparison: Comparison) -> Iterator[Table]:
    for (model, suite), members in itertools.groupby(
        comparison.differences, lambda one: (one.model, one.suite)
    ):
        differences = list(members)
        seeds = any(one.noun == "case" for one in differences)
        unit = "Case" if seeds else "Video"
        figures = numbers("95% interval", f"{unit}s", *["Videos"] * seeds, "Motion")
        yield Table(
            title=f"{model} against {comparison.baseline}{words.on(suite)}",
            columns=("Metric", "Verdict", *_SCORES, *figures),
            rows=[_verdict_row(one, seeds=seeds) for one in differences],
            notes=words.shared_notes((one.title, one.notes) for one in differences),
            small_print=list(_method(differences)),
        )
        changes = [
            (one.title, change.sample_id, *_scores(change, words.digits(one)))
            for one in differences
            for change in one.changed_most
        ]
        if changes:
            title = f"{unit}s of {model} that changed most"
            yield Table(title=title, columns=("Metric", unit, *_SCORES), rows=changes)
    yield from unscored_table("Not compared", comparison.skipped)
    motion = [words.MOTION_NOTE] * any(one.motion is not None for one in comparison.differences)
    yield from words.notes_table([*motion, *words.general_notes(comparison.differences)])


def _method(differences: Sequence[Difference]) -> Iterator[str]:
    tests = {
        "jackknife tests over cases" if one.aggregation == SET else "paired t-tests": None
        for one in differences
        if one.interval
    }
    if kinds := " and ".join(tests):
        yield f"The intervals are those of {kinds}, widened to hold for all metrics together."
    if few := next((one for one in differences if one.verdict == "too few videos"), None):
        yield f"A verdict needs {FEWEST_FOR_A_VERDICT} {few.noun}s that both runs scored."


def _scores(one: Change | Difference, style: str) -> Sequence[str]:
    return f"{one.baseline_score:{style}}", f"{one.score:{style}}", f"{one.difference:+{style}}"


def _verdict_row(one: Difference, *, seeds: bool) -> Sequence[str]:
    style = words.digits(one)
    baseline, score, change = _scores(one, style)
    unlike = one.verdict == "not comparable" and one.interval is None
    return (
        words.named(one),
        one.verdict,
        *(baseline, score, BLANK if unlike else change),
        words.span(one.interval, f"+{style}"),
        str(one.common_count) + f"/{one.common_count + one.lost_count}" * bool(one.lost_count),
        *[f"{one.baseline_video_count} and {one.video_count}" if one.video_count else ""] * seeds,
        _motion_change(one),
    )


def _motion_change(one: Difference) -> str:
    if one.motion_ratio is None:
        return ""
    ends = f"{words.motion_text(one.baseline_motion)} to {words.motion_text(one.motion)}"
    return f"{ends} (x{ratio_text(one.motion_ratio)})"
