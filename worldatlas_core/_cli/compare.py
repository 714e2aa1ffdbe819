"""`worldatlas compare`."""

from pathlib import Path
from typing import Any

import click

from .._contract.errors import UsageError
from . import analysis_options, options


@click.command("compare", short_help="Tell whether models differ from a baseline.")
@click.argument("baseline", type=options.path)
@options.runs
@options.config
@options.settings
@click.option(
    "--top",
    metavar="N",
    type=click.IntRange(min=0),
    default=3,
    show_default=True,
    help="How many of the videos that changed most to name.",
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
    help="Exit with status 1 on a significant drop, or on far less motion.",
)
@options.as_json
def command(
    baseline: Path, runs: tuple[Path, ...], fail_on_drop: bool, as_json: bool, **rest: Any
) -> None:
    """Compare each RUN with BASELINE, video by video, on the videos that both scored.

    With --fail-on-drop the exit status is 1 if any verdict is `worse` or a model moves under half
    as much as the baseline, and else 2 if a metric of the baseline could not be compared.
    """
    from .._analysis.compare import compare
    from .._analysis.text_tables import comparison_tables

    comparison = compare(baseline, runs, **rest)
    if as_json:
        analysis_options.print_json(comparison.to_dict())
    else:
        analysis_options.print_tables(comparison_tables(comparison))
    if fail_on_drop and comparison.dropped:
        raise SystemExit(1)
    if fail_on_drop and comparison.skipped:
        names = ", ".join(sorted({one.metric for one in comparison.skipped}))
        raise UsageError(f"A drop cannot be ruled out for what was not compared: {names}.")
