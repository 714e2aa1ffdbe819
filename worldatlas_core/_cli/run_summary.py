"""What ends `score` and `merge`: one table, the videos to watch, and the next command."""

import os
import shlex
import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import attrs

from .._analysis.formats.table import BLANK, Head, Table, numbers
from .._analysis.reading.headings import heading, on_the_leaderboard
from .._analysis.tables.words import MOTION_NOTE, motion_text
from .._contract.results import Result, Row
from .._engine.motion import BARELY_MOVES
from .._engine.plugins import installed_plugins
from .._engine.registry import Registry
from .._engine.stages.aggregate import Mean, aggregation_of, total
from .._io.notices import some
from .._io.runs.case_values import cases_of
from .._io.runs.motion import motion_of, run_motion
from .._io.runs.run import ROWS_FILE, Run
from .set_summary import print_distances
from .terminal import print_table, say

_LOW = 0.6
"""A flawless video scores at least this much under the default policies."""
_MOST_TO_WATCH = 3
_MOST_CAUSES = 10
_MOST_LISTED = 4


def print_runs(runs: Sequence[Run], *, named: bool = False) -> None:
    """Unless the metrics were `named`, a default one that applies to no video is passed over."""
    registry, several = Registry(installed_plugins()), len(runs) > 1
    rows = [
        attrs.evolve(row, sample_id=f"{run.model}/{row.sample_id}") if several else row
        for run in runs
        for row in run.rows
    ]
    results = {
        name: [row.metrics[name] for row in rows if name in row.metrics]
        for name in runs[-1].info["settings"]
    }
    idle = {
        name: own[0].error
        for name, own in results.items()
        if {result.eligibility_status for result in own} == {"not_applicable"}
    }
    heads = [_head(name, own, registry) for name, own in results.items() if name not in idle]
    print_table(
        _by_model(runs, heads, registry) if several else _by_metric(runs[0], heads, registry)
    )
    unasked = {n for n, one in registry.metrics.items() if not one.only_when_named}
    asked = [name for name in idle if named or not heads or name not in unasked]
    for line in (*_small_print(rows, registry), *(f"{n} was not scored: {idle[n]}" for n in asked)):
        say(line, "dim")
    print_distances(runs)
    _print_videos_to_watch(rows, registry)
    _print_problems(rows, set(runs[-1].info["unavailable"].values()), registry)
    _print_next_command(runs)


def _head(name: str, results: Sequence[Result], registry: Registry) -> Head:
    """A run's results of one metric are all made in one way."""
    metric, made = registry.metrics.get(name), next((r for r in results if r.measured), None)
    return Head(heading(metric, registry, made) if metric and made else name, True, key=name)


def _suites(run: Run) -> Iterator[tuple[str, list[Row]]]:
    """A run without suites shows none."""
    names = dict.fromkeys(row.suite for row in run.rows)
    for name in names:
        yield "" if [*names] == ["custom"] else name, [r for r in run.rows if r.suite == name]


def _by_metric(run: Run, heads: Sequence[Head], registry: Registry) -> Table:
    lines = []
    for suite, rows in _suites(run):
        for head in heads:
            own = [
                row for row in rows if head.key in row.metrics and row.metrics[head.key].measured
            ]
            videos = f"{len(own)}" + f" of {len(rows)}" * (len(own) < len(rows))
            meaning = metric.summary if (metric := registry.metrics.get(head.key)) else ""
            score = _score(run, head.key, rows, registry)
            lines.append([head.text, head.aside, suite, score, _cases(own), videos, meaning])
        if motion := _motion(rows):
            lines.append(["Motion", "", suite, motion, "", "", "How much the picture moves."])
    figures = numbers("Score", "Cases", "Videos")
    return Table(columns=["Metric", "Key", "Suite", *figures, "Meaning"], rows=lines)


def _by_model(runs: Sequence[Run], heads: Sequence[Head], registry: Registry) -> Table:
    lines = [
        [
            run.model,
            suite,
            *(_score(run, head.key, rows, registry) for head in heads),
            _motion(rows),
            _cases(rows),
            str(len(rows)),
            str(sum(row.failed for row in rows) or ""),
        ]
        for run in runs
        for suite, rows in _suites(run)
    ]
    figures = numbers("Motion", "Cases", "Videos", "Failed")
    return Table(columns=["Model", "Suite", *heads, *figures], rows=lines)


def _score(run: Run, name: str, rows: Sequence[Row], registry: Registry) -> str:
    if found := run.info.get("distances", {}).get(rows[0].suite, {}).get(name):
        return BLANK if found["value"] is None else f"{found['value']:.4g}"
    results = [row.metrics[name] for row in rows if name in row.metrics]
    aggregation, metric = aggregation_of(run, name, registry), registry.metrics.get(name)
    value = total(run, name, rows, aggregation)
    if value is None:
        return BLANK
    how = "" if aggregation.name == Mean.name else f" ({aggregation.name})"
    how += " (best seed)" * ("seeds" in run.info["settings"].get(name, {}))
    if any(result.normalized is not None for result in results):
        return f"{value:.1f}{how}"
    if metric and metric.unit is not None:
        return f"{value:.4g} {metric.unit}".strip() + how
    return f"raw {value:.2f}{how}"


