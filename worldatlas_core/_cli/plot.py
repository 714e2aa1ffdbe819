"""`worldatlas plot`."""

from pathlib import Path
from typing import Any

import click

from . import analysis_options, options, terminal


@click.command("plot", short_help="Draw figures for a paper.")
@options.runs
@click.option("--out", metavar="DIR", type=options.path, required=True, help="The figures' folder.")
@click.option(
    "--format",
    type=click.Choice(["svg", "pdf", "png"], case_sensitive=False),
    default="svg",
    show_default=True,
    help="The kind of file.",
)
@click.option(
    "--sample",
    "samples",
    metavar="ID",
    multiple=True,
    help="Draw this video's own figures, such as its camera path. May be repeated.  "
    "[default: the six on which the models differ most]",
)
@analysis_options.metrics
@analysis_options.names
@analysis_options.intervals
@options.config
@options.settings
@analysis_options.common
@analysis_options.summary_scale
def command(runs: tuple[Path, ...], out: Path, **rest: Any) -> None:
    """Draw the scores of each RUN, their spread, their relation to motion, and single videos.

    A training run's scores are also drawn against its steps, and a metric that has a value for
    each frame against the horizon.

    The figures are one column wide and need no colour. They need matplotlib: the extra `plot`.
    """
    from .._tools.plots import plot

    for path in plot(runs, out, **rest):
        terminal.say(path)
