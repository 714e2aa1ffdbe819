"""The tables that end `score` and `merge`."""

from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import fmean

import attrs
from rich.text import Text

from .._analysis.formats.table import Table, numbers
from .._analysis.means.motion import MOTION_NOTE, motion_text, typical_motion
from .._contract.results import Result
from .._contract.stages import Aggregation, Metric
from .._engine.plugins import installed_plugins
from .._engine.registry import Registry
from .._engine.stages.aggregate import Mean, aggregation_of, total
from .._io.notices import some
from .._io.runs.records import motion_a_second
from .._io.runs.run import ROWS_FILE, Run
from .terminal import print_table, say, text

_MOST_VIDEOS = 30
_MOST_CAUSES = 10


def print_run(run: Run) -> None:
    registry = Registry(installed_plugins())
    if 0 < len(run.rows) <= _MOST_VIDEOS:
        _print_videos(run, registry)
    _print_scores(run, registry)
    _print_warnings(run, registry)
    _print_idle_metrics(run)
    _print_failures(run)
    diagnostic = {
        f"{name} ({result.backend})": None
        for row in run.rows
        for name, result in row.metrics.items()
        if result.eligibility_status == "diagnostic" and result.normalized is not None
    }
    if diagnostic:
        say(
            f"Diagnostic scores, not comparable with the published leaderboard: "
            f"{', '.join(diagnostic)}. These are not the official metrics' numbers.",
            "yellow",
        )
    say(f"Results: {run.folder}")


def print_sweep(runs: Sequence[Run]) -> None:
    """A line for each model and suite, and then the warnings and failures of all."""
    registry, names, lines = Registry(installed_plugins()), tuple(runs[-1].info["settings"]), []
    for run in runs:
        for suite in dict.fromkeys(row.suite for row in run.rows):
            rows = [row for row in run.rows if row.suite == suite]
            own = {n: [row.metrics[n] for row in rows if n in row.metrics] for n in names}
            cells = [
                _value(results, registry.metrics.get(name), aggregation_of(run, name, registry))
                for name, results in own.items()
            ]
            amounts = [amount for row in rows if (amount := motion_a_second(row)) is not None]
            moves = motion_text(typical_motion(amounts)) if amounts else ""
            failed = sum(row.failed for row in rows)
            lines.append([run.model, suite, *cells, moves, str(len(rows)), str(failed)])
    figures = numbers(*names, "motion", "videos", "failed")
    print_table(Table(columns=["model", "suite", *figures], rows=lines))
    say("")
    pooled = (
        attrs.evolve(r, sample_id=f"{run.model}/{r.sample_id}") for run in runs for r in run.rows
    )
    whole = attrs.evolve(runs[-1], rows=tuple(pooled))
    _print_warnings(whole, registry)
    _print_failures(whole)
    say(f"Results: {whole.folder and whole.folder.parent}")


def _value(results: list[Result], metric: Metric | None, aggregation: Aggregation) -> str:
    value = total(results, aggregation)
    if value is None:
        return "-"
    if any(result.normalized is not None for result in results):
        return f"{value:.1f}"
    return f"{value:.4g} {metric.unit}" if metric and metric.unit else f"raw {value:.2f}"


def _motion(results: Iterable[Result]) -> str:
    """The mean amount of motion, in percent of the frame's diagonal a frame."""
    amounts = [amount for one in results if (amount := one.details.get("motion")) is not None]
    return f"{fmean(amounts):.2%}" if amounts else ""


def _cell(result: Result | None, metric: Metric | None) -> Text:
    if result is None or result.eligibility_status == "failed":
        return text("failed", "red")
    return text(_value([result], metric, Mean())) if result.measured else text("n/a", "dim")


def _print_videos(run: Run, registry: Registry) -> None:
    metrics = tuple(run.info["settings"])
    rows = []
    for row in run.rows:
        codes = dict.fromkeys(code for result in row.metrics.values() for code in result.warnings)
        cells = [_cell(row.metrics.get(name), registry.metrics.get(name)) for name in metrics]
        moves = _motion(row.metrics.values())
        rows.append([row.sample_id, *cells, moves, text(" ".join(codes), "yellow")])
    print_table(Table(columns=["video", *numbers(*metrics, "motion"), "warnings"], rows=rows))
    say("")


def _print_scores(run: Run, registry: Registry) -> None:
    groups: dict[tuple[str, str], list[Result]] = {}
    for row in run.rows:
        for name, result in row.metrics.items():
            groups.setdefault((row.suite, name), []).append(result)
    rows = []
    for (suite, name), results in groups.items():
        statuses = Counter(result.eligibility_status for result in results)
        measured = [result for result in results if result.measured]
        order = ("diagnostic", "official", "failed", "not_applicable")
        status = next(status for status in order if status in statuses)
        aggregation = aggregation_of(run, name, registry)
        value = _value(measured, registry.metrics.get(name), aggregation)
        value += "" if aggregation.name == Mean.name else f" ({aggregation.name})"
        cells = [suite, name, results[0].backend, value, _motion(measured)]
        rows.append([*cells, f"{len(measured)}/{len(results)}", str(statuses["failed"]), status])
    figures = numbers("score", "motion", "scored", "failed")
    print_table(Table(columns=["suite", "metric", "backend", *figures, "status"], rows=rows))
    say("")


def _print_warnings(run: Run, registry: Registry) -> None:
    """Say what `motion` and each warning mean, and what to do."""
    if any(_motion(row.metrics.values()) for row in run.rows):
        say(MOTION_NOTE, "dim")
    marked: dict[str, list[str]] = {}
    for row in run.rows:
        for code in dict.fromkeys(code for one in row.metrics.values() for code in one.warnings):
            marked.setdefault(code, []).append(row.sample_id)
    for code, sample_ids in marked.items():
        words = registry.warnings.get(code)
        explained = f" {words.meaning} {words.remedy}" if words else ""
        say(f"Warning {code} on {some(sample_ids)}.{explained}", "yellow")


def _print_idle_metrics(run: Run) -> None:
    """Say why a metric applied to no video at all."""
    for name in run.info["settings"]:
        results = [row.metrics[name] for row in run.rows if name in row.metrics]
        if {result.eligibility_status for result in results} == {"not_applicable"}:
            say(f"{name} does not apply: {results[0].error}", "dim")


def _print_failures(run: Run) -> None:
    """List each cause once, apart from those that were reported when the job started."""
    told = set(run.info["unavailable"].values())
    causes: dict[str, list[str]] = {}
    for row in run.rows:
        errors = [
            f"{name}: {result.error}"
            for name, result in row.metrics.items()
            if result.eligibility_status == "failed" and result.error not in {row.error, *told}
        ]
        for error in filter(None, [row.error, *errors]):
            causes.setdefault(error, []).append(row.sample_id)
    for cause, sample_ids in list(causes.items())[:_MOST_CAUSES]:
        say(f"Failed: {some(sample_ids)}: {cause}", "red")
    if len(causes) > _MOST_CAUSES:
        say(f"{len(causes) - _MOST_CAUSES} more causes of failure are in {ROWS_FILE}.", "red")