def _motion(rows: Sequence[Row]) -> str:
    amount = run_motion(rows, cases_of(rows))
    return "" if amount is None else motion_text(amount)


def _cases(rows: Sequence[Row]) -> str:
    """Their number, unless each video is one."""
    count = len(set(cases_of(rows).values()))
    return str(count) if count < len(rows) else ""


def _small_print(rows: Sequence[Row], registry: Registry) -> Iterator[str]:
    found = {(name, one.eligibility_status) for row in rows for name, one in row.metrics.items()}
    others = {
        n for n, status in found if status == "diagnostic" and on_the_leaderboard(n, registry)
    }
    if official := sorted({name for name, status in found if status == "official"} - others):
        yield f"Official, and so comparable with the published leaderboard: {', '.join(official)}."
    if others:
        which = "The other scores" if official else "These scores"
        yield f"{which} are not comparable with the published leaderboard."
    if any(motion_of(row) is not None for row in rows):
        yield MOTION_NOTE


def _print_videos_to_watch(rows: Sequence[Row], registry: Registry) -> None:
    """The lowest video of each metric comes before the second lowest of any."""
    low: dict[str, list[tuple[float, str, Result]]] = {}
    relative = {name for name, metric in registry.metrics.items() if metric.relative}
    for row in rows:
        still = any(BARELY_MOVES.code in result.warnings for result in row.metrics.values())
        for name, result in row.metrics.items():
            if name not in relative and result.normalized is not None and result.normalized < _LOW:
                low.setdefault("" if still else name, []).append(
                    (result.normalized, row.sample_id, result)
                )
    ranked = (
        (place, *entry, name)
        for name, entries in low.items()
        for place, entry in enumerate(sorted(entries, key=lambda entry: entry[0]))
    )
    reasons: dict[str, str] = {}
    for _, score, video, result, name in sorted(ranked, key=lambda entry: entry[:2]):
        reason = f"{name} is {100 * score:.0f}{_when(result)}" if name else "barely moves"
        reasons.setdefault(video, reason)
    if reasons:
        say("")
        say("Worth watching", "bold")
    for video, reason in list(reasons.items())[:_MOST_TO_WATCH]:
        say(f"  {video}: {reason}")


def _when(result: Result) -> str:
    if not (moment := result.details.get("worst_moment")):
        return ""
    seconds = "" if moment["seconds"] is None else f" ({moment['seconds']:.1f} s)"
    return f", worst at frame {moment['frame']}{seconds}"


def _print_problems(rows: Sequence[Row], told: set[str], registry: Registry) -> None:
    """Each warning and each cause of failure once, except those `told` when the job started."""
    warned: dict[str, dict[str, None]] = {}
    causes: dict[str, dict[str, None]] = {}
    for row in rows:
        if row.error:
            causes.setdefault(row.error, {})[row.sample_id] = None
        for result in row.metrics.values():
            for code in registry.warnings.keys() & result.warnings:
                warned.setdefault(code, {})[row.sample_id] = None
        failed = {
            n: one.error for n, one in row.metrics.items() if one.eligibility_status == "failed"
        }
        for error in (one for one in failed.values() if one not in {row.error, *told}):
            names = ", ".join(name for name in failed if failed[name] == error)
            causes.setdefault(f"{names}: {error}", {})[row.sample_id] = None
    if warned or causes:
        say("")
    for code, videos in sorted(warned.items()):
        words = registry.warnings[code]
        say(f"Warning {code} on {some([*videos])}. {words.meaning} {words.remedy}", "yellow")
    for cause, videos in list(causes.items())[:_MOST_CAUSES]:
        say(f"Failed: {some([*videos])}: {cause}", "red")
    if len(causes) > _MOST_CAUSES:
        say(f"{len(causes) - _MOST_CAUSES} more causes of failure are in {ROWS_FILE}.", "red")


def _print_next_command(runs: Sequence[Run]) -> None:
    folders = [Path(run.folder or "") for run in runs]
    place = folders[0].parent if len(runs) > 1 else folders[0]
    off_path = Path(sys.argv[0]).name == "worldatlas" and not shutil.which("worldatlas")
    program = _typed(Path(sys.argv[0])) if off_path else "worldatlas"
    listed = " ".join(map(_typed, folders)) if len(runs) <= _MOST_LISTED else f"{_typed(place)}/*"
    report = _typed(Path("reports", place.resolve().name))
    say("")
    say(f"Results: {place}")
    if runs[0].info["job"].get("shard"):
        say(f"Next, when all shards are done: {program} merge SHARD... --out DIR")
    else:
        say(f"Next: {program} report {listed} --out {report}")


def _typed(path: Path) -> str:
    """As one types it into a shell, where it must not pass for an option."""
    return shlex.quote(os.curdir + os.sep + str(path) if str(path).startswith("-") else str(path))
