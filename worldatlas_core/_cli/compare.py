"""`worldatlas compare`."""

from pathlib import Path
from typing import Any

import click

from .._contract.errors import UsageError
from . import analysis_options, options, terminal


@click.command("compare", short_help="Tell whether models differ from a baseline.")
@click.argument("baseline", type=options.path)
@options.runs
@analysis_options.metrics
@analysis_options.names
@options.config
@options.settings
@analysis_options.common
@click.option(
    "--top",
    metavar="N",
    type=click.IntRange(min=0),
    default=3,
    show_default=True,
    help="How many of the cases that changed most to name.",
)
@click.option(
    "--margin",
    metavar="POINTS",
    type=float,
    default=0.0,
    help="Differences up to this size are neither better nor worse. On a metric that has a unit, "
    "a point is 1% of the baseline's value.",
)
@click.option(
    "--fail-on-drop",
    is_flag=True,
    help="Exit with status 1 if a model is worse, does less, or lacks scores.",
)
@options.as_json
def command(
    baseline: Path, runs: tuple[Path, ...], fail_on_drop: bool, as_json: bool, **rest: Any
) -> None:
    """Compare each RUN with BASELINE, case by case.

    With --fail-on-drop the exit status is 1 if any verdict is `worse`, `less motion` or
    `incomplete`, and else 2 if a metric of the baseline could not be compared. A model that equals
    the baseline is `worse` on some metric at most 5% of the time.
    """
    from .._analysis.tables.comparison import comparison_tables
    from .._analysis.verdicts.compare import compare

    comparison = compare(baseline, runs, **rest)
    if as_json:
        analysis_options.print_json(comparison.to_dict())
    else:
        terminal.print_tables(comparison_tables(comparison))
    if fail_on_drop and comparison.dropped:
        raise SystemExit(1)
    if fail_on_drop and (names := ", ".join(comparison.unjudged)):
        raise UsageError(f"A drop cannot be ruled out for what has no verdict: {names}.")
