"""`worldatlas report`."""

from pathlib import Path
from typing import Any

import click

from . import analysis_options, options, terminal


@click.command("report", short_help="Write pages that show where videos lost their score.")
@options.runs
@click.option("--out", metavar="DIR", type=options.path, required=True, help="The report's folder.")
@analysis_options.metrics
@analysis_options.names
@analysis_options.intervals
@options.config
@options.settings
@analysis_options.by
@analysis_options.common
@analysis_options.summary_scale
@click.option(
    "--extremes",
    metavar="N",
    type=click.IntRange(min=0),
    help="Give a page to the cases of a model's N best and N worst videos on each metric.  "
    "[default: 3; 1 with over three videos a case; all in a small run]",
)
@click.option(
    "--sample",
    "samples",
    metavar="ID",
    multiple=True,
    help="Give this video's case a page too. May be repeated.",
)
def command(runs: tuple[Path, ...], out: Path, **rest: Any) -> None:
    """Write a report on each RUN: static pages that open from disk and need no network."""
    from .._tools.report import report

    terminal.say(report(runs, out, **rest))
