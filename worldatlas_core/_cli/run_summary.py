"""The tables that end `score` and `merge`."""

from collections import Counter
from statistics import fmean

from rich.text import Text

from .._results import Result
from .._runs.reading import ROWS_FILE, Run
from .._terminal import say, show, table, text

_MOST_VIDEOS = 30
_MOST_CAUSES = 10


def print_run(run: Run) -> None:
    if 0 < len(run.rows) <= _MOST_VIDEOS:
        _print_videos(run)
    _print_means(run)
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


def _value(results: list[Result]) -> str:
    """The mean score out of 100 or, for a metric that has none, the mean raw value."""
    if scores := [result.normalized for result in results if result.normalized is not None]:
        return f"{100 * fmean(scores):.1f}"
    raws = [result.raw for result in results if isinstance(result.raw, int | float)]
    return f"raw {fmean(raws):.2f}" if raws else "-"


def _cell(result: Result | None) -> Text:
    if result is None or result.eligibility_status == "failed":
        return text("failed", "red")
    return text(_value([result])) if result.measured else text("n/a", "dim")


def _print_videos(run: Run) -> None:
    metrics = tuple(run.info["settings"])
    videos = table("video", *metrics, "warnings", right=metrics)
    for row in run.rows:
        codes = dict.fromkeys(code for result in row.metrics.values() for code in result.warnings)
        cells = [_cell(row.metrics.get(name)) for name in metrics]
        videos.add_row(text(row.sample_id), *cells, text(" ".join(codes), "yellow"))
    show(videos)
    say("")


def _print_means(run: Run) -> None:
    groups: dict[tuple[str, str], list[Result]] = {}
    for row in run.rows:
        for name, result in row.metrics.items():
            groups.setdefault((row.suite, name), []).append(result)
    numbers = ("mean", "scored", "failed")
    means = table("suite", "metric", "backend", *numbers, "status", right=numbers)
    for (suite, name), results in groups.items():
        statuses = Counter(result.eligibility_status for result in results)
        measured = [result for result in results if result.measured]
        order = ("diagnostic", "official", "failed", "not_applicable")
        status = next(status for status in order if status in statuses)
        cells = [suite, name, results[0].backend, _value(measured)]
        cells += [f"{len(measured)}/{len(results)}", str(statuses["failed"]), status]
        means.add_row(*map(text, cells))
    show(means)
    say("")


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
        more = f" and {len(sample_ids) - 3} more" if sample_ids[3:] else ""
        say(f"Failed: {', '.join(sample_ids[:3])}{more}: {cause}", "red")
    if len(causes) > _MOST_CAUSES:
        say(f"{len(causes) - _MOST_CAUSES} more causes of failure are in {ROWS_FILE}.", "red")
